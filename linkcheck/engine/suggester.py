"""Looks for something that works in place of a broken link."""

from linkcheck.engine.link_check import Check, Follow, Outcome
from linkcheck.engine.siblings import probe_beside
from linkcheck.net.fetch import SMALL_BYTES
from linkcheck.net.guard import AddressRules
from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url, parse_url
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.suggestions import archived_copy, repairs_of, wayback_query


class Suggester:
    def __init__(self, follow: Follow, wayback_api: str) -> None:
        self._follow = follow
        self._wayback_api = wayback_api

    async def suggest(self, check: Check, outcome: Outcome) -> str | None:
        answered = isinstance(outcome, Reply)
        # A host that gives no answer gives none for another path.
        forms = [form for form in repairs_of(check.link) if answered or form.host != check.link.host]
        if repaired := await self._first_working(check, forms, isinstance(outcome, Reply) and outcome.rendered):
            return repaired
        return await self._archived(check) if check.options.wayback else None

    async def _first_working(self, check: Check, forms: list[Url], rendered: bool) -> str | None:
        for form in forms:
            outcome = await self._follow(probe := probe_beside(check, form, rendered=rendered))
            if isinstance(outcome, Reply):
                found = probe.notes.finding or outcome.read.found
                if isinstance(found, Finding) and found.reason is Reason.OK:
                    return form.shown
        return None

    async def _archived(self, check: Check) -> str | None:
        # The address is the operator's own, whoever sent the link. A probe keeps the link's headers from other origins.
        probe = check.probe(wayback_query(parse_url(self._wayback_api), check.link), retries=1, body_limit=SMALL_BYTES)
        probe.rules, probe.chain.came_from = AddressRules.of(check.options, trusted=True), None
        outcome = await self._follow(probe)
        return archived_copy(outcome.body) if isinstance(outcome, Reply) and outcome.status == 200 else None
