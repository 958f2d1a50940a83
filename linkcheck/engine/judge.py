"""Turns the end of a link's chain into its answer."""

from typing import Any

from linkcheck.engine.link_check import Check, Follow, Outcome
from linkcheck.engine.siblings import Siblings
from linkcheck.engine.suggester import Suggester
from linkcheck.items import Result
from linkcheck.reasons import Caveat, Finding, Reason, Verdict
from linkcheck.store.targets import Answer
from linkcheck.verdicts.caveats import file_caveat
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.paths import above_records, last_deep_link, same_site
from linkcheck.verdicts.reading import Doubt
from linkcheck.verdicts.status import judge_status
from linkcheck.verdicts.text import with_text_rules


class Judge:
    def __init__(self, follow: Follow, wayback_api: str) -> None:
        self._siblings = Siblings(follow)
        self._suggester = Suggester(follow, wayback_api)

    async def judge(self, check: Check, outcome: Outcome) -> Answer:
        chain, notes = check.chain, check.notes
        may_probe = check.follows_redirects and not check.is_probe
        facts: dict[str, Any] = {"url": check.link.shown, "redirects": chain.hops}
        facts |= {"suggestion": notes.suggestion, "warnings": notes.warnings}
        if isinstance(outcome, FetchError):
            result = Result.of(outcome.finding, final_url=check.url.shown if chain.hops else None, **facts)
        else:
            result = _result_of(check, outcome, notes.finding or await self._read(check, outcome, may_probe), facts)
        if result.verdict is Verdict.BROKEN and may_probe and not result.suggestion:
            result.suggestion = await self._suggester.suggest(check, outcome)
        if not result.reply:
            return Answer(result)
        reading = result.reply.read
        if reading.by_text_rules:  # The link is right, so nothing is suggested in its place.
            result.overrule(reading.by_text_rules)
            result.reply = result.suggestion = None
        return Answer(result, reading.anchors)

    async def _read(self, check: Check, reply: Reply, may_probe: bool) -> Finding:
        found = reply.read.found
        if isinstance(found, Doubt):
            confirmed = await self._confirm(check, reply, found) if may_probe else None
            found = confirmed or found.unconfirmed or judge_status(reply.status)
        return found if found.reason is Reason.OK else with_text_rules(found, reply.read.by_text_rules, reply.status)

    async def _confirm(self, check: Check, reply: Reply, doubt: Doubt) -> Finding | None:
        """Whether a made-up link goes the same way."""
        likeness, asked = reply.read.likeness, check.url
        assert likeness
        if doubt.fell_back:
            asked = last_deep_link(check.chain.trail)
            sibling = await self._siblings.of(check, asked, rendered=reply.rendered)
            if sibling and likeness.ends_with(sibling):
                return doubt.confirmed
            if not doubt.unconfirmed:
                return None
        # Beside /questions/17/title any name may get the same page, which proves nothing against an article.
        beside = asked if doubt.unconfirmed and likeness.is_thin else above_records(asked)
        sibling = await self._siblings.of(check, beside, rendered=reply.rendered)
        return doubt.confirmed if sibling and likeness.shows_the_same_as(sibling) else None


def _result_of(check: Check, reply: Reply, finding: Finding, facts: dict[str, Any]) -> Result:
    result = Result.of(
        finding,
        status=reply.status,
        final_url=check.url.shown if check.chain.hops else facts["url"],
        content_type=reply.media_type[:100] or None,
        size=reply.size,
        response_ms=round((check.chain.seconds + reply.seconds) * 1000),
        **facts,
    )
    if reply.from_ftp_server:
        result.status, result.content_type, result.message = None, None, "The FTP server has it."
    if result.reason is Reason.OK:
        result.reply = reply
        _add_warnings(result, check, reply)
    return result


def _add_warnings(result: Result, check: Check, reply: Reply) -> None:
    if hops := check.chain.hops:
        if hops[0]["kind"] == "permanent":
            check.notes.warn(Caveat.PERMANENT_REDIRECT)
            result.suggestion = next((hop["url"] for hop in hops if hop["kind"] != "permanent"), result.final_url)
        if not same_site(check.link.host, check.url.host):
            check.notes.warn(Caveat.LEAVES_SITE)
    # With another status the user has accepted it, and its body is not the thing itself.
    if 200 <= reply.status < 300 and (caveat := file_caveat(check.link, reply)):
        check.notes.warn(caveat)
