"""Does an archive's compressing and writing away from the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from scrapy import signals

from linkcheck.engine.backpressure import Backpressure
from linkcheck.engine.scheduler import Interrupted
from linkcheck.errors import LinkcheckError
from linkcheck.scrapy_core.crawl import Crawl

MAX_BACKLOG = 128  # With this many bodies waiting to be written, no link starts until half of them are.


class ArchiveWriter:
    def __init__(self, crawl: Crawl, threads: int) -> None:
        self._crawl = crawl
        self._threads = ThreadPoolExecutor(threads, "archive")
        self._backpressure = Backpressure(crawl.scheduler, MAX_BACKLOG)
        self._failed = False
        self._jobs: set[Future[None]] = set()  # Those that the threads have not finished.
        crawl.crawler.signals.connect(self.close, signals.engine_stopped)

    async def write(self, writing: Callable[[], None], *, is_brief: bool = False) -> None:
        """A failure stops the crawl. It raises Interrupted, so the link gets no result and stays pending.

        Brief work is done on the spot, if no thread is writing.
        """
        try:
            if is_brief and not self._jobs:
                return self._unless_stopped(writing)
            with self._backpressure:
                self._jobs.add(job := self._threads.submit(self._unless_stopped, writing))
                job.add_done_callback(self._jobs.discard)
                await asyncio.wrap_future(job)
        except LinkcheckError as problem:
            self.fail(problem)
            raise Interrupted from None

    def fail(self, problem: LinkcheckError) -> None:
        if not self._failed:  # Those under way would only repeat it.
            self._failed = True
            self._crawl.fail(problem)

    def close(self) -> None:
        self._threads.shutdown()

    def _unless_stopped(self, writing: Callable[[], None]) -> None:
        if self._failed or self._crawl.scheduler.closed:
            raise Interrupted
        writing()
