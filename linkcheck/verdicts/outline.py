"""What a page says about itself in its title and headings: first at a glance, then as a browser shows it."""

import re
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from linkcheck.verdicts.phrases import Words

if TYPE_CHECKING:
    from turbohtml import Document, Element

MAX_HEADLINE = 300  # Characters.
MAX_TEXT = 20_000
THIN_WORDS = 120  # A notice is shorter than this, and an article longer.
GLANCED_HEADINGS = 6
WORDY_PASSAGES = 4
PASSAGES_WITHIN = 64_000  # Bytes.
OPENING_BYTES = 600
SPARSE_TAGS = 1500
SPARSE_BYTES = 4000  # Of text, with that of menus.

_TITLE = re.compile(rb"<(?:title|TITLE|Title)[^<>]{0,200}>([^<]{0,1000})")
_BARE_DOMAIN = re.compile(rb"\s*+[\w-]++(?:\.[\w-]++)++\s*+")
_HEADING = re.compile(rb"<[hH][1-3][\s>]")
_HEADING_END = re.compile(rb"</[hH][1-6]")
_PASSAGE = re.compile(rb">[^<>{}=]{160}")  # Running text; scripts and styles seldom go so far without these.
_NOT_TEXT = re.compile(
    rb"<(script|style|svg|noscript|template)\b(?:[^<]++|<(?!/\1))*+(?:<[^<>]*+>)?|<!--(?:[^-]++|-(?!->))*+(?:-->)?",
    re.I,
)
_LINK = re.compile(rb"<a\s[^<>]*+>[^<]*+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|(?<=[。！])")
_TAG = re.compile(rb"<[^<>]*+>")
_SEPARATOR = re.compile(r"\s[-/~>]+\s|[|·•»«›‹–—｜_：]|::|:\s")
# Views that a script shows when they apply, such as an app's "not found".
_LATENT = (
    "dialog:not([open]), svg, .hidden, .hide, .d-none, .is-hidden, .modal, [aria-hidden=true], [style*='display:none'],"
    " [style*='display: none'], [v-if], [v-else], [v-show], [ng-if], [ng-show], [x-show]"
)
_LINKED_HEADINGS = ":is(h1, h2, h3) > a[href]:not([href='/'], [href=''], [href^='#'], [href^='index.'])"
_SURROUNDINGS = "nav, aside, footer, [role=navigation], [role=contentinfo], select"
_BANNERS = "header:not(main header, article header), #header, [role=banner]"


def glance_at(markup: bytes) -> tuple[bytes, bool]:
    """The text of the title and first headings, and whether there are headings.

    Every page comes through here, so nothing is parsed. Text in scripts and comments may get in.
    """
    parts = []
    for heading in islice(_HEADING.finditer(markup), GLANCED_HEADINGS):
        start = heading.start()
        end = _HEADING_END.search(markup, start, start + 2000)
        parts.append(markup[start : end.start() if end else start + MAX_HEADLINE])
    has_headings, title = bool(parts), _TITLE.search(markup)
    if title and _BARE_DOMAIN.fullmatch(title[1]):  # Registrars have no other title to give.
        parts.append(rough_text(markup[:PASSAGES_WITHIN])[:OPENING_BYTES])
    return _TAG.sub(b" ", b" ".join([title[1] if title else b"", *parts])), has_headings


def has_passages(markup: bytes) -> bool:
    """Several paragraphs of running text, which no notice has."""
    return next(islice(_PASSAGE.finditer(markup, 0, PASSAGES_WITHIN), WORDY_PASSAGES - 1, None), None) is not None


def rough_text(markup: bytes, *, with_links: bool = True) -> bytes:
    """About what a browser would show, without parsing."""
    shown = _NOT_TEXT.sub(b" ", markup)
    return b" ".join(_TAG.sub(b" ", shown if with_links else _LINK.sub(b" ", shown)).split())


@dataclass(frozen=True, slots=True)
class Outline:
    title: str = ""
    headings: tuple[str, ...] = ()  # Those that name the page.
    subheadings: tuple[str, ...] = ()  # The first few that may name only a part of it.
    text: str = ""  # The start of the body's text, without menus, banner and footer.
    words: Words = field(default=Words(""), compare=False)  # Of that text.
    length: int = 0  # How many those are.
    is_whole: bool = True  # If not, the page was cut, and may have any length.
    links: tuple[str, ...] = ()  # Headings that are links to other pages, and so name those.

    def has_at_most(self, words: int) -> bool:
        return self.is_whole and self.length <= words

    @property
    def is_thin(self) -> bool:
        return self.has_at_most(THIN_WORDS - 1)

    @property
    def own_headlines(self) -> tuple[str, ...]:
        return tuple(line for line in self.headlines if line == self.title or line not in self.links)

    @property
    def headlines(self) -> tuple[str, ...]:
        return (self.title, *self.headings) if self.title else self.headings


def outline_of(tree: "Document", *, is_whole: bool) -> Outline:
    """Takes apart a tree that holds only what is drawn."""
    remove(tree, _LATENT)
    title = next(map(_line, tree.select("title")), "")
    remove(tree, f"title, {_SURROUNDINGS}")
    in_banner = _lines(tree, "h1", 2)
    remove(tree, _BANNERS)
    first, lesser = _lines(tree, "h1", 2), _lines(tree, "h2, h3", 3)
    body = tree.select_one("body")
    text = " ".join(body.text.split(maxsplit=MAX_TEXT))[:MAX_TEXT] if body else ""
    if not first:
        # A banner's heading is as often the site's name as the page's, so the next one down counts too.
        first, lesser = (*in_banner, *lesser[:1]), lesser[1:]
    links = tuple(map(_line, tree.select(_LINKED_HEADINGS)[:20]))
    words = Words(text)
    return Outline(title, first, lesser, text, words, len(words), is_whole, links)


def sentences_of(text: str) -> list[str]:
    return _SENTENCE_END.split(text)


def parts_of(headline: str) -> list[str]:
    """Sites put their own name before or after a page's."""
    return _SEPARATOR.split(headline)


def remove(tree: "Document", selector: str) -> None:
    tree.remove(f":is({selector}):not(html, body)")  # Pages hide those two until their scripts have loaded.


def _lines(tree: "Document", selector: str, most: int) -> tuple[str, ...]:
    return tuple(filter(None, map(_line, tree.select(selector)[:most])))


def _line(node: "Element") -> str:
    return " ".join(node.text.split())[:MAX_HEADLINE]
