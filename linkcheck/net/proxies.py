"""Over plain http a proxy answers in a site's place when it cannot reach the site, or may not. This tells when."""

import re

from linkcheck.reasons import Finding, Reason
from linkcheck.verdicts.evidence import Reply

_FORWARD_PROXY = re.compile(r"(?:tinyproxy|squid|privoxy|mitmproxy|polipo)\b", re.IGNORECASE)
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*+"?')
_ERROR_PARAMETER = re.compile(r";\s*error=([\w-]{1,60})")
_SQUID_ERROR = re.compile(r"ERR_\w{1,60}")


def proxy_failure(reply: Reply, host: str) -> Finding | None:
    """For a reply that a proxy passed on or made up. None if it is the site's own."""
    status, headers = reply.status, reply.headers
    if status < 300:
        return None
    if cause := _own_error(reply):
        return Finding(Reason.PROXY_FAILURE, f"The proxy answered {status} in place of {host} ({cause}).")
    # One that only relays adds a Via.
    if status in (502, 503, 504) and "via" not in headers and "retry-after" not in headers:
        return Finding(
            Reason.PROXY_FAILURE, f"The proxy answered {status}, which may be its own word or that of {host}."
        )
    return None


def _own_error(reply: Reply) -> str | None:
    headers = reply.headers
    if "x-squid-error" in headers:  # Also on the redirect to a page that explains a ban.
        return found[0] if (found := _SQUID_ERROR.match(headers["x-squid-error"])) else "squid"
    if reply.status < 400:
        return None
    if found := _ERROR_PARAMETER.search(_QUOTED.sub("", headers.get("proxy-status", ""))):  # RFC 9209.
        return found[1]
    return found[0] if (found := _FORWARD_PROXY.match(headers.get("server", ""))) else None
