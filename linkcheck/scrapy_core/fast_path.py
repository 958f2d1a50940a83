"""Takes a link from its turn to the item pipelines in one task. This is the only use of Scrapy's private API.

Scrapy's engine does the same through its scheduler, four tasks and a dozen Deferreds, which costs more CPU than the
download. Middlewares, callbacks, pipelines and signals see no difference. On a version of Scrapy that
tests/scrapy_core has not been run against, links take the ordinary way.
"""

import asyncio
import logging
from collections.abc import Callable
from contextvars import copy_context
from inspect import isasyncgenfunction

import scrapy
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.utils.log import logformatter_adapter
from twisted.python.failure import Failure

from linkcheck.scrapy_core.requests import announce
from linkcheck.scrapy_core.signals import send_if_heard

logger = logging.getLogger("scrapy.core.engine")

KNOWN_VERSIONS = ((2, 20),)


def way_in(crawler: Crawler) -> Callable[[Request], bool]:
    """The function that starts a request. It returns False if a receiver of `request_scheduled` refuses that."""
    if crawler.settings.getbool("LINKCHECK_FAST_PATH") and tuple(scrapy.version_info[:2]) in KNOWN_VERSIONS:
        return _FastPath(crawler).start
    return lambda request: _schedule(crawler, request)


def _schedule(crawler: Crawler, request: Request) -> bool:
    """Scrapy drops a refused request in silence; only the length of its queue shows that."""
    engine = crawler.engine
    before = len(engine.scheduler)  # type: ignore[arg-type]
    engine.crawl(request)
    return len(engine.scheduler) > before  # type: ignore[arg-type]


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
