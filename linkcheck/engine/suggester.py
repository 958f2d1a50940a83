"""Looks for something that works in place of a broken link."""

from linkcheck.engine.link_check import Check, Follow, Outcome
from linkcheck.engine.remarks import Remarks
from linkcheck.engine.scheduler import Scheduler, Ticket
from linkcheck.engine.siblings import probe_beside
from linkcheck.net.fetch import SMALL_BYTES
from linkcheck.net.guard import AddressRules
from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url, parse_url
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.suggestions import archived_copy, repairs_of, wayback_query

WAYBACK = "the wayback machine"  # In place of a host's name: its look-ups have a pace that its links need not keep.
WAYBACK_TRIES = 2


class Suggester:
    def __init__(self, scheduler: Scheduler, follow: Follow, wayback_api: str, remarks: Remarks) -> None:
        self._scheduler = scheduler
        self._remarks = remarks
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
        query = wayback_query(parse_url(self._wayback_api), check.link)
        for _ in range(WAYBACK_TRIES):
            await self._scheduler.take_turn(ticket := Ticket(WAYBACK, check.priority, None))
            self._scheduler.finish(ticket, None)
            # The address is the operator's own, whoever sent the link. A probe keeps the link's headers from it.
            probe = check.probe(query, body_limit=SMALL_BYTES)
            probe.rules, probe.chain.came_from = AddressRules.of(check.options, trusted=True), None
            outcome = await self._follow(probe)
            if isinstance(outcome, Reply) and outcome.status == 200:
                return archived_copy(outcome.body)
            if isinstance(outcome, FetchError) and not outcome.fetched:
                self._scheduler.host(WAYBACK).pace.cancel_last_start()  # It is known to be down.
                break
        self._remarks.wayback_failed(check)
        return None
