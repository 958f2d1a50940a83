"""Redirects that end at a login page."""

import re
from urllib.parse import unquote

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.doubts import Doubt
from linkcheck.verdicts.outline import parts_of
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.paths import is_home, loses_name, segments
from linkcheck.verdicts.phrases import Words, pattern, phrases

MAX_OTHER_WORDS = 5  # "Sign in to your Example account"
_PASSWORD_FIELD = re.compile(rb"""<input[^<>]{0,500}type\s*=\s*["']?password""", re.IGNORECASE)
_OWN_PASSWORD_FIELD = "input[type=password i]:not(:is(header, nav, aside, footer, dialog, .modal, [hidden]) *)"


def find_login(link: Url, landed: Url, page: Page) -> Finding | None:
    """For a link that was redirected. One that names a login page has got what it asked for."""
    if (
        is_login_address(link)
        or _is_same_page(link, landed)
        or not (_is_login_page(landed, page) or _asks_for_password(link, landed, page))
    ):
        return None
    return _login_at(landed)


def find_login_in_place(link: Url, page: Page) -> Doubt | None:
    """Some sites show their login form at whatever address was asked for."""
    if (
        not page.is_sparse
        or not phrases("paths", "login_phrases").found_in(page.glance)
        or not _PASSWORD_FIELD.search(page.reply.body)
    ):
        return None
    if is_home(link) or is_login_address(link) or pattern("paths", "login_hint").search(link.target):
        return None
    return Doubt(_login_at(link)) if page.outline.is_thin and _has_login_headline(page) else None


def may_be_login(trail: tuple[Url, ...]) -> bool:
    """The chain has come to a page whose password field must be looked for, however far down it is."""
    return len(trail) > 1 and bool(pattern("paths", "login_hint").search(trail[-1].target))


def _login_at(url: Url) -> Finding:
    return Finding(Reason.LOGIN_REQUIRED, f"The link leads to a login page at {url.host}.")


def _asks_for_password(link: Url, landed: Url, page: Page) -> bool:
    """At an address and in a language that we do not list. A login box beside a page's own matter does not count."""
    if not page.is_html or not _PASSWORD_FIELD.search(page.reply.body) or not loses_name(link, landed):
        return False
    hint = pattern("paths", "login_hint")
    if hint.search(link.target):
        return False
    if hint.search(landed.target) or link.path in unquote(landed.target.partition("?")[2]):
        return True
    return page.outline.is_thin and page.new_tree().select_one(_OWN_PASSWORD_FIELD) is not None


def _has_login_headline(page: Page) -> bool:
    listed = phrases("paths", "login_phrases")
    parts = (Words(part) for headline in page.outline.headlines for part in parts_of(headline))
    return any(listed.found_in(part) and len(listed.removed_from(part)) <= MAX_OTHER_WORDS for part in parts)


def _is_login_page(url: Url, page: Page) -> bool:
    if pattern("paths", "login_service").fullmatch(url.host):
        return True
    listed = phrases("paths", "login_phrases")
    by_address = is_login_address(url)
    if by_address and pattern("paths", "login_query").search(url.target):
        return True
    if not page.is_html or not (by_address or listed.found_in(page.glance)):
        return False
    outline, by_headline = page.outline, _has_login_headline(page)
    if _PASSWORD_FIELD.search(page.reply.body):
        return by_address or by_headline
    if by_headline and not outline.is_whole and pattern("paths", "login_hint").search(url.target):
        return True  # The form may lie beyond what was read.
    # Many ask for the name first, or draw their form by script.
    return by_address and (outline.has_at_most(0) or (by_headline and outline.is_thin))


def is_login_address(url: Url) -> bool:
    if pattern("paths", "login").search(url.path):
        return True
    is_login_host = pattern("paths", "login_host").match(url.host) and url.host.count(".") > 1
    return bool(is_login_host and (is_home(url) or pattern("paths", "login_query").search(url.target)))


def _is_same_page(link: Url, landed: Url) -> bool:
    return link.host.removeprefix("www.") == landed.host.removeprefix("www.") and segments(link) == segments(landed)
