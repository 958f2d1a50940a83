"""What a check wants to know of a reply, and the answers. With those the body itself is needed no longer."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from linkcheck.options.text_rules import TextRules
from linkcheck.reasons import Finding, Reason, Verdict
from linkcheck.urls import Url
from linkcheck.verdicts.caveats import anchors_of
from linkcheck.verdicts.doubts import Doubt, Test
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.missing import Likeness
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.paths import last_deep_link
from linkcheck.verdicts.reading import Found, read_page
from linkcheck.verdicts.redirects import Redirect, find_forward, find_redirect
from linkcheck.verdicts.shells import needs_browser
from linkcheck.verdicts.text import judge_text
from linkcheck.verdicts.walls import find_wall

WHOLE_PAGE = ""  # In place of a selector.
# Picks something out of a page that has a good status, given its address. It and its result must be picklable.
Extract = Callable[[Page, Url], Any]


class Question(NamedTuple):
    """The rules that every link gets are always applied. The further fields ask for more."""

    trail: tuple[Url, ...]  # The link, then each address that it was redirected to.
    text_rules: TextRules | None = None
    anchors: bool = False
    needs_browser: bool = False
    likeness: bool = False
    selectors: tuple[str, ...] = ()  # The visible text under each.
    extract: Extract | None = None


class Reading(NamedTuple):
    found: Found  # Without the user's text rules.
    wall: Finding | None = None
    redirect: Redirect | None = None
    is_html: bool = False
    is_text: bool = False
    by_text_rules: Finding | None = None
    anchors: frozenset[str] | None = None  # None where we cannot know them all.
    needs_browser: bool = False
    likeness: Likeness | None = None  # Also there, unasked, with a Doubt.
    texts: dict[str, str] | None = None  # By selector.
    extracted: Any = None


def answer(question: Question, page: Page) -> Reading:
    """Raises TooComplex if the page was given a limit, and needs more work than that."""
    trail, is_good = question.trail, 200 <= page.reply.status < 300
    found, redirect = read_page(trail, page), find_redirect(trail[-1], page)
    if is_good and not redirect and not _is_stand_in(found):
        redirect = find_forward(trail[-1], page)
    return Reading(
        found,
        None if isinstance(found, Finding) and found.reason is Reason.OK else find_wall(page),
        redirect,
        page.is_html,
        page.is_text,
        judge_text(page, question.text_rules) if question.text_rules else None,
        anchors_of(page) if question.anchors and is_good else None,
        question.needs_browser and needs_browser(page),
        _likeness(question, found, page) if is_good or page.reply.status == 404 else None,
        {each: page.text_under(each) for each in question.selectors} if page.is_text and page.reply.complete else None,
        question.extract(page, trail[-1]) if question.extract and is_good else None,
    )


def _is_stand_in(found: Found) -> bool:
    return (
        found.reason is not Reason.OK
        if isinstance(found, Finding)
        else isinstance(found, Doubt) and bool(found.unconfirmed)
    )


def _likeness(question: Question, found: Found, page: Page) -> Likeness | None:
    trail = question.trail
    if question.likeness:
        return Likeness.of(trail[0], trail[-1], page)
    if not isinstance(found, Doubt):
        return None
    asked = {Test.SAME_PAGE: trail[-1], Test.SAME_LANDING: last_deep_link(trail)}.get(found.test, trail[0])
    return Likeness.of(asked, trail[-1], page)


def answer_unread(question: Question, reply: Reply) -> Reading:
    """For a body that could not be read within the limits. What its status and headers say still holds."""
    reading = answer(Question(question.trail), Page(replace(reply, body=b"", complete=False)))
    if isinstance(reading.found, Finding) and reading.found.reason.verdict is not Verdict.OK:
        return reading
    message = "Reading the page, or applying the text rules to it, took more time or memory than is allowed."
    return Reading(Finding(Reason.PAGE_TOO_COMPLEX, message), redirect=reading.redirect)
