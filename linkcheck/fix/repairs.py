"""Which of a run's suggestions are safe to write in place of the link."""

import re
from enum import StrEnum
from typing import NamedTuple
from urllib.parse import unquote

from linkcheck.items import Result
from linkcheck.reasons import Caveat, Reason, Verdict
from linkcheck.urls import Url, parse_url
from linkcheck.verdicts.paths import is_home, same_site

# With these the link does not end where it was meant to.
_DOUBTS = (Caveat.MISSING_ANCHOR, Caveat.DROPS_PARAMETERS, Caveat.PAGE_INSTEAD_OF_FILE, Caveat.EMPTY_FILE)
# Their links are meant to outlast the addresses that they lead to.
_RESOLVERS = ("doi.org", "handle.net", "purl.org", "w3id.org", "n2t.net", "identifiers.org", "perma.cc")
_STILL_THERE = (
    *(Reason.MISSING_ANCHOR, Reason.WRONG_TARGET, Reason.MARKED_BROKEN),
    *(Reason.FAILURE_TEXT, Reason.REQUIRED_TEXT_MISSING, Reason.OUT_OF_STOCK),
)
_ARCHIVED = re.compile(r"/web/\d+[a-z_]*/")


class Kind(StrEnum):
    MOVE = "move"
    SPELLING = "spelling"
    OTHER_SITE = "other_site"
    WAYBACK = "wayback"


class Repair(NamedTuple):
    kind: Kind
    link: str


def repair_of(result: Result) -> Repair | None:
    """None for a suggestion that is a guess, or that would lose something of the link."""
    suggestion = result.suggestion
    if not suggestion or suggestion == result.input or "***@" in result.input:
        return None
    if result.reason in (Reason.MISSING_ANCHOR, Reason.MISSING_FILE):
        return Repair(Kind.SPELLING, suggestion) if _plain(suggestion) == _plain(result.input) else None
    link = written_link(result)
    try:
        new = parse_url(suggestion)
    except ValueError:
        return None
    if link is None or (result.input.startswith("https:") and new.scheme != "https" and not is_archived(new)):
        return None
    if result.verdict is Verdict.BROKEN:
        return Repair(Kind.WAYBACK if is_archived(new) else Kind.SPELLING, suggestion)
    if result.verdict is not Verdict.OK or any(doubt in result.warnings for doubt in _DOUBTS):
        return None
    if (is_home(new) and not is_home(link)) or f".{link.host}".endswith(tuple(f".{each}" for each in _RESOLVERS)):
        return None
    return Repair(Kind.MOVE if same_site(link.host, new.host) else Kind.OTHER_SITE, suggestion)


def is_gone(result: Result) -> bool:
    """An archived copy would help, which it does not where the page is there and only fails a further test."""
    return result.verdict is Verdict.BROKEN and result.reason not in _STILL_THERE and bool(written_link(result))


def written_link(result: Result) -> Url | None:
    """None unless the input is itself the address that was fetched: not a template, an identifier or a path."""
    try:
        fetched = parse_url(result.url or "")
        given = parse_url(result.input if "://" in result.input else f"{fetched.scheme}://{result.input.lstrip('/')}")
    except ValueError:
        return None
    same_host = given.host.removeprefix("www.") == fetched.host.removeprefix("www.")
    return fetched if same_host and given.target == fetched.target else None


def is_archived(url: Url) -> bool:
    return bool(_ARCHIVED.match(url.target))


def _plain(link: str) -> str:
    """Without letter case, and with one mark between words."""
    return re.sub(r"[-_ ]+", "-", unquote(link).casefold()).replace("\\", "/").removeprefix("./")
