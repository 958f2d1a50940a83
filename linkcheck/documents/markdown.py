"""The links and anchors of Markdown, as GitHub shows it."""

import re
from collections.abc import Iterable
from html import unescape
from operator import itemgetter
from typing import Any

import pyromark

from linkcheck.documents.addresses import HINT, STARTS, address_of, addresses_in, run_from, trimmed, without_escapes
from linkcheck.documents.contents import NOT_LINKS, Address, Contents, Lines, Mention, blanked
from linkcheck.documents.ignoring import IGNORE_WORD, without_ignored
from linkcheck.documents.slugs import slugs_of

_GITHUB = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
)
# The parser's own option takes any text between two rules for front matter, wherever it stands.
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?!\n).*?\n(?:\1|\.\.\.)[ \t]*(?=\n|\Z)", re.DOTALL)
_ADMONITION = re.compile(r"^( *)(?:!!!|\?\?\?|===)[ +]", re.MULTILINE)
_GIVEN_ID = re.compile(r"\{(?::|/\*)?[^{}#\n]{0,100}#([^\s{}*]+)[^{}\n]{0,200}\}")
# In a sentence these are words. To an HTML parser they would hide the rest of the document.
_SWALLOWING_TAG = re.compile(
    r"<(?:title|textarea|style|xmp|noembed|noframes|script|plaintext|template)\b|<iframe>", re.I
)
_HTML_HEADING = re.compile(r"<h[1-6]\b[^<>]*>((?:[^<]++|<(?!/?h[1-6]))*+)</h[1-6]", re.IGNORECASE)
_FOOTNOTE = re.compile(r"(?<!\\)\[\^\w+\]")
_BEFORE_DESTINATION = re.compile(rb"\](?:\(|:)[\s>]*<?")

Span = tuple[int, int]


def find_in_markdown(text: str, slugs: str = "github") -> Contents:
    return _Reader(text, slugs).read()


class _Reader:
    def __init__(self, text: str, slugs: str) -> None:
        self._source, self._slugs, self._lines = text, slugs, Lines(text)
        front = _FRONT_MATTER.match(text)
        self._front_matter = front[0] if front else ""
        text = blanked(self._front_matter) + text[len(self._front_matter) :]
        # MkDocs indents the text of a note or a tab. As a list's item it is not taken for code.
        self._text = _ADMONITION.sub(r"\1-   ", text) if slugs == "mkdocs" else text
        self._bytes, self._is_ascii = self._text.encode(), text.isascii()
        self._last_byte = self._last_offset = 0

        self._links: dict[int, Mention] = {}  # By byte: a definition may be used many times.
        self._addresses: list[Address] = []
        self._undefined: list[Mention] = []
        self._headings: list[tuple[int, str]] = []
        self._ids: set[str] = set()
        self._html: list[Span] = []
        self._code: list[Span] = []
        self._used: list[tuple[str, str, int, bool]] = []  # Label, link, byte, and whether it is a page.

        self._heading: list[str] | None = None
        self._open_links: list[bool] = []  # False for an image.
        self._in_code = self._in_table = False
        self._address_end = 0

    def read(self) -> Contents:
        self._addresses += (
            Address(written, *self._lines.place(at), url) for written, at, url in addresses_in(self._front_matter)
        )
        self._walk(pyromark.events_with_range(self._text, options=_GITHUB, broken_link_callback=self._no_definition))
        self._place_references()
        links = [*self._links.values(), *self._read_html()]
        anchors = slugs_of((heading for _, heading in sorted(self._headings)), self._slugs) | self._ids
        markup = self._without_code() if IGNORE_WORD in self._source else None
        return Contents(
            without_ignored(sorted(links, key=itemgetter(1, 2)), self._source, markup),
            frozenset(anchors),
            addresses=without_ignored(self._addresses, self._source, markup),
            undefined=without_ignored(self._undefined, self._source, markup),
        )

    def _offset(self, byte: int) -> int:
        """The parser counts bytes. It is asked about nearby places, so only the distance is decoded."""
        if self._is_ascii:
            return byte
        if byte >= self._last_byte:
            self._last_offset += len(self._bytes[self._last_byte : byte].decode())
        else:
            self._last_offset -= len(self._bytes[byte : self._last_byte].decode())
        self._last_byte = byte
        return self._last_offset

    def _span(self, span: dict[str, int]) -> Span:
        return self._offset(span["start"]), self._offset(span["end"])

    def _walk(self, events: Any) -> None:
        """A document has thousands of events, and most are passed over here without a call."""
        open_links = self._open_links
        for event, span in events:
            if type(event) is not dict:
                continue
            if "Text" in event:
                words = event["Text"]
                if self._heading is not None and all(open_links):
                    self._heading.append(words)
                if "/" in words or ":" in words or "www." in words or "^" in words or "{" in words:
                    self._words(words, span)
            elif "Start" in event:
                if type(element := event["Start"]) is dict:
                    self._start(element, span)
            elif "End" in event:
                if (element := event["End"]) in ("Link", "Image"):
                    open_links.pop()
                elif element in ("CodeBlock", "Table") or type(element) is dict:
                    self._end(element, span)
            elif "Code" in event:
                if self._heading is not None:
                    self._heading.append(event["Code"])
                if IGNORE_WORD in event["Code"]:
                    self._code.append(self._span(span))
            elif "Html" in event or ("InlineHtml" in event and not _SWALLOWING_TAG.match(event["InlineHtml"])):
                self._html.append(self._span(span))

    def _start(self, element: dict[str, Any], span: dict[str, int]) -> None:
        if details := element.get("Link") or element.get("Image"):
            self._open_links.append(is_page := "Link" in element)
            self._add_link(details, is_page, span["start"], span["end"])
        elif "Heading" in element:
            self._heading = []
        elif "CodeBlock" in element:
            self._in_code = True
            self._code.append(self._span(span))
        elif "Table" in element:
            self._in_table = True
        elif label := element.get("FootnoteDefinition"):
            self._ids |= {f"{name}{mark}{label}" for name in ("fn", "fnref") for mark in "-:"}

    def _end(self, element: Any, span: dict[str, int]) -> None:
        if element == "CodeBlock":
            self._in_code = False
        elif element == "Table":
            self._in_table = False
        elif self._heading is not None and "Heading" in element:
            heading, self._heading = "".join(self._heading), None
            if self._slugs != "github" and (given := _GIVEN_ID.search(heading)):
                self._ids.add(given[1])
            else:
                self._headings.append((self._offset(span["start"]), heading))

    def _add_link(self, details: dict[str, Any], is_page: bool, first_byte: int, end_byte: int) -> None:
        link, kind = details["dest_url"], details["link_type"]
        if not link or kind == "Email" or (":" in link and NOT_LINKS.match(link)):
            return
        if kind in ("Reference", "Collapsed", "Shortcut"):
            self._used.append((details["id"], link, first_byte, is_page))
            return
        bracket = self._bytes.rfind(b"](", first_byte, end_byte) if kind == "Inline" else -1
        before = _BEFORE_DESTINATION.match(self._bytes, bracket) if bracket >= 0 else None
        self._put_link(link, before.end() if before else first_byte + 1, is_page)

    def _put_link(self, link: str, byte: int, is_page: bool) -> None:
        line, column = self._lines.place(self._offset(byte))
        self._links[byte] = (link, line, column, is_page)

    def _place_references(self) -> None:
        """At their definitions, where the address is written and would be mended."""
        places = {}
        definitions = pyromark.reference_definitions(self._text, options=_GITHUB) if self._used else {}
        for label, definition in definitions.items():
            if before := _BEFORE_DESTINATION.search(self._bytes, definition["span"]["start"]):
                places[label.casefold()] = before.end()
        wanted = {
            places.get(label.casefold(), used_at): (link, is_page) for label, link, used_at, is_page in self._used
        }
        for byte, (link, is_page) in sorted(wanted.items()):
            self._put_link(link, byte, is_page)

    def _no_definition(self, link: Any) -> None:
        """`[word]` alone and `array[1][2]` are ordinary text."""
        start, end = self._span(link["span"])
        if link["link_type"] != "Shortcut" and not re.match(r"[\w\]]", self._text[start - 1 : start]):
            self._add_undefined(start, end + 2 * (link["link_type"] == "Collapsed"))

    def _add_undefined(self, start: int, end: int) -> None:
        mention = (self._text[start:end], *self._lines.place(start), True)
        if self._undefined[-1:] != [mention]:
            self._undefined.append(mention)

    def _words(self, words: str, span: dict[str, int]) -> None:
        if self._in_code:
            return
        if words[:1] == "^" and (note := _FOOTNOTE.match(self._text, self._span(span)[0] - 1)):
            self._add_undefined(*note.span())
        if self._slugs != "github" and "{" in words:
            self._ids.update(_GIVEN_ID.findall(words))
        if not self._open_links and HINT.search(words):
            self._add_addresses(*self._span(span))

    def _add_addresses(self, start: int, end: int) -> None:
        """From the source, since the parser splits an address at `_` and `*`."""
        for found in STARTS.finditer(self._text, max(start, self._address_end), end + 80):
            if self._address_end <= found.start() < end:
                written = trimmed(run_from(self._text, found, "|" * self._in_table))
                self._address_end = found.start() + len(written)
                if url := address_of(without_escapes(written)):
                    self._addresses.append(Address(written, *self._lines.place(found.start()), url))

    def _read_html(self) -> Iterable[Mention]:
        if not self._html:
            return ()
        from linkcheck.documents.html import find_in_html

        parts: list[str] = []
        done = 0
        for start, end in self._html:
            markup = self._text[start:end]
            if "\n>" in markup and self._text[self._text.rfind("\n", 0, start) + 1] == ">":  # A tag in a quotation.
                markup = re.sub(r"\n>[> ]*", lambda marks: blanked(marks[0]), markup)
            parts += (_gap(self._text, done, start), markup)
            done = end
        html = "".join(parts)
        lines = Lines(html)
        for heading in _HTML_HEADING.finditer(html):
            self._headings.append(
                (self._lines.offset(*lines.place(heading.start())), unescape(re.sub(r"<[^<>]*>", "", heading[1])))
            )
        found = find_in_html(html, in_markdown=True)
        self._ids |= found.anchors or set()
        return found.links

    def _without_code(self) -> str:
        parts: list[str] = []
        done = 0
        for start, end in self._code:
            parts += (self._text[done:start], blanked(self._text[start:end]))
            done = end
        return "".join(parts) + self._text[done:]


def _gap(text: str, start: int, end: int) -> str:
    """The least white space in place of this part after which the rest keeps its lines and columns."""
    return "\n" * text.count("\n", start, end) + " " * (end - max(start, text.rfind("\n", start, end) + 1))
