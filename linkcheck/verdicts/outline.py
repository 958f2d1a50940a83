"""What a page says about itself in its title and headings: first at a glance, then as a browser shows it."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from linkcheck.verdicts.phrases import Words

if TYPE_CHECKING:
    from turbohtml import Document, Element

MAX_HEADLINE = 300  # Characters.
MAX_TEXT = 20_000
THIN_WORDS = 120  # A notice is shorter than this, and an article longer.
TINY_BYTES = 2000
GLANCED_HEADINGS = 6

_TITLE = re.compile(rb"<(?:title|TITLE|Title)[^<>]{0,200}>([^<]{0,1000})")
_HEADING = re.compile(rb"<[hH][1-3][\s>]")
_HEADING_END = re.compile(rb"</[hH][1-6]")
_TAG = re.compile(rb"<[^<>]*>")
_SEPARATOR = re.compile(r"\s[-/~>]+\s|[|·•»«›‹–—｜_：]|::|:\s")
# Views that a script shows when they apply, such as an app's "not found".
_LATENT = (
    "dialog:not([open]), svg, .hidden, .hide, .d-none, .is-hidden, .modal, [aria-hidden=true], [style*='display:none'],"
    " [style*='display: none'], [v-if], [v-else], [v-show], [ng-if], [ng-show], [x-show]"
)
_SURROUNDINGS = "nav, aside, footer, [role=navigation], [role=contentinfo], select"
_BANNERS = "header:not(main header, article header), #header, [role=banner]"


def glance_at(markup: bytes) -> tuple[bytes, bool]:
    """The text of the title and first headings, or all of a tiny page; and whether there are headings.

    Every page comes through here, so nothing is parsed. Text in scripts and comments may get in.
    """
    if len(markup) <= TINY_BYTES:
        return _TAG.sub(b" ", markup), bool(_HEADING.search(markup))
    parts = []
    for heading in islice(_HEADING.finditer(markup), GLANCED_HEADINGS):
        start = heading.start()
        end = _HEADING_END.search(markup, start, start + 2000)
        parts.append(markup[start : end.start() if end else start + MAX_HEADLINE])
    title = _TITLE.search(markup)
    return _TAG.sub(b" ", b" ".join([title[1] if title else b"", *parts])), bool(parts)


@dataclass(frozen=True, slots=True)
class Outline:
    title: str = ""
    headings: tuple[str, ...] = ()  # Those that name the page.
    subheadings: tuple[str, ...] = ()  # The first few that may name only a part of it.
    text: str = ""  # The start of the body's text, without menus, banner and footer.
    length: int = 0  # Of that text, in words.

    @property
    def is_thin(self) -> bool:
        return self.length < THIN_WORDS

    @property
    def headlines(self) -> tuple[str, ...]:
        return (self.title, *self.headings) if self.title else self.headings


def outline_of(tree: "Document") -> Outline:
    """Takes apart a tree that holds only what is drawn."""
    remove(tree, _LATENT)
    title = next(map(_line, tree.select("title")), "")
    remove(tree, f"title, {_SURROUNDINGS}")
    in_banner = _lines(tree, "h1", 2)
    remove(tree, _BANNERS)
    first, lesser = _lines(tree, "h1", 2), _lines(tree, "h2, h3", 3)
    text = " ".join(body.text.split())[:MAX_TEXT] if (body := tree.select_one("body")) else ""
    if not first:
        # A banner's heading is as often the site's name as the page's, so the next one down counts too.
        first, lesser = (*in_banner, *lesser[:1]), lesser[1:]
    return Outline(title, first, lesser, text, len(Words(text)))


def parts_of(headline: str) -> list[str]:
    """Sites put their own name before or after a page's."""
    return _SEPARATOR.split(headline)


def remove(tree: "Document", selector: str) -> None:
    tree.remove(f":is({selector}):not(html, body)")  # Pages hide those two until their scripts have loaded.


def _lines(tree: "Document", selector: str, most: int) -> tuple[str, ...]:
    return tuple(filter(None, map(_line, tree.select(selector)[:most])))


def _line(node: "Element") -> str:
    return " ".join(node.text.split())[:MAX_HEADLINE]
