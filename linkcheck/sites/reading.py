"""Picks the links out of a site's page and resolves them. It runs where the page was downloaded."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from linkcheck.documents.css import find_in_css
from linkcheck.processes.channel import pickle_by_position
from linkcheck.sites.scope import Scope, is_route
from linkcheck.sites.traps import LOG_OUT_WORDS
from linkcheck.urls import Url, parse_url
from linkcheck.verdicts.page import QUICK_BYTES, Page
from linkcheck.verdicts.shells import needs_browser

if TYPE_CHECKING:  # A worker has no other use for the store.
    from linkcheck.store.pages import Place

# Most manuals have an index of this size, which is read in less time than a reader process takes to start.
OWN_QUICK_BYTES = 3_000_000
MAX_SHELL_LINKS = 2000  # In its menus. A page with more is an index, and slow to take apart.

_PLAIN = re.compile(r"(https?://[\w.:-]++/|/|(?:\.\./)*+)((?:[\w~-][\w.~-]*+/?)++)", re.ASCII)
_INDEX = re.compile(r"(?<=/)index\.html?$")
_LOG_OUT_LABEL = re.compile(rf"\W*(?:{LOG_OUT_WORDS})\W*", re.IGNORECASE)
_MAY_LOG_OUT = re.compile(rf">\s*(?:{LOG_OUT_WORDS})\s*<", re.IGNORECASE)


class SitePage(NamedTuple):
    name: str  # The same for all addresses of one page.
    places: "list[Place]"
    anchors: frozenset[str] | None  # None where we cannot know them all.
    is_html: bool
    needs_browser: bool
    log_outs: list[str]  # Addresses of links whose label says that they end the session.


@dataclass(frozen=True, slots=True)
class SiteReader:
    """For `Plan.extract`."""

    scope: Scope
    internal: bool
    renders: bool
    has_session: bool
    is_trusted: bool  # The site is the user's own choice, and not a client's of the service.
    is_start: bool = False  # Its page is read wherever it turns out to be.

    def __call__(self, page: Page, url: Url) -> SitePage | None:
        from linkcheck.documents.html import find_in_html, find_in_xhtml  # The crawl itself may read no page.

        if self.is_trusted and QUICK_BYTES < len(page.reply.body) <= OWN_QUICK_BYTES:
            page = Page(page.reply)
        if page.is_html and (self.is_start or self.scope.holds(url)):
            is_xhtml = page.reply.media_type == "application/xhtml+xml"
            found = (
                find_in_xhtml(page.reply.body) if is_xhtml and not page.reply.rendered else find_in_html(page.source)
            )
        elif page.reply.media_type == "text/css" and url.origin in self.scope.origins:
            found = find_in_css(page.source)
        else:
            return None
        base = _base_of(url, found.base)
        folder, own = (base.at(target).with_password for target in (_folder(base), base.target))
        origins = self.scope.origins | {url.origin} if self.internal else None
        places, anchors_here = [], (base is url and found.anchors) or frozenset[str]()
        for link, line, column, _ in found.links:
            path, mark, fragment = link.partition("#")
            if not path and fragment in anchors_here:
                continue  # It stays on this page, and works.
            address, origin = resolve(path, mark, own, folder)
            if origins is not None and origin not in origins:
                continue
            if "\n" in fragment:  # Browsers drop it, and in the store it would separate two addresses.
                fragment = fragment.replace("\n", "")
            if not mark:
                places.append((address, line, column, link, ""))
            elif self.renders and is_route(fragment):
                places.append((f"{address}#{fragment}", line, column, link, ""))
            else:
                places.append((address, line, column, link, f"{address}#{fragment}"))
        if "refresh" in page.reply.headers and page.refresh:
            places.append((_parse(page.refresh, url.with_password)[0], 0, 0, page.refresh, ""))
        is_shell = not page.reply.rendered and len(found.links) <= MAX_SHELL_LINKS and needs_browser(page)
        return SitePage(
            self._name(page, url),
            places,
            found.anchors if page.is_html and page.reply.complete and not is_shell else None,
            page.is_html,
            is_shell and not page.refresh,
            _log_outs(page, own) if self.has_session and page.is_html else [],
        )

    def _name(self, page: Page, url: Url) -> str:
        """A folder and its index.html are one page if they have the same bytes."""
        if self.renders and is_route(url.fragment):
            return f"{url.wire}#{url.fragment}"
        address = _INDEX.sub("", url.wire)
        return f"{address} {crc32(page.reply.body)}" if address.endswith("/") else address


pickle_by_position(SiteReader)  # It goes to a worker with each request.


def _folder(url: Url) -> str:
    return url.path[: url.path.rfind("/") + 1]


def _base_of(url: Url, written: str | None) -> Url:
    try:
        return parse_url(written, url.with_password) if written else url
    except ValueError:
        return url


def resolve(path: str, mark: str, base: str, folder: str) -> tuple[str, str | None]:
    """A link's address without its fragment, and its origin. What is no web link stays as written, and has none.

    `path` and `mark` are the link up to and with its "#". A site has too many distinct links for a cache, but they
    begin in few ways, and parsing leaves the rest of most as it is.
    """
    if plain := _PLAIN.fullmatch(path):
        start, origin = _parse(plain[1] or "./", folder)
        if origin:
            return start + plain[2], origin
    return _parse(path + mark, base if path[:1] <= " " or path[0] == "?" else folder)


@lru_cache(maxsize=20_000)
def _parse(link: str, base: str) -> tuple[str, str | None]:
    try:
        url = parse_url(link, base)
    except ValueError:
        return re.sub("[\0\n]", "", link).strip().removesuffix("#"), None
    return (url.at(url.target).with_password if url.userinfo else url.wire), url.origin


def _log_outs(page: Page, base: str) -> list[str]:
    if not _MAY_LOG_OUT.search(page.source):
        return []
    links = (
        node.attr("href") or "" for node in page.new_tree().select("a[href]") if _LOG_OUT_LABEL.fullmatch(node.text)
    )
    # With a fragment alone, a script does the work and the address is the page's own.
    return [_parse(link, base)[0] for link in links if link.partition("#")[0]]
