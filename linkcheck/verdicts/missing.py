"""Soft 404s: pages that answer 200 and are missing all the same."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self
from urllib.parse import unquote

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.outline import parts_of
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.paths import is_error_page, words_of
from linkcheck.verdicts.phrases import Phrases, Words, load, phrases, split_words

MAX_NOTICE_WORDS = 30  # A page with no more text than this has that text for a headline.
MAX_COMPARED_WORDS = 400
ALIKE = 0.6  # The share of their words that two pages must have in common.


class Claim(NamedTuple):
    """A page's own word that it is missing."""

    headline: str
    bare: bool  # It says little else. If not, it may be the title of an article.

    @property
    def finding(self) -> Finding:
        message = f'The page says "{self.headline[:100]}", but the site does not confirm that it is missing.'
        return Finding(Reason.SAYS_NOT_FOUND, message, self.headline)


@cache
def _any_phrase() -> Phrases:
    return Phrases(["404", *(phrase for listed in load("missing")["phrases"].values() for phrase in listed)])


def find_claim(link: Url, page: Page) -> Claim | None:
    if not _any_phrase().found_in(page.glance):
        return None
    outline, listed = page.outline, phrases("missing", "phrases")
    lines = list(outline.headlines)
    if outline.is_thin or all(_is_apology(Words(heading)) for heading in outline.headings):
        lines += outline.subheadings
    if outline.length <= MAX_NOTICE_WORDS and all(_is_apology(Words(heading)) for heading in outline.headings):
        lines += re.split(r"(?<=[.!。])\s", outline.text)[:2]
    # A page whose address spells out the phrase is about it: /wiki/HTTP_404, /questions/7/package-not-found.
    is_topic = bool(_any_phrase().found_in(words_of(link))) and not outline.is_thin
    is_topic |= bool(phrases("missing", "explaining").found_in(Words(" ".join(outline.headings))))
    bare = next((line for line in lines if _is_bare(line)), None)
    if bare:
        return Claim(bare, not is_topic)
    return next((Claim(line, False) for line in lines if listed.found_in(Words(line))), None)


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
            elif phrases("missing", "apologies").removed_from(part).each == ["404"]:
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
    echoed: bool  # The address that it ended at holds the one that was asked for.
    headlines: tuple[tuple[str, ...], ...]
    words: Counter[str]
    claim: Claim | None
    is_thin: bool

    @classmethod
    def of(cls, asked: Url, landed: Url, page: Page) -> Self:
        outline = page.outline
        name = unquote(asked.path.rstrip("/").rpartition("/")[2])
        forms = "|".join(re.escape(form[:500]) for form in (unquote(asked.target), asked.target, unquote(asked.path)))
        echo = re.compile(rf"{forms}|(?<!\w){re.escape(name[:500])}(?!\w)" if len(name) > 3 else forms)

        def plain(text: str) -> tuple[str, ...]:
            # Words with digits are times, counters and request ids.
            return tuple(word for word in split_words(echo.sub(" ", text)) if not any(map(str.isdigit, word)))

        return cls(
            landed,
            bool(name) and name in unquote(f"{landed.target.partition('?')[2]} {landed.fragment or ''}"),
            tuple(map(plain, outline.headlines)),
            Counter(plain(outline.text)[:MAX_COMPARED_WORDS]),
            find_claim(asked, page),
            outline.is_thin,
        )

    def shows_the_same_as(self, other: Self) -> bool:
        if self.claim and other.claim and self.claim.bare and other.claim.bare:
            # Error pages vary their jokes and their suggestions; an article is far longer than the site's error page.
            short, long = sorted((self.words.total(), other.words.total()))
            return self.headlines == other.headlines or long <= 2 * short + MAX_NOTICE_WORDS
        return self.headlines == other.headlines and self._overlap(other) >= ALIKE

    def ends_with(self, other: Self) -> bool:
        """Both were redirected to one page."""
        here, there = self.landed, other.landed
        if (here.host, here.path) != (there.host, there.path):
            return False
        if is_error_page(here):
            return True
        # /?page=name and /#/name hand the link over to a script or an app, which may well know it.
        if self.echoed and other.echoed:
            return False
        return here.target == there.target or self.shows_the_same_as(other)

    def _overlap(self, other: Self) -> float:
        most = max(self.words.total(), other.words.total())
        return (self.words & other.words).total() / most if most else 1.0
