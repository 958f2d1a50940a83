"""A reply's body as a visitor meets it. Each view is worked out once, and only if a rule asks for it."""

import re
import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from functools import cached_property
from html import unescape
from typing import TYPE_CHECKING

from w3lib.encoding import html_encoding, html_to_unicode, to_unicode

from linkcheck.verdicts.evidence import HTML_TYPES, Reply, is_text
from linkcheck.verdicts.outline import MAX_HEADLINE, TINY_BYTES, Outline, glance_at, outline_of, remove
from linkcheck.verdicts.phrases import Words

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser
    from turbohtml import Document

# What `quick` allows. The worst page within these takes about a tenth of a second and 40 MB.
QUICK_BYTES, QUICK_TAGS = 1_000_000, 10_000
MAX_TEXT_BYTES = 10_000_000
MAX_REFRESH_DELAY = 10  # A page that waits longer is meant to be read; its refresh ends a session or starts a slide.

_MAY_REFRESH = re.compile(rb"""-(?i:equiv\s*=\s*["']?\s*refresh)""")
_REFRESH = re.compile(r"""\s*(\d*)[\d.]*\s*[;, ]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.DOTALL)
_UNSEEN = "script, style, template, noscript, iframe, [hidden]"
_BLOCKS = (
    "address, article, aside, blockquote, br, button, caption, dd, details, div, dl, dt, fieldset, figcaption, footer,"
    " form, h1, h2, h3, h4, h5, h6, header, hr, li, main, nav, ol, option, p, pre, section, summary, table, td, th,"
    " title, tr, ul"
)
_INVISIBLE = re.compile("[\u00ad\u200b-\u200d\u2060\ufeff]")


def fold(text: str) -> str:
    """Text without the differences that a reader does not see: case, spacing, and the shape of an apostrophe."""
    plain = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace("\u2019", "'")
    return " ".join(plain.casefold().split())


class TooComplex(Exception):
    """The page cannot be read quickly."""


class Page:
    def __init__(self, reply: Reply, *, quick: bool = False) -> None:
        """With `quick`, a view that could take long raises TooComplex."""
        self.reply = reply
        self.quick = quick
        media = reply.media_type
        self.is_html = media in HTML_TYPES or (not media and reply.body[:1024].lstrip().startswith(b"<"))
        self.is_text = is_text(media) and (bool(media) or b"\0" not in reply.body[:1024])
        self._glanced: tuple[Words, bool] | None = None

    @cached_property
    def source(self) -> str:
        if self.quick and len(self.reply.body) > QUICK_BYTES:
            raise TooComplex
        return html_to_unicode(self.reply.headers.get("content-type"), self.reply.body)[1]

    def parse(self) -> "LexborHTMLParser":
        """A new selectolax tree, for users' own conditions. Its time and memory have no bound."""
        from selectolax.lexbor import LexborHTMLParser

        return LexborHTMLParser(self.source, scripting=True)

    def new_tree(self) -> "Document":
        """As a browser with scripts on builds it."""
        if self.quick and self.reply.body.count(b"<") > QUICK_TAGS:
            raise TooComplex
        return _tree_of(self.source)

    @cached_property
    def visible_text(self) -> str:
        """The title and the body's text, folded."""
        return fold(_drawn(self.new_tree()).text if self.is_html else self.source)

    def text_under(self, selector: str) -> str:
        """The visible text of what a CSS selector matches; with none, of the whole page."""
        if not selector:
            return self.visible_text
        if self.quick:
            raise TooComplex  # Matches inside matches repeat their markup, and a selector can take any time.
        return fold(_drawn(_tree_of(" ".join(node.html for node in self.new_tree().select(selector)))).text)

    @property
    def glance(self) -> Words:
        """Cheap enough for every page. A rule that finds something here asks `outline` whether it is so."""
        return (self._glanced or self._take_glance())[0]

    @property
    def is_slight(self) -> bool:
        """Tiny, or without a heading: it may be a stand-in for the page that was asked for."""
        return (self._glanced or self._take_glance())[1]

    def _take_glance(self) -> tuple[Words, bool]:
        body, text, slight = self.reply.body, "", False
        if self.is_html:
            wide = body.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
            raw, has_headings = glance_at(self.source.encode() if wide else body)
            # ISO-2022-JP is all ASCII bytes, with escapes.
            if wide or (raw.isascii() and b"\x1b" not in raw):
                text = raw.decode(errors="replace")
            else:
                text = to_unicode(raw, html_encoding(self.reply.headers.get("content-type"), body))
            slight = not has_headings or len(body) <= TINY_BYTES
        elif self._is_one_line:
            text = self.source
        self._glanced = Words(unescape(text)), slight
        return self._glanced

    @property
    def _is_one_line(self) -> bool:
        body = self.reply.body
        return len(body) <= MAX_HEADLINE and self.reply.media_type == "text/plain" and b"\n" not in body.strip()

    @cached_property
    def outline(self) -> Outline:
        if self.is_html:
            return outline_of(_drawn(self.new_tree()))
        return Outline(text=self.source.strip(), length=len(self.glance)) if self._is_one_line else Outline()

    @cached_property
    def refresh(self) -> str | None:
        """Where a Refresh header or meta refresh sends a visitor."""
        content = self.reply.headers.get("refresh")
        if content is None and self.is_html and _MAY_REFRESH.search(self.reply.body):
            tag = self.new_tree().select_one('meta[http-equiv="refresh" i][content]')
            content = tag.attr("content") if tag else None
        found = _REFRESH.match(content or "")
        if not found or float(found[1] or 0) > MAX_REFRESH_DELAY:
            return None
        return (found[2] or found[3] or found[4] or "").strip() or None


def _tree_of(markup: str) -> "Document":
    import turbohtml  # Many runs never parse a page.

    return turbohtml.parse(markup, scripting=True, positions=False, allow_declarative_shadow_roots=False)


def _drawn(tree: "Document") -> "Document":
    from turbohtml import Text

    remove(tree, _UNSEEN)
    # Words in neighbouring blocks are apart; words split by inline tags are not.
    for node in tree.select(_BLOCKS):
        node.insert_before(Text(" "))
        node.insert_after(Text(" "))
    return tree
