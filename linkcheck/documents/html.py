"""The links and anchors of an HTML page, as a browser reads it."""

import re
from collections.abc import Iterator
from functools import cache

import turbohtml
import turbohtml.detect  # It registers the whatwg-* codecs.
from turbohtml import Document, Element

from linkcheck.documents.contents import NOT_LINKS, Contents, Lines, Mention, with_plain_line_ends
from linkcheck.documents.css import urls_in_css
from linkcheck.documents.ignoring import without_ignored

# Whether the attribute leads to a page, by element. Browsers do nothing with these attributes on other elements.
_IS_PAGE = {
    **dict.fromkeys([("a", "href"), ("a", "xlink:href"), ("area", "href"), ("meta", "content")], True),
    **dict.fromkeys([("frame", "src"), ("iframe", "src")], True),
    **{(tag, "src"): False for tag in ("audio", "embed", "img", "input", "script", "source", "track", "video")},
    **{(tag, name): False for tag in ("image", "use") for name in ("href", "xlink:href")},
    **{(tag, "background"): False for tag in ("body", "table", "td", "th")},
    **dict.fromkeys([("img", "srcset"), ("source", "srcset"), ("link", "imagesrcset")], False),
    **dict.fromkeys([("object", "data"), ("video", "poster")], False),
}
# These name a host, an endpoint or a vocabulary, and nothing that could be fetched.
_NOT_FETCHED = frozenset({"preconnect", "dns-prefetch", "pingback", "webmention", "profile", "edituri"})
_LOADED = re.compile(r"stylesheet|icon|preload|manifest")
_PLACEHOLDER = re.compile(r"\{\{|\$\{")
_SELF_CLOSED = re.compile(rb"<(?:title|script|style|textarea|iframe)\b(?=[^<>]*/>)")
_FARTHEST = 1000  # Characters between one link of an attribute and the next, within which it is looked for.
_PLAIN_TAGS = ('<a href="', "<a href='")
_INERT = "template:not([shadowrootmode])"


def find_in_html(markup: str | bytes, *, in_markdown: bool = False) -> Contents:
    """Bytes are read in the charset that they declare. Markdown's reader sees to the ignore comments itself."""
    if isinstance(markup, str):
        markup = markup.removeprefix("\ufeff")
    tree = turbohtml.parse(markup, allow_declarative_shadow_roots=False)
    text = with_plain_line_ends(markup if isinstance(markup, str) else markup.decode(f"whatwg-{tree.encoding}"))
    links = _links(tree, text)
    if templates := tree.select(_INERT):  # A script copies a template's links into the page, and fills in its blanks.
        links = [link for link in links if not _PLACEHOLDER.search(link[0])]
        tree.remove(_INERT)
    anchors = [node.attr("id") for node in (*templates, *tree.select("[id]"))]
    anchors += [node.attr("name") for node in tree.select("[name]" if in_markdown else "a[name]")]
    base = tree.select_one("base[href]")
    links = links if in_markdown else without_ignored(links, text)
    return Contents(links, frozenset(filter(None, anchors)), base.attr("href") if base else None)


def find_in_xhtml(markup: bytes) -> Contents:
    """To an HTML parser, `<title/>` or `<script/>` opens an element that takes the rest of the page as its text.

    They become `<embed>`, which has a `src` and no content.
    """
    return find_in_html(_SELF_CLOSED.sub(lambda tag: b"<embed".ljust(len(tag[0])), markup))


def _links(tree: Document, text: str) -> list[Mention]:
    lines = Lines(text)
    rows = lines.rows
    links: list[Mention] = []
    last: tuple[Element, str | None] | None = None
    start = end = 0  # Of what is left of the last attribute's value.
    for element, attribute, link in tree.links():
        line, column = element.position or (1, 0)
        row = rows[line - 1]
        if attribute == "href" and row.startswith(_PLAIN_TAGS, column):  # Most are, and need no search.
            if ":" not in link or not NOT_LINKS.match(link):
                links.append((link, line, column + 10, True))
            continue
        if attribute is None:
            if (element, None) != last:
                last = (element, None)
                links += _in_style(element, text, lines)
            continue
        is_page = _leads_to_page(element, element.tag, attribute)
        if is_page is None or (":" in link and NOT_LINKS.match(link)) or (not is_page and link[:1] == "#"):
            continue
        if (element, attribute) != last:  # A srcset or a style may hold many links.
            if (at := row.find(f' {attribute}="{link}"', column, row.find(">", column) + 1)) >= 0:
                links.append((link, line, at + len(attribute) + 4, is_page))
                continue
            last = (element, attribute)
            start, end = _value_span(text, lines.offset(line, column + 1), attribute)
        at = text.find(link, start, min(end, start + len(link) + _FARTHEST))  # Not found if it has escapes.
        links.append((link, *lines.place(max(at, start)), is_page))
        start = start if at < 0 else at + len(link)
    return links


def _leads_to_page(element: Element, tag: str, attribute: str) -> bool | None:
    """None if it is no link."""
    if attribute == "style":
        return False
    if tag != "link" or attribute != "href":
        return _IS_PAGE.get((tag, attribute))
    relations = (element.attr("rel") or "").lower()
    if _LOADED.search(relations):
        return False
    return True if element.attr("rev") is None and _NOT_FETCHED.isdisjoint(relations.split()) else None


def _value_span(text: str, tag_start: int, attribute: str) -> tuple[int, int]:
    """An element that the parser made up has no tag, and so an empty span."""
    value = _value_pattern(attribute).match(text, tag_start)
    return value.span(value.lastindex or 0) if value else (tag_start, tag_start)


@cache
def _value_pattern(attribute: str) -> re.Pattern[str]:
    other = r"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
    wanted = rf"""[\s/]*+{attribute}\s*+=\s*+(?:"\s*+([^"]*+)|'\s*+([^']*+)|([^\s>]*+))"""
    return re.compile(rf"<[^\s/>]++(?:{other})*?{wanted}", re.IGNORECASE)


def _in_style(element: Element, text: str, lines: Lines) -> Iterator[Mention]:
    line, column = element.position or (1, 0)
    start = text.find(">", lines.offset(line, column + 1)) + 1
    return ((link, *lines.place(start + at), False) for link, at in urls_in_css(element.text))
