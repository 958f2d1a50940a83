"""Does an archive's compressing and writing away from the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from scrapy import signals
from scrapy.crawler import Crawler

from linkcheck.download.gate import Gate, Interrupted
from linkcheck.errors import LinkcheckError
from linkcheck.spiders.base import DrainSpider

MAX_BACKLOG = 128  # With this many bodies waiting to be written, no request starts until half of them are.


class Scribe:
    def __init__(self, crawler: Crawler, threads: int) -> None:
        self._crawler = crawler
        self._threads = ThreadPoolExecutor(threads, "archive")
        self._backlog = 0
        self._holding_back = self._failed = False
        crawler.signals.connect(self.close, signals.engine_stopped)

    async def write(self, writing: Callable[[], None]) -> None:
        """A failure stops the crawl. It raises Interrupted, so the link gets no result and stays pending."""
        self._count(+1)
        try:
            await asyncio.wrap_future(self._threads.submit(self._unless_stopped, Gate.of(self._crawler), writing))
        except LinkcheckError as problem:
            self.fail(problem)
            raise Interrupted from None
        finally:
            self._count(-1)

    def fail(self, problem: LinkcheckError) -> None:
        assert isinstance(self._crawler.spider, DrainSpider)
        if not self._failed:  # Those under way would only repeat it.
            self._failed = True
            self._crawler.spider.fail(problem)

    def close(self) -> None:
        self._threads.shutdown()

    def _unless_stopped(self, gate: Gate, writing: Callable[[], None]) -> None:
        if self._failed or gate.closed:
            raise Interrupted
        writing()

    def _count(self, change: int) -> None:
        self._backlog += change
        if self._backlog >= MAX_BACKLOG:
            self._holding_back = True
            self._crawler.engine.pause()
        elif self._holding_back and self._backlog <= MAX_BACKLOG // 2:
            self._holding_back = False
            self._crawler.engine.unpause()
            Gate.of(self._crawler).wake()
