"""Finds the working form of an incomplete address, and a form to suggest for a link whose host cannot be reached."""

import asyncio
from collections.abc import Awaitable, Iterable
from dataclasses import fields, replace
from time import monotonic
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from linkcheck.download.check import Check, unsettled_check_of
from linkcheck.download.downloader import follow
from linkcheck.download.gate import Gate
from linkcheck.download.response import page_of
from linkcheck.reasons import Finding, Reason, Verdict
from linkcheck.urls import DEFAULT_PORTS, Url
from linkcheck.verdicts.evidence import FetchError
from linkcheck.verdicts.inputs import other_forms
from linkcheck.verdicts.status import CERTIFICATE_FAULTS, SILENCE, judge_status
from linkcheck.verdicts.walls import find_wall

HEAD_START = 2.0  # Seconds that a likelier form has to itself, and that it is waited for once another works.
PROBE_TIMEOUT = 5.0
SUGGESTION_LASTS = 600

Outcome = Response | FetchError
_WORTH_A_PROBE = SILENCE | CERTIFICATE_FAULTS | {Reason.NO_SUCH_HOST}


class VariantMiddleware:
    """Sits above the retry and redirect middlewares, so it sees every attempt leave but only the last come back."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._gate = Gate.of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> Awaitable[Response] | None:
        check = unsettled_check_of(request)
        if check is None:
            return None
        if check.other_forms:
            return self._best_form(check)
        if check.last_failure and self._wants_suggestion(check, check.last_failure):
            self._working_origin(check)  # Beside the retries, so that a dead host costs no more time.
        return None

    def process_exception(self, request: Request, exception: Exception) -> Awaitable[None] | None:
        check = unsettled_check_of(request)
        if check and isinstance(exception, FetchError) and self._wants_suggestion(check, exception.finding):
            return self._suggest(check)
        return None

    async def _best_form(self, check: Check) -> Response:
        forms = [
            replace(
                check,
                options=(check.run_options or check.options).for_link(url),
                link=url,
                url=url,
                other_forms=[],
                hops=[],
                warnings=[],
                suggest_variants=False,
                priority=check.priority + 1,
            )
            for url in (check.link, *check.other_forms)
        ]
        tries = [asyncio.ensure_future(follow(self._crawler, forms[0]))]
        try:
            await asyncio.wait(tries, timeout=HEAD_START)
            if not tries[0].done() or _rank(forms[0], tries[0].result()):
                tries += [asyncio.ensure_future(follow(self._crawler, form)) for form in forms[1:]]
            winner = await _first_working(forms, tries)
        finally:
            _abandon(tries)
        for field in fields(Check):
            setattr(check, field.name, getattr(forms[winner], field.name))
        check.settled = True
        outcome = tries[winner].result()
        if isinstance(outcome, FetchError):
            raise outcome
        outcome.request = None  # The engine then ties it to the request that has the callback.
        return outcome

    def _wants_suggestion(self, check: Check, failure: Finding) -> bool:
        if not check.suggest_variants or check.is_probe or check.hops or check.link.scheme == "ftp":
            return False
        origin = self._gate.host(check.link.host).origin(check.link, check.options.way)
        return failure.reason in _WORTH_A_PROBE and not origin.has_answered(monotonic())

    async def _suggest(self, check: Check) -> None:
        if root := await asyncio.shield(self._working_origin(check)):
            check.suggestion = root._replace(target=check.link.target, fragment=check.link.fragment).shown

    def _working_origin(self, check: Check) -> "asyncio.Future[Url | None]":
        origin = self._gate.host(check.link.host).origin(check.link, check.options.way)
        if origin.variant is None or origin.variant[0] < monotonic():
            task = asyncio.ensure_future(self._probe_roots(check))
            task.add_done_callback(_heed)
            origin.variant = (monotonic() + SUGGESTION_LASTS, task)
        return origin.variant[1]  # type: ignore[no-any-return]

    async def _probe_roots(self, check: Check) -> Url | None:
        link = check.link
        root = link.at("/")._replace(userinfo="")
        quick = {"timeout": min(check.options.timeout, PROBE_TIMEOUT)}
        roots = other_forms(root, keep_port=link.port != DEFAULT_PORTS[link.scheme])
        probes = [check.probe(url, fetch_options=quick) for url in roots]
        outcomes = await asyncio.gather(*(follow(self._crawler, probe) for probe in probes))
        for probe, outcome in zip(probes, outcomes, strict=True):
            # A root that is forbidden or missing still shows that the origin is there.
            if _rank(probe, outcome) == 0 or (isinstance(outcome, Response) and outcome.status in (401, 403, 404)):
                return probe.link
        return None


async def _first_working(forms: list[Check], tries: list["asyncio.Task[Outcome]"]) -> int:
    """The best outcome, and of equals the likeliest form."""
    deadline = None
    while True:
        ranked = [(_rank(forms[at], tried.result()), at) for at, tried in enumerate(tries) if tried.done()]
        rank, best = min(ranked, default=(1, 0))
        awaited = [tried for tried in (tries if rank else tries[:best]) if not tried.done()]
        if not rank:
            deadline = deadline or monotonic() + HEAD_START
        if not awaited or (deadline and monotonic() >= deadline):
            return best
        await asyncio.wait(awaited, timeout=deadline and deadline - monotonic(), return_when=asyncio.FIRST_COMPLETED)


def _rank(check: Check, outcome: Outcome) -> int:
    """0 works. Any answer beats none, and doubt beats a failure, since a false `broken` is the worst error."""
    if check.rank:
        return check.rank(check, outcome)
    if isinstance(outcome, Response):
        verdict = (check.finding or find_wall(page_of(outcome)) or judge_status(outcome.status)).reason.verdict
        return {Verdict.OK: 0, Verdict.BROKEN: 2}.get(verdict, 1)
    reason = outcome.finding.reason
    if reason.verdict is not Verdict.BROKEN:
        return 3
    return 4 if reason in CERTIFICATE_FAULTS else 6 if reason is Reason.NO_SUCH_HOST else 5


def _abandon(tasks: Iterable["asyncio.Task[Any]"]) -> None:
    for task in tasks:
        task.cancel()
        task.add_done_callback(_heed)


def _heed(task: "asyncio.Future[Any]") -> None:
    """Keeps asyncio from logging the interruption of a task that nobody waits for any longer."""
    if not task.cancelled():
        task.exception()
