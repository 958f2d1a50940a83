import gc
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler


class RarerCollection:
    """A crawl makes many short-lived objects and few cycles, so Python's default pace of collection only costs CPU."""

    def __init__(self, crawler: Crawler) -> None:
        self._before = gc.get_threshold()
        gc.set_threshold(50_000, 10, 10)
        crawler.signals.connect(self._restore, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _restore(self) -> None:
        gc.set_threshold(*self._before)
