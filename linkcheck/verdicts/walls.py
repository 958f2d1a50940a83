"""The pages that bot shields show in place of the one that was asked for."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.outline import THIN_WORDS, parts_of
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.phrases import Phrases, Words, load, pattern, phrases

MAX_WALL_WORDS = 250
MAX_OTHER_WORDS = 4  # Beside the phrase, in a challenge's title: "Please", or the name of the site.
_REFUSALS = (403, 429)
_BLANK_WORDS = 25
_SETS_COOKIE = re.compile(rb"document\s*\.\s*cookie\s*=")
_CAPTCHA = re.compile(rb"""class=["']?(?:g-recaptcha|h-captcha|cf-turnstile)""")
_RELOADS = re.compile(rb"location\s*(?:\.\s*(?:reload|replace|assign)\s*\(|(?:\.href\s*)?=[^=])")


class _Shields(NamedTuple):
    headers: dict[str, tuple[str, str, bool]]  # Name: the shield, the value, and whether it needs a refusal.
    markup: list[tuple[bytes, str, bool]]  # The marker, the shield, and whether real pages may hold it too.
    says: dict[str, Phrases]
    any_phrase: Phrases


@cache
def _shields() -> _Shields:
    data = load("walls")
    headers: dict[str, tuple[str, str, bool]] = {}
    markup, says = [], {}
    for name, shield in data["shields"].items():
        for key in ("headers", "refusal_headers"):
            headers |= {header: (name, value, key != "headers") for header, value in shield.get(key, {}).items()}
        for key in ("markup", "scripts"):
            markup += [(marker.encode(), name, key == "scripts") for marker in shield.get(key, ())]
        says[name] = shield.get("says", [])
    return _Shields(headers, markup, {name: Phrases(listed) for name, listed in says.items()}, Phrases(wall_cues()))


def wall_cues() -> list[str]:
    data = load("walls")
    said = (phrase for shield in data["shields"].values() for phrase in shield.get("says", ()))
    return [*data["challenges"], *data["pauses"], *said]


def find_wall(page: Page) -> Finding | None:
    """Whatever the status. A real page that loads a shield's script or holds a captcha is no wall."""
    reply, shields = page.reply, _shields()
    if found := find_wall_header(reply):
        return found
    if not page.is_html:
        return None
    hinted = bool(shields.any_phrase.found_in(page.glance))
    is_refusal = reply.status not in (200, 404, 410)
    if not (hinted or is_refusal or page.is_slight):
        return None
    if not reply.complete and not is_refusal and page.has_much_text:
        return None  # It was cut because it reads as a real page.
    if _tests_cookies(page) or _is_only_captcha(page):
        return _wall(None)
    is_suspect = hinted or (is_refusal and reply.status < 500) or any(_markers_in(reply.body))
    if not is_suspect or page.outline.length > MAX_WALL_WORDS:
        return None
    if shield := _named_shield(page):
        return _wall(shield)
    return _wall(None) if _reads_as_challenge(page, is_refusal) else None


def find_wall_header(reply: Reply) -> Finding | None:
    headers = _shields().headers
    for header in sorted(headers.keys() & reply.headers.keys()):
        name, value, needs_refusal = headers[header]
        if value in reply.headers[header].lower() and (reply.status in _REFUSALS or not needs_refusal):
            return _wall(name)
    return None


def find_wall_address(link: Url, landed: Url) -> Finding | None:
    """For a link that was redirected."""
    is_wall = pattern("walls", "addresses").match
    return _wall(None) if is_wall(landed.host + landed.path) and not is_wall(link.host + link.path) else None


def _tests_cookies(page: Page) -> bool:
    """The page has little but a script that sets a cookie and loads it again."""
    body = page.reply.body
    if not (page.is_sparse and _SETS_COOKIE.search(body) and _RELOADS.search(body)) or page.reply.rendered:
        return False
    if page.reply.status in (200, 404, 410):
        return page.outline.has_at_most(0) and not page.outline.title and not re.search(rb"<script[^<>]*src", body)
    return page.outline.has_at_most(_BLANK_WORDS)


def _is_only_captcha(page: Page) -> bool:
    if not page.is_sparse or not _CAPTCHA.search(page.reply.body) or re.search(rb"<input|<textarea", page.reply.body):
        return False
    return page.outline.has_at_most(2)


def _markers_in(body: bytes) -> Iterator[tuple[bytes, str, bool]]:
    return (entry for entry in _shields().markup if entry[0] in body)


def _named_shield(page: Page) -> str | None:
    outline = page.outline
    is_blank = not outline.title and outline.has_at_most(0)
    for marker, name, also_on_real_pages in _markers_in(page.reply.body):
        # A marker that can be read on the page is being written about.
        if (is_blank or not also_on_real_pages) and marker.decode() not in outline.text:
            return name
    words = Words(f"{outline.title} {outline.text}")
    for name, says in _shields().says.items():
        if says.found_in(words) and (page.reply.status != 200 or _is_headline(page, says) or not outline.headings):
            return name
    return None


def _reads_as_challenge(page: Page, is_refusal: bool) -> bool:
    outline, challenges = page.outline, phrases("walls", "challenges")
    if not outline.is_thin and not (is_refusal and outline.length < THIN_WORDS):
        return False
    if _is_headline(page, challenges):
        return True
    pauses = _is_headline(page, phrases("walls", "pauses"))
    if (is_refusal or pauses or not outline.headlines) and challenges.found_in(outline.words):
        return True
    return pauses and (is_refusal or (outline.length < _BLANK_WORDS and b"<script" in page.reply.body))


def _is_headline(page: Page, listed: Phrases) -> bool:
    parts = (Words(part) for headline in page.outline.headlines for part in parts_of(headline))
    return any(listed.found_in(part) and len(listed.removed_from(part)) <= MAX_OTHER_WORDS for part in parts)


def _wall(shield: str | None) -> Finding:
    wall = f"The bot shield of {shield}" if shield else "A check for bots"
    return Finding(Reason.BOT_CHALLENGE, f"{wall} stands in front of the page.", shield)
