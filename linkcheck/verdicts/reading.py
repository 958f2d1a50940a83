"""Puts the rules about pages in order, and says what a reply shows without any further request."""

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.doubts import Doubt, Test
from linkcheck.verdicts.landings import find_catch_all, find_takeover
from linkcheck.verdicts.logins import find_login, find_login_in_place, is_login_address
from linkcheck.verdicts.map_services import find_service_error
from linkcheck.verdicts.missing import Claim, find_claim
from linkcheck.verdicts.notices import find_blank, find_notice, find_refusal, may_be_notice
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.paths import is_home
from linkcheck.verdicts.placeholders import find_placeholder, find_placeholder_address
from linkcheck.verdicts.sampling import has_cue, has_marker
from linkcheck.verdicts.shells import is_app_behind_404, needs_browser
from linkcheck.verdicts.sites import Referral, find_referral
from linkcheck.verdicts.status import judge_status
from linkcheck.verdicts.walls import find_wall, find_wall_address, find_wall_header

Found = Finding | Doubt | Referral

_PLACEHOLDER_STATUSES = (402, 403, 503)  # Besides 2xx.
_MAY_MISLEAD = (Reason.NOT_FOUND, Reason.CLIENT_ERROR, Reason.SERVER_ERROR)
_SAME_NOTICE = Finding(Reason.CATCH_ALL, "The link gets the same thin page as a made-up link: a notice or a gate.")
_APP_BEHIND_404 = Finding(Reason.PAGE_DESPITE_404, "The server answered 404 with an app, which may draw the page.")
_PAGE_BEHIND_404 = Finding(
    Reason.PAGE_DESPITE_404, "The server answered 404 with a full page that is not its error page."
)


def read_page(trail: tuple[Url, ...], page: Page) -> Found:
    """`trail` is the link, then each address that it was redirected to."""
    link, landed, status, redirected = trail[0], trail[-1], page.reply.status, len(trail) > 1
    by_status, is_good = judge_status(status), 200 <= status < 300
    if is_good and (referral := find_referral(trail)):
        return referral
    if is_good and not redirected and page.is_wordy and not has_cue(page) and not has_marker(page):
        return find_wall_header(page.reply) or by_status  # Nearly every healthy page ends here.
    if redirected and (found := find_placeholder_address(link, landed) or find_wall_address(link, landed)):
        return found
    if found := find_wall(page):
        return found
    if redirected and (is_good or status in (401, 403)) and (found := find_login(link, landed, page)):
        return found
    if (is_good or status in _PLACEHOLDER_STATUSES) and (placeholder := find_placeholder(link, landed, page)):
        if placeholder.certain:
            return placeholder.finding
        if is_good:
            return Doubt(placeholder.finding)
    if landed.scheme == "ftp":
        return by_status
    if (is_good or status in (400, 500)) and (error := find_service_error(landed, page.reply)):
        return error
    if is_good:
        return _despite_good_status(link, landed, page) or by_status
    return (_despite_error(link, page) if by_status.reason in _MAY_MISLEAD else None) or by_status


def _despite_good_status(link: Url, landed: Url, page: Page) -> Finding | Doubt | None:
    redirected = landed is not link
    notice = find_notice(link, landed, page, hinted=has_cue(page))
    if notice and notice.certain and not notice.yields:
        return notice.finding
    if redirected and (takeover := find_takeover(link, landed, page)):
        return takeover
    catch_all = find_catch_all(link, landed, page) if redirected else None
    test = Test.SAME_LANDING if catch_all and catch_all.test is Test.SAME_LANDING else Test.SAME_PAGE
    claim = find_claim(link, page)
    outranks_notice = claim and (claim.bare or not notice or (notice.yields and not notice.certain))
    if claim and outranks_notice and (doubt := _doubt_of(claim, landed, page, test)):
        return doubt
    if notice:
        return notice.finding if notice.certain else Doubt(notice.finding, test=test)
    if found := catch_all or find_login_in_place(link, page) or find_blank(link, page):
        return found
    return Doubt(_SAME_NOTICE) if may_be_notice(landed, page) and not is_login_address(link) else None


def _doubt_of(claim: Claim, landed: Url, page: Page, test: Test) -> Finding | Doubt | None:
    # A site that serves its home page, or an app's shell, for every path would confirm whatever that says.
    if (is_home(landed) and "?" not in landed.target) or _is_shell(page):
        if not claim.bare:
            return None
        if test is Test.SAME_PAGE:
            return claim.finding
    message = f'The page says "{claim.headline[:100]}", as it does for a made-up link.'
    if claim.in_passing:
        return None if test is Test.SAME_LANDING else Doubt(Finding(Reason.SAYS_NOT_FOUND, message, claim.headline))
    return Doubt(Finding(Reason.SOFT_404, message, claim.headline), claim.finding if claim.bare else None, test)


def _despite_error(link: Url, page: Page) -> Finding | Doubt | None:
    if refusal := find_refusal(page):
        return refusal
    if page.reply.status != 404 or not page.is_html:
        return None
    is_app = is_app_behind_404(page)
    if not (is_app or page.is_wordy) or find_claim(link, page):
        return None
    if is_app:
        return _APP_BEHIND_404
    if page.outline.headings and not page.outline.is_thin:
        return Doubt(judge_status(404), _PAGE_BEHIND_404)
    return None


def _is_shell(page: Page) -> bool:
    return not page.reply.rendered and not page.outline.text and needs_browser(page)
