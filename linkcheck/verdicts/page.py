"""A reply's body as a visitor meets it. Each view is worked out once, and only if a rule asks for it."""

import re
import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from functools import cached_property
from html import unescape
from typing import TYPE_CHECKING, NamedTuple

from w3lib.encoding import html_encoding, html_to_unicode, to_unicode

from linkcheck.verdicts.evidence import HTML_TYPES, Reply, is_text
from linkcheck.verdicts.outline import (
    MAX_HEADLINE,
    SPARSE_BYTES,
    SPARSE_TAGS,
    Outline,
    glance_at,
    has_passages,
    outline_of,
    remove,
    rough_text,
)
from linkcheck.verdicts.phrases import Words

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser
    from turbohtml import Document

# What `quick` allows. The worst page within these takes about a tenth of a second and 40 MB.
QUICK_BYTES, QUICK_TAGS = 1_000_000, 10_000
TINY_BYTES = 2000
MUCH_TEXT_BYTES = 1500  # Outside links: twice what a thin page has.
MAX_TEXT_BYTES = 10_000_000
MAX_REFRESH_DELAY = 10  # A page that waits longer is meant to be read; its refresh ends a session or starts a slide.

_MAY_REFRESH = re.compile(rb"""-(?i:equiv\s*=\s*["']?\s*refresh)""")
_REFRESH = re.compile(r"""\s*(\d*)[\d.]*\s*[;, ]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.*))""", re.I | re.DOTALL)
_UNSEEN = "script, style, template, noscript, iframe, [hidden]"
_BLOCKS = (
    *("address", "article", "aside", "blockquote", "br", "button", "caption", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "li", "main"),
    *("nav", "ol", "option", "p", "pre", "section", "summary", "table", "td", "th", "title", "tr", "ul"),
)
_FOOTER = "footer:not(article *, main *), [role=contentinfo], #footer, .footer, .site-footer, .page-footer"
_FOOTERS = f":is({_FOOTER}):not(html, body, :is({_FOOTER}):not(html, body) *)"
_LINE_END = "\x1e"  # White space that no page uses.
_INVISIBLE = re.compile("[\u00ad\u200b-\u200d\u2060\ufeff]")


def fold(text: str) -> str:
    """Text without the differences that a reader does not see: case, spacing, and the shape of an apostrophe."""
    return " ".join(_fold_letters(text).split())


def _fold_letters(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace("\u2019", "'").casefold()


class _Glance(NamedTuple):
    words: Words
    is_slight: bool = False
    is_wordy: bool = False
    is_sparse: bool = False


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
        self._glanced: _Glance | None = None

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

    def shows(self, text: str) -> bool:
        """Whether `visible_text` has it, once folded. This is the quicker way for a text that few pages have."""
        wanted = fold(text)
        loosely = r"\s*+".join(map(re.escape, wanted.split()))
        return bool(re.search(loosely, self._run_together)) and wanted in self.visible_text

    @cached_property
    def _run_together(self) -> str:
        """`visible_text` but for its spaces, which are most of its cost."""
        if not self.is_html:
            return self.visible_text
        remove(tree := self.new_tree(), _UNSEEN)
        return _fold_letters(tree.text)

    def text_under(self, selector: str) -> str:
        """The visible text of what a CSS selector matches; with none, of the page without its footer's figures."""
        if not selector:
            return self._steady_text() if self.is_html else self.visible_text
        if self.quick:
            raise TooComplex  # Matches inside matches repeat their markup, and a selector can take any time.
        return fold(_drawn(_tree_of(" ".join(node.html for node in self.new_tree().select(selector)))).text)

    def _steady_text(self) -> str:
        """Lines with a digit in a footer are clocks, dates and counters, which differ at each visit."""
        tree = _drawn(self.new_tree(), _LINE_END)
        footers = [node.text for node in tree.select(_FOOTERS)]
        remove(tree, _FOOTERS)
        lines = (line for footer in footers for line in footer.split(_LINE_END) if not re.search(r"\d", line))
        return fold(" ".join([tree.text, *lines]))

    @property
    def glance(self) -> Words:
        """The title and first headings, or all the text of a sparse page.

        Cheap enough for every page. A rule that finds something here asks `outline` whether it is so.
        """
        return (self._glanced or self._take_glance()).words

    @property
    def is_slight(self) -> bool:
        """Tiny, or without a heading: it may be a stand-in for the page that was asked for."""
        return (self._glanced or self._take_glance()).is_slight

    @property
    def is_wordy(self) -> bool:
        """It has a heading, and several paragraphs of running text."""
        return (self._glanced or self._take_glance()).is_wordy

    @property
    def is_sparse(self) -> bool:
        """All of it was read, and it has so little text that it may be thin."""
        return (self._glanced or self._take_glance()).is_sparse

    @property
    def has_much_text(self) -> bool:
        """Menus aside. Of a page that is still coming, it says that its own matter has begun."""
        body = self.reply.body
        if self.is_wordy and b"<script" not in body:
            return True
        text = len(rough_text(body, with_links=False))
        return text >= MUCH_TEXT_BYTES * (1 if b"</h1" in body else 2)

    def _take_glance(self) -> _Glance:
        body = self.reply.body
        if not self.is_html:
            self._glanced = _Glance(Words(self.source if self._is_one_line else ""))
            return self._glanced
        wide = body.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
        markup = self.source.encode() if wide else body
        raw, has_headings = glance_at(markup)
        is_tiny = len(body) <= TINY_BYTES
        is_wordy, is_sparse = not is_tiny and has_passages(markup), False
        if not is_wordy and self.reply.complete and markup.count(b"<") <= SPARSE_TAGS:
            shown = rough_text(markup)
            if is_sparse := len(shown) <= SPARSE_BYTES:
                raw = shown
        # ISO-2022-JP is all ASCII bytes, with escapes.
        if wide or (raw.isascii() and b"\x1b" not in raw):
            text = raw.decode(errors="replace")
        else:
            text = to_unicode(raw, html_encoding(self.reply.headers.get("content-type"), body))
        is_slight = is_tiny or not has_headings
        self._glanced = _Glance(Words(unescape(text)), is_slight, is_wordy and has_headings, is_sparse)
        return self._glanced

    @property
    def _is_one_line(self) -> bool:
        body = self.reply.body
        return len(body) <= MAX_HEADLINE and self.reply.media_type == "text/plain" and b"\n" not in body.strip()

    @cached_property
    def outline(self) -> Outline:
        if self.is_html:
            return outline_of(_drawn(self.new_tree()), is_whole=self.reply.complete or self.reply.rendered)
        if self._is_one_line:
            return Outline(text=self.source.strip(), words=self.glance, length=len(self.glance))
        return Outline()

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


def _drawn(tree: "Document", gap: str = " ") -> "Document":
    from turbohtml import Text

    remove(tree, _UNSEEN)
    # Words in neighbouring blocks are apart; words split by inline tags are not.
    for node in list(tree.iter_elements(_BLOCKS)):
        node.insert_before(Text(gap))
        node.insert_after(Text(gap))
    return tree
