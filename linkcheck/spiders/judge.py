"""Turns the end of a link's chain into a result."""

from typing import Any

from scrapy.crawler import Crawler

from linkcheck.download.check import Check
from linkcheck.items import Result
from linkcheck.reasons import Caveat, Finding, Reason, Verdict
from linkcheck.spiders.siblings import Siblings
from linkcheck.spiders.suggester import Suggester
from linkcheck.urls import Url, parse_url
from linkcheck.verdicts.caveats import file_caveat, lacks_anchor
from linkcheck.verdicts.evidence import FetchError
from linkcheck.verdicts.missing import Likeness
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.places import above_records, falls_back, same_site
from linkcheck.verdicts.reading import Doubt, read_page
from linkcheck.verdicts.status import judge_status
from linkcheck.verdicts.text import with_text_rules


class Judge:
    def __init__(self, crawler: Crawler) -> None:
        self._siblings = Siblings(crawler)
        self._suggester = Suggester(crawler)

    async def judge(self, check: Check, outcome: Page | FetchError) -> Result:
        """The text rules come later, in their pipeline; a result that they could overrule carries its page."""
        may_probe = check.follow_redirects and not check.is_probe
        facts: dict[str, Any] = {"url": check.link.shown, "redirects": check.hops}
        facts |= {"suggestion": check.suggestion, "warnings": check.warnings}
        if isinstance(outcome, FetchError):
            result = Result.of(outcome.finding, final_url=check.url.shown if check.hops else None, **facts)
        else:
            result = _result_of(check, outcome, check.finding or await self._read(check, outcome, may_probe), facts)
        if result.verdict is Verdict.BROKEN and may_probe and not result.suggestion:
            result.suggestion = await self._suggester.suggest(check, outcome)
        return result

    async def _read(self, check: Check, page: Page, may_probe: bool) -> Finding:
        found = read_page(check.link, check.url, page, redirected=bool(check.hops))
        if isinstance(found, Doubt):
            confirmed = await self._confirm(check, page, found) if may_probe else None
            found = confirmed or found.unconfirmed or judge_status(page.reply.status)
        return found if found.reason is Reason.OK else with_text_rules(found, page, check.options)

    async def _confirm(self, check: Check, page: Page, doubt: Doubt) -> Finding | None:
        """Whether a made-up link goes the same way."""
        rendered = page.reply.rendered
        if doubt.fell_back:
            asked = _last_deep_link(check)
            sibling = await self._siblings.of(check, asked, rendered=rendered)
            if sibling and Likeness.of(asked, check.url, page).ends_with(sibling):
                return doubt.confirmed
            if not doubt.unconfirmed:
                return None
        else:
            asked = check.url
        # Beside /questions/17/title any name may get the same page, which proves nothing against an article.
        beside = asked if doubt.unconfirmed and page.outline.is_thin else above_records(asked)
        sibling = await self._siblings.of(check, beside, rendered=rendered)
        return doubt.confirmed if sibling and Likeness.of(asked, check.url, page).shows_the_same_as(sibling) else None


def _last_deep_link(check: Check) -> Url:
    """Where the chain fell back from. A short link, or a move to https, may have come before."""
    for hop in reversed(check.hops[1:]):
        url = parse_url(hop["url"])
        if falls_back(url, check.url):
            return url._replace(userinfo=check.link.userinfo if url.origin == check.link.origin else "")
    return check.link


def _result_of(check: Check, page: Page, finding: Finding, facts: dict[str, Any]) -> Result:
    reply = page.reply
    result = Result.of(
        finding,
        status=reply.status,
        final_url=check.url.shown if check.hops else facts["url"],
        content_type=reply.media_type[:100] or None,
        size=reply.size,
        response_ms=round((check.seconds + reply.seconds) * 1000),
        **facts,
    )
    if check.url.scheme == "ftp" and not reply.head:
        result.status, result.content_type, result.message = None, None, "The FTP server has it."
    if result.reason is Reason.OK:
        result.page = page
        _add_warnings(result, check, page)
    return result


def _add_warnings(result: Result, check: Check, page: Page) -> None:
    if hops := check.hops:
        if hops[0]["kind"] == "permanent":
            check.warn(Caveat.PERMANENT_REDIRECT)
            result.suggestion = next((hop["url"] for hop in hops if hop["kind"] != "permanent"), result.final_url)
        if not same_site(check.link.host, check.url.host):
            check.warn(Caveat.LEAVES_SITE)
    if not 200 <= page.reply.status < 300:
        return  # The user accepts this status, and its body is not the thing itself.
    if caveat := file_caveat(check.link, page):
        check.warn(caveat)
    if check.options.anchors and lacks_anchor(check.url.fragment, page):
        check.warn(Caveat.MISSING_ANCHOR)
