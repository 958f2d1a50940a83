"""Tries again after a fault that may pass, and backs off from a host that asks for it or falls silent."""

import asyncio
import time
from collections.abc import Awaitable
from time import monotonic
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from linkcheck.download.check import Check, unsettled_check_of
from linkcheck.download.downloader import follow
from linkcheck.download.gate import Gate, HostQueue
from linkcheck.download.response import page_of
from linkcheck.reasons import Finding, Reason
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.status import PASSING_FAULTS, SILENCE, accepted_status, asks_to_slow_down, may_pass, retry_after
from linkcheck.verdicts.walls import find_wall

RETRY_GAP = 1.0
MAX_FREE_RETRIES = 2
MAX_THROTTLED_SECONDS = 600  # For one link that keeps getting 429 on a host whose other links do not.


class RetryMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._gate = Gate.of(crawler)
        self._stopped_after = crawler.settings.getfloat("LINKCHECK_HOST_STOPPED_AFTER")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Request | Response:
        check = unsettled_check_of(request)
        if check is None:
            return response
        reply, host = page_of(response).reply, self._gate.host_of(request)
        if reply.status >= 300 and not check.is_probe and (accepted := accepted_status(reply.status, check.options)):
            check.finding = accepted
            if asks_to_slow_down(reply):
                host.pace.pause(monotonic() + min(retry_after(reply, time.time()) or 0, host.pace.manners.patience))
            return response
        if reply.status >= 429 and find_wall(page_of(response)):
            return response  # No wait gets us past a challenge.
        if asks_to_slow_down(reply):
            return self._back_off(request, check, host, reply) or response
        host.accepted()
        return (self._retry(request, check) if may_pass(reply) else None) or response

    def process_exception(self, request: Request, exception: Exception) -> Request | Awaitable[Request | None] | None:
        check = unsettled_check_of(request)
        if check is None or not isinstance(exception, FetchError):
            return None
        if not exception.fetched:
            if check.last_failure and check.last_failure.reason is exception.finding.reason:
                exception.finding = check.last_failure  # This link was fetched; only its retries are spared.
            return None
        check.last_failure = exception.finding
        host = self._gate.host_of(request)
        if (
            exception.finding.reason in SILENCE
            and not check.is_probe
            and host.origin(check.url, check.options_here.way).has_answered(monotonic())
            and not (exception.connected and check.retries_left)
        ):
            return self._after_silence(request, check, host, exception)
        return self._retry(request, check) if exception.finding.reason in PASSING_FAULTS else None

    def _retry(self, request: Request, check: Check) -> Request | None:
        if not check.retries_left:
            return None
        check.retries_left -= 1
        return self._again(request, check)

    def _again(self, request: Request, check: Check) -> Request:
        self._crawler.stats.inc_value("retry/count")
        timed_out = check.last_failure is not None and check.last_failure.reason is Reason.TIMEOUT
        check.not_before = (check.attempt_began if timed_out else monotonic()) + RETRY_GAP
        return request.replace(priority=check.priority + 1)

    def _back_off(self, request: Request, check: Check, host: HostQueue, reply: Reply) -> Request | None:
        now = monotonic()
        check.throttled_since = check.throttled_since or now
        check.finding = host.throttled(retry_after(reply, time.time()), check.attempt_began, now)
        if check.finding:
            self._gate.answer_from_findings(host)
        elif now - check.throttled_since > MAX_THROTTLED_SECONDS:
            check.finding = Finding(Reason.RATE_LIMITED, f"{host.name} keeps asking us to wait for this link.")
        else:
            # To the back of the queue: if it is this one link that is refused, the others must get their chance.
            return request.replace(priority=min(request.priority, check.priority) - 1)
        return None

    async def _after_silence(
        self, request: Request, check: Check, host: HostQueue, error: FetchError
    ) -> Request | None:
        """A host that answered before gave this link nothing. Is it the link, or has the host stopped talking to us?"""
        origin = host.origin(check.url, check.options_here.way)
        interrupted = not error.connected
        if (origin.answered_at or 0) < check.attempt_began:
            if origin.recall is None or origin.recall.done():
                origin.recall = asyncio.ensure_future(self._recall(check, host))
            interrupted |= await asyncio.shield(origin.recall)
        if not interrupted:
            return None
        if check.free_retries >= MAX_FREE_RETRIES:
            raise FetchError(_stopped(host), fetched=False)
        check.free_retries += 1
        return self._again(request, check)

    async def _recall(self, check: Check, host: HostQueue) -> bool:
        """Knock at the origin's root, with growing pauses, until it answers. Returns whether it was silent at all."""
        origin, began, pause = host.origin(check.url, check.options_here.way), monotonic(), RETRY_GAP
        host.pace.one_at_a_time = True
        try:
            while True:
                outcome = await follow(self._crawler, check.probe(check.url.at("/"), follow_redirects=False))
                now, was_silent = monotonic(), pause > RETRY_GAP
                if (origin.answered_at or 0) > began:
                    return was_silent
                if isinstance(outcome, FetchError) and not outcome.fetched:
                    return True
                if was_silent and now - began >= self._stopped_after:
                    origin.condemn(_stopped(host), now + host.pace.manners.finding_lasts)
                    self._gate.answer_from_findings(host)
                    return True
                host.pace.pause(now + pause)
                pause *= 2
        finally:
            host.pace.one_at_a_time = False
            self._gate.review(host)


def _stopped(host: HostQueue) -> Finding:
    return Finding(Reason.HOST_STOPPED, f"{host.name} answered at first and then stopped, so it may be blocking us.")
