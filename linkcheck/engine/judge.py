"""Turns the end of a link's chain into its answer."""

from typing import Any

from linkcheck.engine.link_check import Check, Follow, Outcome
from linkcheck.engine.siblings import Siblings, probe_beside
from linkcheck.engine.suggester import Suggester
from linkcheck.items import Result
from linkcheck.reasons import Caveat, Finding, Reason, Verdict
from linkcheck.store.targets import Answer
from linkcheck.verdicts.caveats import file_caveat
from linkcheck.verdicts.doubts import Doubt, Test
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.paths import above_records, falls_back, last_deep_link, same_site
from linkcheck.verdicts.sites import Referral
from linkcheck.verdicts.status import judge_status
from linkcheck.verdicts.text import with_text_rules


class Judge:
    def __init__(self, follow: Follow, suggester: Suggester) -> None:
        self._follow = follow
        self._siblings = Siblings(follow)
        self._suggester = suggester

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
            is_confirmed = await self._confirms(check, reply, found) if may_probe else reply.status >= 400
            found = found.confirmed if is_confirmed else found.unconfirmed or judge_status(reply.status)
        elif isinstance(found, Referral):
            found = (await self._ask_elsewhere(check, found) if may_probe else None) or judge_status(reply.status)
        return found if found.reason is Reason.OK else with_text_rules(found, reply.read.by_text_rules, reply.status)

    async def _ask_elsewhere(self, check: Check, referral: Referral) -> Finding | None:
        outcome = await self._follow(probe_beside(check, referral.url))
        if isinstance(outcome, FetchError) or outcome.status not in referral.answers:
            return referral.otherwise
        is_plain = outcome.read.found == judge_status(outcome.status)  # Not a shield's page, nor an error document.
        return referral.answers[outcome.status] if is_plain else referral.otherwise

    async def _confirms(self, check: Check, reply: Reply, doubt: Doubt) -> bool:
        """Whether a made-up link goes the same way."""
        likeness, asked, rendered = reply.read.likeness, check.url, reply.rendered
        assert likeness
        if doubt.test is Test.MADE_UP_HOST:
            sibling = await self._siblings.of_host(check, rendered=rendered)
            return bool(
                sibling and sibling.place == likeness.place and likeness.words and likeness.shows_the_same_as(sibling)
            )
        if doubt.test is Test.SAME_SITE:
            sibling = await self._siblings.of(check, check.link, rendered=rendered)
            return bool(sibling and sibling.landed.host == check.url.host)
        if doubt.test is Test.SAME_LANDING:
            asked = last_deep_link(check.chain.trail)
            # In /go/17/any-title it is the number that decides where the link leads.
            beside = asked if falls_back(asked, check.url) else above_records(asked)
            sibling = await self._siblings.of(check, beside, rendered=rendered)
            if sibling and likeness.ends_with(sibling):
                return True
            if not doubt.unconfirmed and (doubt.confirmed.reason is Reason.SOFT_404 or not likeness.words):
                return False
        # Beside /questions/17/title any name may get the same page, which proves nothing against an article.
        beside = asked if doubt.unconfirmed and likeness.is_thin else above_records(asked)
        sibling = await self._siblings.of(check, beside, rendered=rendered, status=reply.status)
        if sibling and not check.chain.hops and sibling.landed.wire == check.url.wire:
            return reply.status >= 400  # Made-up links are sent to this very page, so the link got what it names.
        if reply.status >= 400 and (sibling is None or sibling.headlines == likeness.headlines):
            return True  # The status stands unless the site shows an error page that is plainly another.
        return bool(sibling and likeness.shows_the_same_as(sibling))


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
