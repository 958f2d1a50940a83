"""Stands in for Scrapy's downloader, whose slots would queue and pace each request a second time."""

import asyncio

from scrapy import Request, signals
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.core.engine import EngineState
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response
from scrapy.utils.defer import deferred_from_coro
from scrapy.utils.misc import build_from_crawler
from twisted.internet.defer import Deferred

from linkcheck.engine.priority import Priority, Tier
from linkcheck.engine.scheduler import Interrupted, Ticket
from linkcheck.scrapy_core.crawl import Crawl
from linkcheck.scrapy_core.requests import announce, check_of, host_name_of
from linkcheck.scrapy_core.response import CurlResponse
from linkcheck.scrapy_core.signals import send_if_heard
from linkcheck.verdicts.evidence import Reply

LOOK_FOR_STOP_EVERY = 0.2


class Downloader:
    def __init__(self, crawler: Crawler) -> None:
        self.crawler = crawler
        self.active: set[Request] = set()
        self.middleware = build_from_crawler(DownloaderMiddlewareManager, crawler)
        self._crawl = Crawl.of(crawler)
        crawler.signals.connect(self._watch_for_stop, signals.engine_started)

    def needs_backout(self) -> bool:
        """The engine's scheduler holds requests back, before Scrapy sees them."""
        return False

    def fetch(self, request: Request) -> Deferred[Response]:
        return deferred_from_coro(self.download(request))

    async def download(self, request: Request) -> Response:
        """With every redirect and retry that the middlewares ask for, so that a link can get lost at none of them."""
        check = check_of(request)
        self.active.add(request)
        try:
            outcome = await self.middleware.download_async(self._send, request)
            while isinstance(outcome, Request):
                if not announce(self.crawler, outcome):
                    raise IgnoreRequest
                outcome = await self.middleware.download_async(self._send, outcome)
        except Interrupted:
            if check is None:
                raise IgnoreRequest from None
            raise
        finally:
            self.active.discard(request)
            self._crawl.scheduler.give_back(check)
        self.crawler.stats.inc_value("response_received_count")
        if check and outcome.request and outcome.request.callback != request.callback:
            outcome.request = request  # A middleware's own request has answered for the link.
        return outcome

    async def stop(self) -> int:
        self.close()
        return len(self.active)

    def close(self) -> None:
        self._crawl.stop_fetching()

    def _watch_for_stop(self) -> None:
        """Scrapy has no signal for the start of a graceful stop, and would wait for every slow host."""
        if self.crawler.engine.state is EngineState.SPIDER_CLOSING:
            self.close()
        elif not self._crawl.scheduler.closed:
            asyncio.get_running_loop().call_later(LOOK_FOR_STOP_EVERY, self._watch_for_stop)

    async def _send(self, request: Request) -> Response:
        check, crawler, scheduler = check_of(request), self.crawler, self._crawl.scheduler
        priority = check.priority if check else Priority(Tier.OTHER_REQUEST, lightness=-request.priority)

        async def transfer(slowed_addresses: tuple[str, ...]) -> Reply:
            send_if_heard(crawler, signals.request_reached_downloader, request=request)
            try:
                line_is_full = scheduler.uplink.is_full(scheduler.clock())
                return await self._crawl.handler.download(request, slowed_addresses, line_is_full=line_is_full)
            finally:
                send_if_heard(crawler, signals.request_left_downloader, request=request)

        adapts = not request.meta.get("autothrottle_dont_adjust_delay")
        reply = await self._crawl.dispatcher.send(
            Ticket(host_name_of(request), priority, check), transfer, adapts=adapts
        )
        response = CurlResponse.of(request, reply)
        send_if_heard(crawler, signals.response_downloaded, response=response, request=request)
        return response
