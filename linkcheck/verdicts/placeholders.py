"""Pages that stand where a site should be: parked domains, suspended accounts and web servers' default pages."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.outline import Outline, parts_of
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.paths import is_home, site_of, words_of
from linkcheck.verdicts.phrases import Phrases, Words, load, pattern, phrases

MAX_NOTICE_WORDS = 60
OPENING = 200  # Characters of text.
MAX_MARKED_BYTES = 50_000  # Of a page without headings that is searched for markers.
MAX_DEFAULT_PAGE_WORDS = 700  # Debian's has about 450.


class Placeholder(NamedTuple):
    finding: Finding
    certain: bool  # If not, it may be an article with such a title, and counts only if a made-up link gets it too.


class _Kind(NamedTuple):
    finding: Finding
    says: Phrases
    headlines: Phrases
    whole: list[str]
    markup: list[bytes]
    path: re.Pattern[str] | None


@dataclass
class _Names:
    """The site's own name. Few pages get as far as a rule that asks for it."""

    link: Url
    landed: Url

    @cached_property
    def forms(self) -> Phrases:
        hosts = {self.link.host, site_of(self.link.host)} | ({self.landed.host} if is_home(self.landed) else set())
        return Phrases(host for host in hosts if Words(host).each)


@cache
def _kinds() -> list[_Kind]:
    kinds = []
    for reason in (Reason.PARKED, Reason.SUSPENDED, Reason.DEFAULT_PAGE):
        data = load("placeholders")[reason]
        kinds.append(
            _Kind(
                Finding(reason, data["message"]),
                Phrases(data["says"]),
                Phrases(data["says"] + data["titles"]),
                [Words(text).text for text in data.get("whole", ())],
                [marker.encode() for marker in data.get("markup", ())],
                re.compile(f"(?:{'|'.join(data['paths'])})$") if "paths" in data else None,
            )
        )
    return kinds


def placeholder_cues() -> list[str]:
    data = load("placeholders")
    tables = (data[kind.finding.reason] for kind in _kinds())
    listed = (phrase for table in tables for key in ("says", "titles", "whole") for phrase in table.get(key, ()))
    return [*data["offers"], *data["sales_talk"], *listed]


@cache
def _any_phrase() -> Phrases:
    return Phrases(placeholder_cues())


def find_placeholder_address(link: Url, landed: Url) -> Finding | None:
    """For a link that was redirected, whatever came back from there: marketplaces turn bots away."""
    for kind in _kinds():
        if kind.path and kind.path.search(landed.path):
            return kind.finding
    if link.host != landed.host:
        parked, marketplaces = _kinds()[0].finding, pattern("placeholders", "marketplaces")
        if pattern("placeholders", "parking_hosts").fullmatch(landed.host):
            return parked
        if marketplaces.fullmatch(landed.host) and not marketplaces.fullmatch(link.host):
            # A short link to an offer works; a domain that leads to the offer of itself does not.
            name = site_of(link.host)
            if re.search(rf"[/=](?:www\.)?{re.escape(name)}|[?&]d={re.escape(name.split('.')[0])}\b", landed.target):
                return parked
    return None


def find_placeholder(link: Url, landed: Url, page: Page) -> Placeholder | None:
    hinted = bool(_any_phrase().found_in(page.glance))
    if not hinted and not page.is_sparse and not (page.is_slight and len(page.reply.body) <= MAX_MARKED_BYTES):
        return None
    for kind in _kinds() if not hinted or page.outline.is_thin else ():
        for marker in kind.markup:
            if marker in page.reply.body and page.outline.is_thin and marker.decode() not in page.outline.text:
                return Placeholder(kind.finding, True)
    if not hinted:
        return None
    outline, names = page.outline, _Names(link, landed)
    if _offers_itself(outline, names):
        return Placeholder(_kinds()[0].finding, is_home(landed) or outline.is_thin or not _has_title(outline, names))
    found = next(filter(None, (_of_kind(kind, landed, outline, names) for kind in _kinds())), None)
    return found or _offered_by_name(link, outline, names)


def _offered_by_name(link: Url, outline: Outline, names: _Names) -> Placeholder | None:
    """A thin page that has the domain for a headline, and talks of buying it."""
    if not outline.is_thin or not phrases("placeholders", "sales_talk").found_in(outline.words):
        return None
    if not any(_is_just(names.forms, part, names) for headline in outline.headlines for part in parts_of(headline)):
        return None
    return Placeholder(Finding(Reason.PLACEHOLDER_PAGE, "The page seems to offer the domain for sale."), is_home(link))


def _of_kind(kind: _Kind, url: Url, outline: Outline, names: _Names) -> Placeholder | None:
    text = outline.words
    if outline.is_whole and text.text in kind.whole:
        return Placeholder(kind.finding, True)
    headlines = (*outline.headlines, *outline.subheadings) if outline.is_thin else outline.headlines
    in_headline = any(_is_just(kind.headlines, part, names) for line in headlines for part in parts_of(line))
    in_text = bool(kind.says.found_in(text))
    if not (in_headline or in_text):
        return None
    is_default = kind.finding.reason is Reason.DEFAULT_PAGE
    if is_default and in_text and kind.headlines.found_in(Words(outline.title)):
        in_headline = True  # Distributions add their own names to the title.
    if in_text and any(Words(heading).text in kind.whole for heading in outline.headings):
        in_headline = True
    has_title = _has_title(outline, names)
    if in_text and not has_title and outline.has_at_most(MAX_DEFAULT_PAGE_WORDS):
        # What follows the opening is the registrar's advertising.
        in_headline |= bool(kind.says.found_in(Words(outline.text[:OPENING])))
    if not in_headline and not (in_text and outline.has_at_most(MAX_NOTICE_WORDS) and not has_title):
        # The sentence is plain, but the title may be a real site's.
        return Placeholder(_looks_like(kind), is_home(url)) if in_text and outline.is_thin else None
    if is_home(url):
        is_short = outline.has_at_most(MAX_DEFAULT_PAGE_WORDS if is_default else 2 * MAX_NOTICE_WORDS)
        # A real home page may carry an offer or a notice in one heading.
        return Placeholder(kind.finding, True) if is_short or not has_title else None
    is_topic = bool(kind.headlines.found_in(words_of(url)))
    return Placeholder(kind.finding, outline.is_thin and not has_title and not is_topic)


def _looks_like(kind: _Kind) -> Finding:
    return Finding(
        Reason.PLACEHOLDER_PAGE, f"The page reads as if {kind.finding.message[0].lower()}{kind.finding.message[1:]}"
    )


def _offers_itself(outline: Outline, names: _Names) -> bool:
    offers = phrases("placeholders", "offers")
    lines = [*outline.headlines, *outline.subheadings, outline.text] if outline.is_thin else outline.headlines
    for words in map(Words, lines):
        for offer in offers.found_in(words):
            if any(name + offer[1:] in words.text for name in names.forms.found_in(words)):
                return True
    return False


def _is_just(listed: Phrases, part: str, names: _Names) -> bool:
    words = Words(part)
    return bool(listed.found_in(words)) and not _without_filler(listed.removed_from(words), names)


def _has_title(outline: Outline, names: _Names) -> bool:
    """The title says something of its own, beside the notice and the site's address."""
    rest = Words(outline.title)
    for listed in (_any_phrase(), names.forms):
        rest = listed.removed_from(rest)
    return bool(_without_filler(rest, names))


def _without_filler(words: Words, names: _Names) -> Words:
    return phrases("placeholders", "filler").removed_from(names.forms.removed_from(words))
