"""Soft 404s: pages that answer 200 and are missing all the same."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import NamedTuple, Self
from urllib.parse import unquote

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.outline import parts_of, sentences_of
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.paths import is_error_page, same_site, words_of
from linkcheck.verdicts.phrases import Phrases, Words, load, phrases, split_words

MAX_NOTICE_WORDS = 30  # A page with no more text than this has that text for a headline.
MAX_COMPARED_WORDS = 400
ALIKE = 0.6  # The share of their words that two pages must have in common.
ALIKE_ERROR_PAGES = 0.4
MAX_HEAD_BYTES = 64_000
MAX_404S = 20  # Places in a head that are looked at more closely.

_NO_THING_FOUND = re.compile(r" no \w+(?<!s) (?:was )?found ")  # In the plural it is a search's ordinary answer.
# Next.js has sent its 200 by the time that a streamed page turns out to be missing.
_STREAMED_DIGEST = re.compile(rb'data-dgst="NEXT_(?:NOT_FOUND|HTTP_ERROR_FALLBACK;404)"')
_404 = re.compile(b"404")
_LONE_404 = re.compile(
    rb""">\s*+4(?:\s|<[^<>]{1,80}>){0,6}0(?:\s|<[^<>]{1,80}>){0,6}4\s*+<(?!/a>|/t[dh]>|/li>|/code>)|alt=["']404["']"""
)
_MARKED = re.compile(
    rb"""<(?:link|meta)\s[^<>]{0,40}(?:canonical|og:url)[^<>]{0,300}/404(?:\.html|/)?["'\s>]"""
    rb"""|<meta\s[^<>]{0,40}(?:og:title["']?\s+content=["']404 (?i:page )?(?i:not found)["']"""
    rb"""|prerender-status-code["']?\s+content=["']?404)"""
    rb"""|<body\s[^<>]{0,500}["'\s=](?:error-?404|template-404|page-404-error)["'\s>]"""
)


class Claim(NamedTuple):
    """A page's own word that it is missing."""

    headline: str
    bare: bool  # It says little else. If not, it may be the title of an article.
    in_passing: bool = False  # It stands only in the text, so even a made-up link cannot make it certain.

    @property
    def finding(self) -> Finding:
        message = f'The page says "{self.headline[:100]}", but the site does not confirm that it is missing.'
        return Finding(Reason.SAYS_NOT_FOUND, message, self.headline)


def claim_cues() -> list[str]:
    data = load("missing")
    return [
        "404",
        "4 0 4",
        "found",
        *data["lost"],
        *(phrase for listed in data["phrases"].values() for phrase in listed),
    ]


@cache
def _any_phrase() -> Phrases:
    return Phrases(claim_cues())


def is_marked_missing(markup: bytes) -> bool:
    """Frameworks and site builders mark their not-found page in its source, whatever its language."""
    at = markup.find(b"<h1", 0, MAX_HEAD_BYTES)
    top = markup[: at if at >= 0 else MAX_HEAD_BYTES]
    if (at < 0 or b"/_next/" in top or b"noindex" in top) and _STREAMED_DIGEST.search(markup):
        return True
    return any(_MARKED.match(top, top.rfind(b"<", 0, found.start())) for found in islice(_404.finditer(top), MAX_404S))


def find_claim(link: Url, page: Page) -> Claim | None:
    cues = _any_phrase().found_in(page.glance)
    hinted = _NO_THING_FOUND.search(page.glance.text) if cues == [" found "] else cues
    claim = _said(link, page) if hinted or (page.is_sparse and b'alt="404"' in page.reply.body) else None
    if (claim and claim.bare) or not page.is_html or not is_marked_missing(page.reply.body):
        return claim
    return claim if _spells_404(link) or phrases("missing", "phrases").found_in(words_of(link)) else Claim("404", True)


def _said(link: Url, page: Page) -> Claim | None:
    outline, listed = page.outline, phrases("missing", "phrases")
    lines = list(outline.own_headlines)
    only_apologies = all(_is_apology(Words(heading)) for heading in outline.headings)
    if outline.is_thin or only_apologies:
        lines += [line for line in outline.subheadings if line not in outline.links]
    sentences = sentences_of(outline.text) if outline.is_thin else []
    if outline.has_at_most(MAX_NOTICE_WORDS) and only_apologies:
        lines += sentences[:2]
    # On a thin page a whole sentence about a missing page is as plain as a headline.
    lines += [each for each in sentences if _is_about_a_page(Words(each))]
    if bare := next((line for line in lines if _is_bare(line)), None) or _in_few_words(page, sentences):
        # A page whose address spells out the phrase is about it: /tags/404/, /questions/7/package-not-found.
        in_link = listed.found_in(words_of(link))
        is_topic = _spells_404(link) or bool(in_link and (not outline.is_thin or listed.found_in(Words(bare))))
        is_topic |= bool(phrases("missing", "explaining").found_in(Words(" ".join(outline.headings))))
        return Claim(bare, not is_topic)
    if line := next((line for line in lines if _has_phrase(Words(line))), None):
        return Claim(line, False)
    return next((Claim(each, False, in_passing=True) for each in sentences if _has_phrase(Words(each))), None)


def _in_few_words(page: Page, sentences: list[str]) -> str | None:
    """A page of a few lines needs no listed wording: a lone 404 will do, or any sentence about a page that is lost."""
    outline = page.outline
    if not outline.has_at_most(2 * MAX_NOTICE_WORDS):
        return None
    shows_number = outline.length < 10 or re.search(r"4 ?0 ?4", outline.text)  # If not, it may stand in a script.
    if shows_number and not outline.links and _LONE_404.search(page.reply.body):
        return "404"
    for sentence in sentences:
        words = Words(sentence)
        is_lost = phrases("missing", "phrases").found_in(words) or phrases("missing", "lost").found_in(words)
        if (
            is_lost
            and phrases("missing", "pages").found_in(words)
            and not phrases("missing", "explaining").found_in(words)
        ):
            return sentence
    return None


def _spells_404(link: Url) -> bool:
    return bool(re.search(r"(?<!\d)404(?!\d)", unquote(link.target)))


def _has_phrase(words: Words) -> bool:
    return bool(phrases("missing", "phrases").found_in(words) or _NO_THING_FOUND.search(words.text))


def _is_about_a_page(words: Words) -> bool:
    return bool(phrases("missing", "phrases").found_in(words) and phrases("missing", "pages").found_in(words))


def _is_bare(headline: str) -> bool:
    """Little more than a not-found phrase, and perhaps the name of the site."""
    listed = phrases("missing", "phrases")
    for section in re.split("[|·»]", headline):
        if phrases("missing", "explaining").found_in(Words(section)):
            continue
        for part in map(Words, parts_of(section)):
            if listed.found_in(part):
                rest = _without_filler(listed.removed_from(part))
                if len(rest) <= 1 and not phrases("missing", "not_pages").found_in(rest):
                    return True
            elif phrases("missing", "apologies").removed_from(part).each in (["404"], ["404", "page"]):
                return True
    return False


def _without_filler(words: Words) -> Words:
    rest = phrases("missing", "filler").removed_from(phrases("missing", "apologies").removed_from(words))
    # The page may repeat the number of what was asked for.
    return Words(" ".join(word for word in rest.each if not any(map(str.isdigit, word))))


def _is_apology(words: Words) -> bool:
    return not phrases("missing", "apologies").removed_from(words)


@dataclass(frozen=True, slots=True)
class Likeness:
    """Where a link ended and what it got there, without what the page repeats of the link. Small enough to keep."""

    landed: Url
    place: str  # That address, likewise without the link.
    echoed: bool  # The address that it ended at holds the one that was asked for.
    headlines: tuple[tuple[str, ...], ...]
    words: Counter[str]
    claim: Claim | None
    is_thin: bool
    left_site: bool

    @classmethod
    def of(cls, asked: Url, landed: Url, page: Page) -> Self:
        outline = page.outline
        name = unquote(asked.path.rstrip("/").rpartition("/")[2])
        repeated: tuple[str, ...] = (asked.host, unquote(asked.target), asked.target, unquote(asked.path))
        if not name:  # Of a front page that leads elsewhere, it is the host's first label that may be made up.
            repeated = (asked.host, *[asked.host.partition(".")[0]] * (asked.host != landed.host))
        forms = "|".join(re.escape(form[:500]) for form in repeated)
        echo = re.compile(rf"{forms}|(?<!\w){re.escape(name[:500])}(?!\w)" if len(name) > 3 else forms)

        def plain(text: str) -> tuple[str, ...]:
            # Words with digits are times, counters and request ids.
            return tuple(word for word in split_words(echo.sub(" ", text)) if not any(map(str.isdigit, word)))

        return cls(
            landed,
            echo.sub("", landed.host + unquote(landed.target)),
            bool(name) and name in unquote(f"{landed.target.partition('?')[2]} {landed.fragment or ''}"),
            tuple(map(plain, outline.headlines)),
            Counter(plain(outline.text)[:MAX_COMPARED_WORDS]),
            find_claim(asked, page),
            outline.is_thin,
            not same_site(asked.host, landed.host),
        )

    def shows_the_same_as(self, other: Self) -> bool:
        if not (self.claim and other.claim and self.claim.bare and other.claim.bare):
            return self.headlines == other.headlines and self._overlap(other) >= ALIKE
        # Error pages vary their jokes and their suggestions, or else their headline.
        if self.headlines == other.headlines:
            return self._overlap(other) >= ALIKE_ERROR_PAGES
        return bool(self.words) and self._overlap(other) >= ALIKE

    def ends_with(self, other: Self) -> bool:
        """Both were redirected to one page."""
        here, there = self.landed, other.landed
        if (here.host, here.path) != (there.host, there.path):
            return False
        if is_error_page(here):
            return True
        # /?page=name and /#/name hand the link over to a script or an app, which may well know it.
        if self.echoed and other.echoed:
            return self.left_site and bool(self.words) and self.shows_the_same_as(other)
        return here.target == there.target or self.shows_the_same_as(other)

    def _overlap(self, other: Self) -> float:
        most = max(self.words.total(), other.words.total())
        return (self.words & other.words).total() / most if most else 1.0
