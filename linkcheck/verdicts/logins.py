"""Redirects that end at a login page."""

import re

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.outline import parts_of
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.paths import is_home, segments
from linkcheck.verdicts.phrases import Words, pattern, phrases

MAX_OTHER_WORDS = 5  # "Sign in to your Example account"
_PASSWORD_FIELD = re.compile(rb"""<input[^<>]{0,500}type\s*=\s*["']?password""", re.IGNORECASE)


def find_login(link: Url, landed: Url, page: Page) -> Finding | None:
    """For a link that was redirected. One that names a login page has got what it asked for."""
    if _is_login_address(link) or _is_same_page(link, landed) or not _is_login_page(landed, page):
        return None
    return Finding(Reason.LOGIN_REQUIRED, f"The link leads to a login page at {landed.host}.")


def _is_login_page(url: Url, page: Page) -> bool:
    if pattern("paths", "login_service").fullmatch(url.host):
        return True
    listed = phrases("paths", "login_phrases")
    by_address = _is_login_address(url)
    if by_address and pattern("paths", "login_query").search(url.target):
        return True
    if not page.is_html or not (by_address or listed.found_in(page.glance)):
        return False
    outline = page.outline
    parts = (Words(part) for headline in outline.headlines for part in parts_of(headline))
    by_headline = any(listed.found_in(part) and len(listed.removed_from(part)) <= MAX_OTHER_WORDS for part in parts)
    if _PASSWORD_FIELD.search(page.reply.body):
        return by_address or by_headline
    # Many ask for the name first, or draw their form by script.
    return by_address and (not outline.text or (by_headline and outline.is_thin))


def _is_login_address(url: Url) -> bool:
    if pattern("paths", "login").search(url.path):
        return True
    is_login_host = pattern("paths", "login_host").match(url.host) and url.host.count(".") > 1
    return bool(is_login_host and (is_home(url) or pattern("paths", "login_query").search(url.target)))


def _is_same_page(link: Url, landed: Url) -> bool:
    return link.host.removeprefix("www.") == landed.host.removeprefix("www.") and segments(link) == segments(landed)
