import gc
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from linkcheck.processes.spawn import collect_garbage_rarely


class RarerCollection:
    """For as long as the crawl lasts."""

    def __init__(self, crawler: Crawler) -> None:
        self._before = gc.get_threshold()
        collect_garbage_rarely()
        crawler.signals.connect(self._restore, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _restore(self) -> None:
        gc.set_threshold(*self._before)
