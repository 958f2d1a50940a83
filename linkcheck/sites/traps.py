"""Addresses that a crawl must not ask for, or that could go on without end."""

import re
from collections import Counter
from typing import NamedTuple

from linkcheck.urls import Url

MAX_DEPTH = 2000  # Clicks from a start, unless --depth says otherwise.
MAX_SESSIONS = 3  # Copies of one page.
MAX_SEGMENTS = 20
MAX_SAME_SEGMENT = 2

LOG_OUT_WORDS = (
    r"(?:log|sign)(?:[-_ ]|%20)?(?:out|off)|end[-_]?session|abmelden|ausloggen|uitloggen|d[eé]connexion"
    r"|cerrar[-_ ]?sesi[oó]n"
)
# As a whole segment or value, so that /blog/why-users-log-out and /icons/logout.svg are checked.
LOG_OUT = re.compile(
    r"(?i)^[^/]*//[^/]*.*?[/?&=:](?:(?:do|user|account|customer|member|admin|auth|sso|saml|wp|app)[-_.]?)?"
    rf"(?:{LOG_OUT_WORDS})(?:\.(?:php|aspx?|ashx|jsp|do|action|cgi|cfm|pl|html?))?(?:[/?&=;]|$)"
)
_SESSION = re.compile(
    r"(?<=[?&;])(?:(?:\w*sess(?:ion)?_?id\w*|session|cfid|cftoken)=[^&;?/]*|(?:sid|s|\w+sid)=[\w-]{16,})"
    r"|\((?:[a-z]\(\w+\))+\)",  # ASP.NET without cookies.
    re.IGNORECASE,
)
_DATE = re.compile(r"(?<!\d)(?:19|20|21)\d\d(?:[-/_](?:0?[1-9]|1[0-2])|(?:0[1-9]|1[0-2])(?:[0-3]\d)?(?=/|$))(?!\d)")
_TOKEN = re.compile(r"(?<=/)(?=[a-z-]*\d)(?:[0-9a-f-]{16,}|[0-9a-z]{24,})(?=/|$)", re.IGNORECASE)


class Family(NamedTuple):
    """Addresses of which a server can make up any number."""

    pattern: str  # With * for what varies.
    is_one_page: bool = False


def family_of(url: Url) -> Family | None:
    if (without_session := _SESSION.sub("*", url.target)) != url.target and not _DATE.search(url.target):
        if "=" not in without_session:
            return Family(url.origin + without_session, is_one_page=True)
        url = url.at(without_session)
    path = url.path
    if _goes_round(path):
        return Family(f"{url.origin}/*/*/*")
    pattern = _TOKEN.sub("*", _SESSION.sub("*", path))
    if _DATE.search(pattern):
        pattern = re.sub(r"\d+", "*", pattern)
    pattern += "?*" * ("?" in url.target)
    return Family(url.origin + pattern) if pattern != path else None


def _goes_round(path: str) -> bool:
    """As when a server gives the same page, with a relative link, for every path."""
    if path.count("/") <= MAX_SAME_SEGMENT:
        return False
    segments = path.split("/")
    names = Counter(segment for segment in segments if segment and not segment.isdigit())
    return len(segments) > MAX_SEGMENTS or max(names.values(), default=0) > MAX_SAME_SEGMENT
