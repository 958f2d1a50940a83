"""What an address says about the page that it names: a home page, a section, an error page, another site."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from linkcheck.urls import Url
from linkcheck.verdicts.phrases import Words, pattern

if TYPE_CHECKING:
    from tldextract import TLDExtract

_DATE_OR_VERSION = re.compile(r"(?:19|20)\d\d|0[1-9]|v?\d{1,2}(?:\.\d+)+|v\d")


def segments(url: Url) -> list[str]:
    """The steps of the path, without a language before them or an index page after them."""
    steps = [step for step in url.path.lower().split("/") if step]
    if steps and pattern("paths", "index").fullmatch(steps[-1].partition(".")[0]):
        steps.pop()
    return steps[1:] if steps and pattern("paths", "language").fullmatch(steps[0]) else steps


def is_home(url: Url) -> bool:
    return not segments(url)


def is_error_page(url: Url) -> bool:
    return bool(pattern("paths", "error").search(url.target))


def falls_back(asked: Url, landed: Url) -> bool:
    """A deep link has ended on a home, section or error page."""
    deep, shallow = segments(asked), segments(landed)
    if is_error_page(landed):
        return not is_error_page(asked) and deep[-1:] != shallow[-1:]
    if len(shallow) >= len(deep):
        return False
    if not shallow:
        return True
    last = shallow[-1].partition(".")[0]
    if last == deep[-1].partition(".")[0]:
        return False
    # /questions/17/any-title may well lead to /questions/17: the number names the page, and the rest is ornament.
    if _names_a_record(shallow[-1]):
        return False
    return shallow[-1] in deep or bool(pattern("paths", "section").fullmatch(last))


def loses_name(asked: Url, landed: Url) -> bool:
    """Nothing that named the thing in the link is left in the path that it ended at."""
    steps, path = segments(asked), unquote(landed.path).lower()
    if not steps or any(_names_a_record(step) and step in path for step in steps):
        return False
    name = unquote(steps[-1]).partition(".")[0]
    if name in re.split("[/.]", path) or (len(name) > 3 and name in path):
        return False
    # In /p/kettle/any-title, the step before the last may be what names the page.
    return len(steps) < 3 or steps[:-1] != segments(landed)[: len(steps) - 1]


def last_deep_link(trail: tuple[Url, ...]) -> Url:
    """Where a chain fell back from. A short link, or a move to https, may have come before."""
    return next((url for url in reversed(trail[1:-1]) if falls_back(url, trail[-1])), trail[0])


def _names_a_record(step: str) -> bool:
    return any(map(str.isdigit, step)) and not _DATE_OR_VERSION.fullmatch(step)


def above_records(url: Url) -> Url:
    """The link, cut off after the first step that may name a record."""
    steps = url.path.split("/")
    first = next((at for at, step in enumerate(steps) if _names_a_record(step)), len(steps))
    return url.at("/".join(steps[: first + 1]))


def words_of(url: Url) -> Words:
    return Words(unquote(url.target))


def same_site(one: str, other: str) -> bool:
    return one.removeprefix("www.") == other.removeprefix("www.") or site_of(one) == site_of(other)


@lru_cache(maxsize=4096)
def site_of(host: str) -> str:
    """The domain that was registered. An address is its own site."""
    if host.replace(".", "").isdigit() or (host.count(".") < 2 and not host.endswith(".")):
        return host  # The list of suffixes takes a tenth of a second to load.
    parts = _suffixes()(host)
    if parts.suffix:
        return parts.top_domain_under_public_suffix or host
    return host if parts.ipv4 or host.startswith("[") else ".".join(host.rstrip(".").split(".")[-2:])


def has_public_suffix(host: str) -> bool:
    parts = _suffixes()(host, include_psl_private_domains=False)
    return bool(parts.suffix and parts.domain)


@cache
def _suffixes() -> "TLDExtract":
    from tldextract import TLDExtract

    # It reads its own copy of the list.
    return TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
