"""What a series of inconclusive checks amounts to, where one of them says nothing."""

from typing import Any

from linkcheck.items import Result, timestamp
from linkcheck.reasons import Finding, Reason
from linkcheck.verdicts.status import OUR_FAULTS

UNREACHABLE = "unreachable"  # The alert's name.
OWN_503_SECONDS = 60
HOSTS_503_SECONDS = 900  # A link that was never fetched, since its host had told another to wait, has less against it.

_MAY_BE_OURS = OUR_FAULTS | {Reason.HOST_STOPPED, Reason.NETWORK_INTERCEPTED}


def follow_503(result: Result, before: dict[str, Any] | None, now: float) -> dict[str, Any] | None:
    """A 503 with Retry-After may be a rate limit, but one that lasts is an outage: the result is then overruled.

    Returns what to pass as `before` next time.
    """
    if result.reason is not Reason.RATE_LIMITED or (result.status != 503 and result.detail != "503"):
        return None
    since = before["since"] if before else now
    was_fetched = result.status == 503 or bool(before and before["was_fetched"])
    if now - since >= (OWN_503_SECONDS if was_fetched else HOSTS_503_SECONDS):
        message = (
            f"The server has answered 503 Service Unavailable since {timestamp(since)[:16].replace('T', ' ')} UTC."
        )
        result.overrule(Finding(Reason.SERVER_ERROR, message))
        result.status = 503
    return {"since": since, "was_fetched": was_fetched}


def follow_silence(
    result: Result, before: dict[str, Any] | None, now: float, failures: int
) -> tuple[dict[str, Any] | None, dict[str, Any] | None]:
    """Counts the checks in a row that could not reach the link, for what may be a fault of ours.

    Returns what to pass as `before` next time and, once, the data of an alert.
    """
    if not result.reason.inconclusive:
        return None, None
    if result.reason not in _MAY_BE_OURS:
        return before, None
    seen = before or {"since": timestamp(now), "checks": 0, "told": False}
    is_due = seen["checks"] + 1 >= failures and not seen["told"]
    data = {
        "reason": result.reason.value,
        "message": result.message,
        "since": seen["since"],
        "note": "The fault may be in the network of the machine that checks, so the link does not count as broken.",
    }
    return seen | {"checks": seen["checks"] + 1, "told": seen["told"] or is_due}, data if is_due else None
