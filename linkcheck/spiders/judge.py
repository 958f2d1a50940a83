"""Turns the end of a link's chain into a result."""

from typing import Any

from scrapy.crawler import Crawler

from linkcheck.download.check import Check
from linkcheck.items import Result
from linkcheck.reasons import Caveat, Verdict
from linkcheck.verdicts.evidence import FetchError
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.status import judge_status


class Judge:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    async def judge(self, check: Check, outcome: Page | FetchError) -> Result:
        """The text rules come later, in their pipeline; a result that they could overrule carries its page."""
        facts: dict[str, Any] = {"url": check.link.shown, "redirects": check.hops}
        facts |= {"suggestion": check.suggestion, "warnings": check.warnings}
        if isinstance(outcome, FetchError):
            return Result.of(outcome.finding, final_url=check.url.shown if check.hops else None, **facts)
        reply = outcome.reply
        result = Result.of(
            check.finding or judge_status(reply.status),
            status=reply.status,
            final_url=check.url.shown if check.hops else facts["url"],
            content_type=reply.media_type[:100] or None,
            size=reply.size,
            response_ms=round((check.seconds + reply.seconds) * 1000),
            **facts,
        )
        if check.url.scheme == "ftp" and not reply.head:
            result.status, result.content_type, result.message = None, None, "The FTP server has it."
        if result.verdict is Verdict.OK:
            result.page = outcome
            _note_permanent_move(result)
        return result


def _note_permanent_move(result: Result) -> None:
    hops = result.redirects
    if hops and hops[0]["kind"] == "permanent":
        result.warnings.append(Caveat.PERMANENT_REDIRECT)
        result.suggestion = next((hop["url"] for hop in hops if hop["kind"] != "permanent"), result.final_url)
