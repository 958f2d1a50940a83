"""Finds the working form of an incomplete address, and a form to suggest for a link whose host cannot be reached."""

import asyncio
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from linkcheck.engine.link_check import Check, Follow, Outcome
from linkcheck.engine.scheduler import Scheduler
from linkcheck.memo import Memo
from linkcheck.net.hsts import is_upgraded, over_https, strict_hosts_of
from linkcheck.reasons import Finding, Reason, Verdict
from linkcheck.urls import DEFAULT_PORTS, Url
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.inputs import other_forms
from linkcheck.verdicts.status import CERTIFICATE_FAULTS, SILENCE, judge_status

HEAD_START = 2.0  # Seconds that a likelier form has to itself, and that it is waited for once another works.
PROBE_TIMEOUT = 5.0
KEPT_SUGGESTIONS = 10_000
SUGGESTION_LASTS = 600

_WORTH_A_PROBE = SILENCE | CERTIFICATE_FAULTS | {Reason.NO_SUCH_HOST}


class _Root(NamedTuple):
    url: Url
    strict_hosts: tuple[str, ...]  # Those that insisted on https when it was fetched.


class Forms:
    def __init__(self, scheduler: Scheduler, follow: Follow) -> None:
        self._scheduler = scheduler
        self._follow = follow
        self._working_roots: Memo[_Root | None] = Memo(KEPT_SUGGESTIONS, lambda _: SUGGESTION_LASTS, scheduler.clock)

    async def best(self, check: Check) -> tuple[Check, Outcome]:
        """The check of the best form, and how it ended."""
        plan, priority = check.plan._replace(other_forms=(), suggests_forms=False), check.priority.for_follow_up()
        urls = (check.link, *check.plan.other_forms)
        forms = [Check(url, check.run_options.for_guess(url), check.rules, priority, plan) for url in urls]
        tries = [asyncio.ensure_future(self._follow(forms[0]))]
        try:
            await asyncio.wait(tries, timeout=HEAD_START)
            if not tries[0].done() or _rank(forms[0], tries[0].result()):
                tries += [asyncio.ensure_future(self._follow(form)) for form in forms[1:]]
            best = await self._first_working(forms, tries)
        finally:
            for tried in tries:
                tried.cancel()
                tried.add_done_callback(lambda task: task.cancelled() or task.exception())  # Or asyncio would log it.
        return forms[best], tries[best].result()

    def wants_suggestion(self, check: Check, failure: Finding) -> bool:
        if not check.plan.suggests_forms or check.is_probe or check.chain.hops or check.link.scheme == "ftp":
            return False
        origin = self._scheduler.host(check.link.host).origin(check)
        return failure.reason in _WORTH_A_PROBE and not origin.has_answered(self._scheduler.clock())

    def look_for_suggestion(self, check: Check) -> None:
        """Beside the link's retries, so that a dead host costs no more time."""
        self._working_roots.prefetch(_key(check), lambda: self._probe_roots(check))

    async def suggest(self, check: Check) -> bool:
        """Returns whether the check has moved on to https instead, as a browser that knows the site would."""
        link, root = check.link, await self._working_roots.get(_key(check), lambda: self._probe_roots(check))
        if root is None:
            return False
        is_same_host = root.url.origin == over_https(link).origin
        if is_same_host and check.follows_redirects and is_upgraded(link, root.strict_hosts):
            check.chain.upgrade()
            check.attempts.last_failure, check.priority = None, check.priority.for_follow_up()
            return True
        check.notes.suggestion = root.url._replace(target=link.target, fragment=link.fragment).shown
        return False

    async def _probe_roots(self, check: Check) -> _Root | None:
        link = check.link
        roots = other_forms(link.at("/")._replace(userinfo=""), keep_port=link.port != DEFAULT_PORTS[link.scheme])
        probes = [check.probe(url, timeout=min(check.options.timeout, PROBE_TIMEOUT)) for url in roots]
        for probe, outcome in zip(probes, await asyncio.gather(*map(self._follow, probes)), strict=True):
            # A root that is forbidden or missing still shows that the origin is there.
            if _rank(probe, outcome) == 0 or (isinstance(outcome, Reply) and outcome.status in (401, 403, 404)):
                strict = strict_hosts_of(probe.url, outcome) if isinstance(outcome, Reply) else ()
                return _Root(probe.link, probe.chain.strict_hosts + strict)
        return None

    async def _first_working(self, forms: list[Check], tries: Sequence["asyncio.Future[Outcome]"]) -> int:
        """The best outcome, and of equals the likeliest form."""
        deadline, clock = None, self._scheduler.clock
        while True:
            ranked = [(_rank(forms[at], tried.result()), at) for at, tried in enumerate(tries) if tried.done()]
            rank, best = min(ranked, default=(1, 0))
            awaited = [tried for tried in (tries if rank else tries[:best]) if not tried.done()]
            if not rank:
                deadline = deadline or clock() + HEAD_START
            if not awaited or (deadline and clock() >= deadline):
                return best
            await asyncio.wait(awaited, timeout=deadline and deadline - clock(), return_when=asyncio.FIRST_COMPLETED)


def _key(check: Check) -> Hashable:
    return check.link.origin, check.rules, check.options.connection_options


def _rank(check: Check, outcome: Outcome) -> int:
    """0 works. Any answer beats none, and doubt beats a failure, since a false `broken` is the worst error."""
    if check.plan.rank:
        return check.plan.rank(check, outcome)
    if isinstance(outcome, Reply):
        verdict = (check.notes.finding or outcome.read.wall or judge_status(outcome.status)).reason.verdict
        return {Verdict.OK: 0, Verdict.BROKEN: 2}.get(verdict, 1)
    reason = outcome.finding.reason
    if reason.verdict is not Verdict.BROKEN:
        return 3
    return 4 if reason in CERTIFICATE_FAULTS else 6 if reason is Reason.NO_SUCH_HOST else 5
