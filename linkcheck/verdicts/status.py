"""What a status code means, and which answers may pass."""

from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import lru_cache
from http import HTTPStatus

from linkcheck.options import Options
from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import Reply

_REASONS = {
    401: Reason.UNAUTHORIZED,
    403: Reason.FORBIDDEN,
    404: Reason.NOT_FOUND,
    406: Reason.TURNED_AWAY,  # We accept any type, so this is a firewall's word.
    407: Reason.PROXY_FAILURE,
    410: Reason.NOT_FOUND,
    418: Reason.TURNED_AWAY,
    429: Reason.RATE_LIMITED,
    451: Reason.LEGAL_BLOCK,
    511: Reason.OUR_NETWORK,  # A captive portal.
    999: Reason.BOT_CHALLENGE,
}
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
REDIRECT_KINDS = {301: "permanent", 308: "permanent", 302: "temporary", 303: "temporary", 307: "temporary"}

CERTIFICATE_FAULTS = frozenset(reason for reason in Reason if reason.startswith("certificate_"))
# The host gave no answer of any kind.
SILENCE = frozenset({Reason.REFUSED, Reason.UNREACHABLE, Reason.TIMEOUT, Reason.CONNECTION_DROPPED, Reason.TLS_FAILED})
OUR_FAULTS = frozenset({Reason.RESOLVER_FAILURE, Reason.PROXY_FAILURE, Reason.OUR_NETWORK})
PASSING_FAULTS = SILENCE | OUR_FAULTS | {Reason.BAD_RESPONSE, Reason.RATE_LIMITED, Reason.SERVER_ERROR}


@lru_cache(maxsize=1000)
def judge_status(status: int) -> Finding:
    said = _said(status)
    if status in REDIRECT_KINDS:
        return Finding(Reason.BAD_REDIRECT, f"{said} and did not say where to go.")
    if status == 300:
        return Finding(Reason.MULTIPLE_CHOICES, f"{said}, and offers other documents in place of this one.")
    if status < 400:
        return Finding(Reason.OK, f"{said}.")
    return Finding(_REASONS.get(status, Reason.CLIENT_ERROR if status < 500 else Reason.SERVER_ERROR), f"{said}.")


def accepted_status(status: int, options: Options) -> Finding | None:
    """The user's word that this status is fine."""
    if status in REDIRECT_KINDS and not options.follow_redirects:
        return Finding(Reason.OK, f"{_said(status)}, which was not followed.")
    if options.accept and options.accepts(status) and judge_status(status).reason is not Reason.OK:
        return Finding(Reason.OK, f"{_said(status)}, which is accepted.")
    return None


def excluded(url: Url) -> Finding:
    return Finding(Reason.EXCLUDED, f"A rule excludes this address on {url.host}.")


def _said(status: int) -> str:
    return f"The server answered {status} {_PHRASES.get(status, '')}".rstrip()


def may_pass(reply: Reply) -> bool:
    return reply.status in (408, 421, 425) or (500 <= reply.status < 600 and reply.status not in (501, 505))


def asks_to_slow_down(reply: Reply) -> bool:
    return reply.status == 429 or (reply.status == 503 and "retry-after" in reply.headers)


def retry_after(reply: Reply, now: float) -> float | None:
    """Seconds that the server asks us to wait. A date counts from the server's own clock, where it gives one."""
    value = reply.headers.get("retry-after", "")
    if value.isascii() and value.replace(".", "", 1).isdigit():
        return float(value)
    until = _http_date(value)
    return None if until is None else max(0.0, until - (_http_date(reply.headers.get("date", "")) or now))


def _http_date(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
