"""A result as a row of the old CSV."""

import re
from datetime import UTC, datetime

from linkcheck.items import Result
from linkcheck.reasons import Reason
from linkcheck.urls import rough_host

HEADER = ("timestamp", "seed", "url", "status", "status-type", "response-time", "exception")
# The best first. Unlike in the old program, a definite error outranks a time-out.
STATUS_TYPES = (
    *("accessible", "redirect", "other", "client-error", "server-error"),
    *("timeout", "error", "too-many-retries"),
)

_BY_CLASS = {2: "accessible", 3: "redirect", 4: "client-error", 5: "server-error"}
_BY_REASON = {
    Reason.OK: "accessible",  # FTP, which has no status.
    Reason.RATE_LIMITED: "client-error",
    Reason.TIMEOUT: "timeout",
    Reason.OUR_NETWORK: "too-many-retries",
}
_MADE_UP_STATUSES = {"accessible": 200, "client-error": 429, "timeout": 408, "error": 999}
_EXCEPTIONS = {
    Reason.NO_SUCH_HOST: "Name or service not known",
    Reason.REFUSED: "Connection refused",
    Reason.NO_LINK: "host is null",
    Reason.NOT_A_LINK: "host is null",
    Reason.NOT_A_WEB_LINK: "host is null",
}


def status_type(status: int | None, reason: Reason | None) -> str:
    if status is not None:
        return _BY_CLASS.get(status // 100, "other")
    return _BY_REASON.get(reason, "error") if reason else "error"


def row_of(result: Result) -> tuple[object, ...]:
    kind = status_type(result.status, result.reason)
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    url = (result.detail if kind == "redirect" else None) or result.url or result.input.strip()
    status = result.status or _MADE_UP_STATUSES.get(kind)
    milliseconds = None if kind == "too-many-retries" else result.response_ms or 0
    return now, result.input, url, status, kind, milliseconds, _exception(result, kind)


def _exception(result: Result, kind: str) -> str | None:
    """Without the host, so that rows can be grouped by it."""
    if kind not in ("error", "too-many-retries"):
        return None
    host = rough_host(result.final_url or result.url or "")
    message = re.sub(re.escape(host), "the host", result.message) if host else result.message
    return _EXCEPTIONS.get(result.reason, message.rstrip("."))
