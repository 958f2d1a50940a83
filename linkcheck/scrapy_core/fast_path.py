"""Takes a link from its turn to the item pipelines in one task. This is the only use of Scrapy's private API.

Scrapy's engine does the same through its scheduler, four tasks and a dozen Deferreds, which costs more CPU than the
download. Middlewares, callbacks, pipelines and signals see no difference. On a version of Scrapy that
tests/scrapy_core has not been run against, links take the ordinary way.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextvars import copy_context
from functools import partial
from inspect import isasyncgenfunction
from typing import Any, NamedTuple

import scrapy
from pydispatch.dispatcher import getAllReceivers, liveReceivers
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FeedExporter
from scrapy.http import Response
from scrapy.signalmanager import SignalManager
from scrapy.utils.log import logformatter_adapter
from twisted.python.failure import Failure

from linkcheck.scrapy_core.requests import announce
from linkcheck.scrapy_core.signals import send_if_heard

logger = logging.getLogger("scrapy.core.engine")

KNOWN_VERSIONS = ((2, 20),)


class WayIn(NamedTuple):
    start: Callable[[Request], bool]  # It returns False if a receiver of `request_scheduled` refuses the request.
    # Takes an item that no response brought. Without it, such an item is yielded from the spider's `start`.
    emit: Callable[[Any], Awaitable[None]] | None = None


def way_in(crawler: Crawler, *, has_users_code: bool) -> WayIn:
    if not (crawler.settings.getbool("LINKCHECK_FAST_PATH") and tuple(scrapy.version_info[:2]) in KNOWN_VERSIONS):
        return WayIn(partial(_schedule, crawler))
    path = _FastPath(crawler)
    return WayIn(path.start, None if has_users_code else path.shorten_for_items())


def _schedule(crawler: Crawler, request: Request) -> bool:
    """Scrapy drops a refused request in silence; only the length of its queue shows that."""
    engine = crawler.engine
    before = len(engine.scheduler)  # type: ignore[arg-type]
    engine.crawl(request)
    return len(engine.scheduler) > before  # type: ignore[arg-type]


class _FeedSignals(SignalManager):
    """Calls the feeds, if nothing else listens for items. The signal would cost a task and a turn of the event loop."""

    async def send_catch_log_async(self, signal: object, **arguments: Any) -> list[Any]:
        receivers = list(liveReceivers(getAllReceivers(self.sender, signal)))
        if signal is not signals.item_scraped or not all(map(_is_feed, receivers)):
            return await super().send_catch_log_async(signal, **arguments)
        for feed in receivers:
            try:
                await feed(arguments["item"], arguments["spider"])
            except Exception:
                logger.exception("Error caught on signal handler: %s", feed)
        return []


def _is_feed(receiver: object) -> bool:
    return type(getattr(receiver, "__self__", None)) is FeedExporter


class _FastPath:
    def __init__(self, crawler: Crawler) -> None:
        from scrapy.http.request import _active_crawler

        assert crawler.engine._slot
        self._crawler, self._engine = crawler, crawler.engine
        self._slot, self._scraper = crawler.engine._slot, crawler.engine.scraper
        self._loop = asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[None]] = set()
        self._context = copy_context()
        self._context.run(_active_crawler.set, crawler)  # What lets a component await a Request.
        # Scrapy sums the sizes of live responses, for a limit that only its own downloader applies.
        crawler.engine.downloader.middleware._count_response_size = lambda *_: None  # type: ignore[method-assign]

    def shorten_for_items(self) -> Callable[[Any], Awaitable[None]]:
        """For a crawl with no component of a user's, which could be slow or expect items from the spider's `start`."""
        self._scraper.signals = _FeedSignals(self._crawler)
        return partial(self._scraper.start_itemproc_async, response=None)

    def start(self, request: Request) -> bool:
        if self._engine.paused:
            return _schedule(self._crawler, request)
        if not announce(self._crawler, request):
            return False
        self._slot.add_request(request)
        task = self._loop.create_task(self._run(request), context=self._context.copy())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return True

    async def _run(self, request: Request) -> None:
        try:
            try:
                response = await self._engine.downloader.download(request)  # type: ignore[attr-defined]
            except Exception:
                await self._scraper._scrape(Failure(), request)  # type: ignore[no-untyped-call]
            else:
                await self._received(response, request)
        finally:
            if len(self._slot.inprogress) == 1:
                self._slot.nextcall.schedule()  # For the engine to see that it is idle.
            self._slot.remove_request(request)

    async def _received(self, response: Response, request: Request) -> None:
        engine, scraper = self._engine, self._scraper
        assert engine.spider
        asked = response.request = response.request or request
        if record := engine.logformatter.crawled(asked, response, engine.spider):
            logger.log(*logformatter_adapter(record), extra={"spider": engine.spider})
        send_if_heard(self._crawler, signals.response_received, response=response, request=asked)
        if scraper.spidermw.middlewares or not isasyncgenfunction(asked.callback):
            return await scraper._scrape(response, request)
        try:
            async for output in asked.callback(response, **asked.cb_kwargs):
                await scraper._process_spidermw_output_async(output, response)
        except Exception as error:
            scraper._handle_spider_error(error, request, response)
