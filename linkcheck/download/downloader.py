"""Stands in for Scrapy's downloader, whose slots would queue and pace each request a second time."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from time import monotonic
from typing import Any

from scrapy import Request, signals
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.misc import build_from_crawler
from twisted.internet.defer import Deferred

from linkcheck.download.check import Check, check_of
from linkcheck.download.gate import Gate, HostQueue, Interrupted
from linkcheck.download.handler import CurlHandler
from linkcheck.download.internals import QuickMiddlewares, QuickSignals, handler_for
from linkcheck.download.network import Network
from linkcheck.download.response import page_of
from linkcheck.net.limits import fit_to_open_files
from linkcheck.signals import crawl_stopping
from linkcheck.verdicts.evidence import FetchError
from linkcheck.verdicts.status import excluded


class GatedDownloader:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.active: set[Request] = set()
        self.total_concurrency = fit_to_open_files(crawler.settings.getint("CONCURRENT_REQUESTS") or 2**20)
        self.handlers = DownloadHandlers(crawler)
        self.middleware = build_from_crawler(QuickMiddlewares, crawler)
        QuickSignals(crawler.signals)
        self._gate = Gate.of(crawler)
        self._network = Network.of(crawler)
        self._watch: asyncio.TimerHandle | None = None
        crawler.signals.connect(self._watch_for_stop, signals.engine_started)

    def needs_backout(self) -> bool:
        return self._gate.turns >= self.total_concurrency

    def fetch(self, request: Request) -> Deferred[Response | Request]:
        return deferred_from_coro(self.download(request))

    async def download(self, request: Request) -> Response | Request:
        self.active.add(request)
        try:
            return await self.middleware.download_async(self._transfer, request)
        finally:
            self.active.discard(request)
            self._gate.hand_back(request)

    async def stop(self) -> int:
        """Drop what is under way. Nothing is lost by that: a link without a result stays pending in the store."""
        self.close()
        return len(self.active)

    def close(self) -> None:
        if self._watch:
            self._watch.cancel()
        if not self._gate.closed:
            self._gate.close()
            self.crawler.signals.send_catch_log(crawl_stopping)

    def _watch_for_stop(self) -> None:
        """Scrapy has no signal for the start of a graceful stop, and would wait for every slow host."""
        if self.crawler.engine.state is EngineState.SPIDER_CLOSING:
            self.close()
        else:
            self._watch = asyncio.get_running_loop().call_later(0.2, self._watch_for_stop)

    async def _transfer(self, request: Request) -> Response:
        host, check = await self._turn(request), check_of(request)
        sent_at = began = monotonic()
        if check:
            check.began, check.attempt_began = check.began or began, began
        send, spider = self.crawler.signals.send_catch_log, self.crawler.spider
        send(signals.request_reached_downloader, request=request, spider=spider)
        try:
            response = await self._handler(request, check)(request)
        except FetchError as error:
            if check and not self._gate.closed:
                self._network.failed(check, error)
                is_telling = began > self._network.recovered_at and not self._gate.paused
                if is_telling and host.failed(check.url, error, began, monotonic(), check.options_here.way):
                    self._gate.answer_from_findings(host)
            raise
        else:
            reply = page_of(response).reply
            sent_at = host.pace.arrival(reply) or began
            if reply.requests > 1:
                host.pace.charge(reply.requests - 1, monotonic())
            if check:
                host.answered(check.url, monotonic(), check.options_here.way)
                self._network.answered(check, reply)
                for caveat in reply.warnings:
                    check.warn(caveat)
            if not request.meta.get("autothrottle_dont_adjust_delay"):
                host.pace.adapt(reply)
            send(signals.response_downloaded, response=response, request=request, spider=spider)
            return response
        finally:
            self._gate.finish(host, sent_at)
            send(signals.request_left_downloader, request=request, spider=spider)
            if self._gate.closed:
                raise Interrupted  # What a transfer says when it is cut off is no verdict.

    def _handler(self, request: Request, check: Check | None) -> Callable[[Request], Awaitable[Response]]:
        """Scrapy would parse the address again to learn its scheme."""
        if check and "download_handler" not in request.meta and request.url.startswith(f"{check.url.scheme}:"):
            handler = handler_for(self.handlers, check.url.scheme)
            if isinstance(handler, CurlHandler):
                return handler.download_request
        return self.handlers.download_request_async

    async def _turn(self, request: Request) -> HostQueue:
        gate, check = self._gate, check_of(request)
        if check and check.excluded:
            raise FetchError(excluded(check.url), fetched=False)
        while True:
            host = gate.host_of(request)
            if finding := gate.finding_for(host, request):
                raise FetchError(finding, fetched=False)
            if gate.use_reservation(request, host):
                return host
            if granted := await gate.wait_for_turn(request):
                return granted


async def follow(crawler: Crawler, check: Check, **request: Any) -> Response | FetchError:
    """Run a check to the end of its chain, through the middlewares and within each host's allowance.

    Unlike awaiting a Request, this can be cancelled. `request` has arguments of Request, such as a method.
    """
    downloader: GatedDownloader = crawler.engine.downloader  # type: ignore[assignment]
    outcome: Response | Request = check.request(**request)
    try:
        while isinstance(outcome, Request):
            outcome = await downloader.download(outcome)
    except FetchError as error:
        return error
    return outcome
