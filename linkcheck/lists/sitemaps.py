"""Sitemaps, their indexes, and the RSS and Atom feeds that may stand for one (sitemaps.org)."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, TextIO

from lxml import etree

from linkcheck.errors import InputError
from linkcheck.items import Link
from linkcheck.lists.cells import NoLinks, tidy
from linkcheck.lists.decoding import rewound
from linkcheck.lists.paths import completed
from linkcheck.urls import scheme_of

_FIELDS = ("lastmod", "changefreq", "priority")


def is_index(text: TextIO, source: str) -> bool:
    return _name(_root(text, source)) == "sitemapindex"


def read_sitemap(text: TextIO, source: str) -> Iterator[Link]:
    """The pages of a sitemap, or the sitemaps of an index."""
    kind = _name(_root(text, source))
    if kind in ("rss", "feed", "RDF"):
        yield from _read_feed(text, source)
        return
    if kind not in ("urlset", "sitemapindex"):
        raise NoLinks(f"{source} is XML but not a sitemap: it starts with <{kind[:40]}>, not <urlset>")
    for blank_lines, entry in _elements(text, source, events=("end",), tag=("{*}url", "{*}sitemap")):
        if (parent := entry.getparent()).getparent() is not None:
            continue
        # Backwards, so that the entry's own <loc> counts and not one that an extension adds after it.
        fields = {_name(child): child for child in reversed(entry)}
        place = fields.get("loc", entry)
        extra = {name: (fields[name].text or "").strip() for name in _FIELDS if name in fields}
        yield Link(source, (place.sourceline or 1) + blank_lines, tidy(place.text or ""), extra or None)
        while entry.getprevious() is not None:
            del parent[0]


def _read_feed(text: TextIO, source: str) -> Iterator[Link]:
    """Each entry's own page."""
    for blank_lines, entry in _elements(text, source, events=("end",), tag=("{*}item", "{*}entry")):
        pages = (link for link in entry.iterfind("{*}link") if link.get("rel", "alternate") == "alternate")
        permalinks = (guid for guid in entry.iterfind("guid") if guid.get("isPermaLink") != "false")
        if (place := next(chain(pages, permalinks), None)) is not None:
            link, title = tidy(place.get("href") or place.text or ""), (entry.findtext("{*}title") or "").strip()
            base = place.base if scheme_of(place.base or "") else source
            targets = (completed(link, base),) if scheme_of(base) and not scheme_of(link) else None
            yield Link(source, (place.sourceline or 1) + blank_lines, link, {"title": title}, targets)
        while entry.getprevious() is not None:
            del entry.getparent()[0]


def _root(text: TextIO, source: str) -> Any:
    for _, root in _elements(text, source, events=("start",)):
        return root
    raise InputError(f"{source} is not valid XML: it has no element")


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _elements(text: TextIO, source: str, **wanted: Any) -> Iterator[tuple[int, Any]]:
    """Each with the number of blank lines above the document, which XML forbids and many sites send."""
    parser = etree.XMLPullParser(
        **wanted, encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    head = rewound(text).read(1 << 16)
    block = head.lstrip()
    blank_lines = head.count("\n", 0, len(head) - len(block))
    try:
        while block:
            if "<!ENTITY" in block:
                raise InputError(f"{source} declares XML entities, which can expand without end and no sitemap needs")
            parser.feed(block.encode())
            for _, element in parser.read_events():
                yield blank_lines, element
            block = text.read(1 << 16)
        parser.close()
    except etree.XMLSyntaxError as error:
        raise InputError(f"{source} is not valid XML: {error.msg}") from None
