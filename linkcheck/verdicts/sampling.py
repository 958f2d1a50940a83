"""The cheap tests that every page gets. One that passes them needs neither parsing nor reading to its end."""

from functools import cache

from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.missing import claim_cues, is_marked_missing
from linkcheck.verdicts.notices import hints_at_notice, notice_cues
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.phrases import Phrases, load
from linkcheck.verdicts.placeholders import placeholder_cues
from linkcheck.verdicts.walls import wall_cues


def gives_cause_for_doubt(start_of_body: bytes, content_type: str = "text/html") -> bool:
    """For a web page with a good status: it hints at one of the rules, or has too little text so far to tell."""
    page = Page(Reply(200, {"content-type": content_type}, start_of_body, complete=False))
    if not page.has_much_text or has_marker(page):
        return True
    return has_cue(page) and bool(_strong_cues().found_in(page.glance) or hints_at_notice(page))


def has_cue(page: Page) -> bool:
    """The glance has a phrase that some rule starts from."""
    return bool(_cues().found_in(page.glance))


def has_marker(page: Page) -> bool:
    return page.is_html and is_marked_missing(page.reply.body)


def _strong() -> list[str]:
    return [*claim_cues(), *placeholder_cues(), *wall_cues(), *load("paths")["login_phrases"]]


@cache
def _strong_cues() -> Phrases:
    return Phrases(_strong())


@cache
def _cues() -> Phrases:
    return Phrases(_strong() + notice_cues())
