"""Gates and notices in place of a page: consent, region, maintenance, errors. data/notices.toml lists them."""

import re
from functools import cache
from itertools import product
from typing import NamedTuple

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.outline import THIN_WORDS, Outline, parts_of, sentences_of
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.paths import is_home, loses_name, words_of
from linkcheck.verdicts.phrases import Phrases, Stems, Words, load, pattern, phrases
from linkcheck.verdicts.shells import has_empty_mount, loads_app

MAX_OTHER_WORDS = 2  # Beside the phrase, in a headline: the name of the site, for one.
MAX_NOTICE_WORDS = 70  # In a page this short, a sentence counts as much as a headline.
MAX_BARE_WORDS = 15  # A page this short has nothing but its headline.
MAX_GATE_WORDS = 1000  # At a gate's address. Some list all their partners.
MAX_PLACEHOLDER_LINKS = 10
MAX_GAP = 50  # Characters from a subject to its state.

_GATE_MARKUP = re.compile(rb"""type=["']?password|captcha|cf-turnstile""")
_SHOWS_SOMETHING = re.compile(
    rb"<(?:script|img|i?frame|embed|object|video|audio|svg|canvas|form|input|style|link|a)\b|onload|refresh", re.I
)


class Notice(NamedTuple):
    finding: Finding
    certain: bool  # If not, it counts only if a made-up link gets it too.
    yields: bool  # To the page's own word that it is missing.


class _Kind(NamedTuple):
    finding: Finding
    says: Phrases
    subjects: Phrases
    states: Phrases
    titles: Phrases
    cues: Phrases  # A page of this kind has at least one of these.
    address: re.Pattern[str] | None
    max_words: int
    site_wide: bool
    in_banners: bool
    yields: bool

    def is_said_in(self, words: Words) -> bool:
        if self.says.found_in(words):
            return True
        if not (states := self.states.found_in(words)) or not (subjects := self.subjects.found_in(words)):
            return False
        places = product(words.places_of(states), words.places_of(subjects))
        return any(abs(state - subject) <= MAX_GAP for state, subject in places)

    def may_be_in(self, glance: Words) -> bool:
        return bool(self.cues.found_in(glance) and (self.is_said_in(glance) or self.titles.found_in(glance)))

    def is_at(self, url: Url) -> bool:
        return bool(self.address and self.address.search(url.host + url.path))


@cache
def _kinds() -> dict[Reason, _Kind]:
    kinds = {}
    for name, data in load("notices").items():
        if isinstance(data, dict):
            says, subjects, states, titles = (data.get(key, []) for key in ("says", "subjects", "states", "titles"))
            kinds[Reason(name)] = _Kind(
                Finding(Reason(name), data["message"]),
                Phrases(says),
                Phrases(subjects),
                Phrases(states),
                Phrases(titles),
                Phrases(says + states + titles),
                re.compile("|".join(data["addresses"]), re.IGNORECASE) if "addresses" in data else None,
                data.get("max_words", THIN_WORDS),
                data.get("site_wide", False),
                data.get("in_banners", False),
                data.get("yields", False),
            )
    return kinds


def notice_cues() -> list[str]:
    tables = (data for data in load("notices").values() if isinstance(data, dict))
    return [phrase for data in tables for key in ("says", "states", "titles") for phrase in data.get(key, ())]


def hints_at_notice(page: Page) -> bool:
    return any(kind.may_be_in(page.glance) for kind in _kinds().values())


def find_notice(link: Url, landed: Url, page: Page, *, hinted: bool) -> Notice | None:
    """For a good status. Without `hinted`, the glance has no cue, and only the address can tell."""
    if not page.is_html or not (hinted or landed is not link):
        return None
    moved = landed is not link and (link.host != landed.host or is_home(link) or loses_name(link, landed))
    found = []
    for kind in _kinds().values():
        has_cue = hinted and kind.may_be_in(page.glance)
        if landed is not link and kind.is_at(landed) and not kind.is_at(link):
            outline = page.outline
            if outline.is_thin or (outline.length <= MAX_GATE_WORDS and kind.is_said_in(outline.words)):
                return Notice(kind.finding, True, False)
        if has_cue and not kind.is_at(link) and (notice := _of_kind(kind, link, landed, page, moved)):
            found.append(notice)
    return max(found, key=lambda notice: notice.certain, default=None)


def _of_kind(kind: _Kind, link: Url, landed: Url, page: Page, moved: bool) -> Notice | None:
    outline = page.outline
    # An app's shell holds banners and warnings that its script hides or draws over.
    if not outline.has_at_most(kind.max_words) or has_empty_mount(page):
        return None
    headlines = outline.own_headlines
    parts = [(line, Words(part)) for line in headlines for part in parts_of(line)]
    in_headline = next((line for line, part in parts if _is_mostly(kind, part)), None)
    as_title = next((line for line, part in parts if _is_title(kind, part)), None)
    sentences = sentences_of(outline.text) if outline.is_thin else []
    in_text = next(
        (each for each in (*outline.subheadings, *sentences) if sentences and kind.is_said_in(Words(each))), None
    )
    if not (said := in_headline or in_text or as_title):
        return None
    stands_alone = is_home(landed) and "?" not in link.target
    if kind.cues.found_in(words_of(link)) or (kind.site_wide and not is_home(link)):
        certain = False  # The address names the topic, or the page may be one that a site has about such notices.
    elif in_headline or (
        as_title
        and (in_text or (stands_alone and kind.site_wide) or (kind.yields and outline.length <= MAX_BARE_WORDS))
    ):
        certain = outline.is_thin or moved or (stands_alone and bool(in_headline))
    else:
        is_short = bool(in_text) and outline.length <= MAX_NOTICE_WORDS and not kind.in_banners
        is_plain = moved or (stands_alone and kind.site_wide and bool(kind.says.found_in(Words(said))))
        certain = is_short and (is_plain or _has_nothing_else(kind, outline, said))
    if not certain and stands_alone and not moved and (kind.in_banners or not outline.is_thin):
        return None  # A real front page that is served for every path would confirm itself.
    reason, message, _ = kind.finding
    return Notice(Finding(reason, f'{message[:-1]}: "{said[:100]}".', said[:300]), certain, kind.yields)


def _is_mostly(kind: _Kind, part: Words) -> bool:
    if not kind.is_said_in(part) or phrases("missing", "explaining").found_in(part):
        return False
    for listed in (kind.says, kind.states, kind.subjects, phrases("notices", "filler")):
        part = listed.removed_from(part)
    return len(part) <= (MAX_OTHER_WORDS if not kind.yields or kind.site_wide else 0)


def _is_title(kind: _Kind, part: Words) -> bool:
    return bool(kind.titles.found_in(part)) and not phrases("notices", "filler").removed_from(
        kind.titles.removed_from(part)
    )


def _has_nothing_else(kind: _Kind, outline: Outline, sentence: str) -> bool:
    """No headline names a subject of the page's own, or the sentence is most of what it says."""
    if not outline.headlines:
        return True
    words = Words(sentence)
    return outline.length <= 2 * len(words) + 6 and (not kind.yields or _is_mostly(kind, words))


def may_be_notice(link: Url, page: Page) -> bool:
    """The page is thin, and has a word or a form that notices and gates have, though it is none that we know."""
    if not page.is_sparse or page.reply.rendered:
        return False
    is_front_page = is_home(link) and b"<title></title>" not in page.reply.body and b"<title" in page.reply.body.lower()
    vague = _vague("vague_placeholder") if is_front_page else _vague("vague_placeholder", "vague")
    asks = not is_home(link) and bool(_GATE_MARKUP.search(page.reply.body))
    if not (asks or vague.found_in(page.glance)) or loads_app(page) or not page.outline.is_thin:
        return False
    if is_home(link) and page.reply.body.count(b"<a ") > MAX_PLACEHOLDER_LINKS:
        return False
    # The glance took in menus and footers, which have such words on every page.
    return asks or vague.found_in(Words(" ".join([*page.outline.headlines, page.outline.text])))


@cache
def _vague(*keys: str) -> Stems:
    return Stems(each for key in keys for each in load("notices")[key])


def find_refusal(page: Page) -> Finding | None:
    """For an error status: the page says that it is we who are not wanted."""
    status, kinds = page.reply.status, _kinds()
    turned_away = kinds[Reason.TURNED_AWAY]
    if status not in (404, 410):
        turned_away = turned_away._replace(says=_refusal_words())
    for kind in (turned_away, kinds[Reason.REGION_BLOCKED]):
        if kind.is_said_in(page.glance) and page.outline.is_thin:
            lines = list(page.outline.headlines)
            if status not in (404, 410) or not lines:
                lines += sentences_of(page.outline.text)
            if said := next((line for line in lines if kind.is_said_in(Words(line))), None):
                message = f'{kind.finding.message[:-1]}, with status {status}: "{said[:100]}".'
                return Finding(kind.finding.reason, message, said[:300])
    return None


@cache
def _refusal_words() -> Phrases:
    data = load("notices")
    return Phrases(data["refusal_words"] + data[Reason.TURNED_AWAY]["says"])


def find_blank(link: Url, page: Page) -> Finding | None:
    """A web page with nothing on it, and nothing that could draw anything."""
    reply = page.reply
    if not (page.is_slight and reply.status == 200 and reply.complete) or _SHOWS_SOMETHING.search(reply.body):
        return None
    if pattern("paths", "may_be_empty").search(link.path) or page.outline.text or page.outline.headlines:
        return None
    return Finding(Reason.BLANK_PAGE, "The page is blank.")
