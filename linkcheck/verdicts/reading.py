"""Puts the rules about pages in order, and says what a reply shows without any further request."""

from typing import NamedTuple

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.logins import find_login
from linkcheck.verdicts.missing import find_claim
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.paths import falls_back, is_home
from linkcheck.verdicts.placeholders import find_placeholder, find_placeholder_address
from linkcheck.verdicts.shells import needs_browser
from linkcheck.verdicts.status import judge_status
from linkcheck.verdicts.walls import find_wall, find_wall_address

_PLACEHOLDER_STATUSES = (402, 403, 503)  # Besides 2xx.
_FALLS_BACK = Finding(Reason.SOFT_404, "The link is redirected to the same page as a made-up link.")


class Doubt(NamedTuple):
    """A hint that the page is not what was asked for. It takes a made-up link that goes the same way to condemn it."""

    confirmed: Finding
    unconfirmed: Finding | None = None  # None leaves the link `ok`.
    fell_back: bool = False  # The link was redirected to a home, section or error page.


def read_page(link: Url, landed: Url, page: Page, *, redirected: bool) -> Finding | Doubt:
    status = page.reply.status
    by_status = judge_status(status)
    if redirected and (found := find_placeholder_address(link, landed) or find_wall_address(link, landed)):
        return found
    if found := find_wall(page):
        return found
    is_good = 200 <= status < 300
    if redirected and (is_good or status in (401, 403)) and (found := find_login(link, landed, page)):
        return found
    if (is_good or status in _PLACEHOLDER_STATUSES) and (placeholder := find_placeholder(link, landed, page)):
        if placeholder.certain:
            return placeholder.finding
        if is_good:
            return Doubt(placeholder.finding)
    if not is_good or landed.scheme == "ftp":
        return by_status
    return _soft_404(link, landed, page, redirected) or by_status


def _soft_404(link: Url, landed: Url, page: Page, redirected: bool) -> Finding | Doubt | None:
    fell_back = redirected and falls_back(link, landed)
    claim = find_claim(link, page)
    # A site that serves its home page, or an app's shell, for every path would confirm any title.
    if claim and not claim.bare and (is_home(landed) or _is_shell(page)):
        claim = None
    if claim is None:
        return Doubt(_FALLS_BACK, fell_back=True) if fell_back else None
    if not fell_back and _is_shell(page):
        return claim.finding
    message = f'The page says "{claim.headline[:100]}", as it does for a made-up link.'
    return Doubt(Finding(Reason.SOFT_404, message, claim.headline), claim.finding if claim.bare else None, fell_back)


def _is_shell(page: Page) -> bool:
    return not page.reply.rendered and not page.outline.text and needs_browser(page)
