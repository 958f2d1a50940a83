from typing import Self

from scrapy import Request, Spider
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler

from linkcheck.download.gate import Gate
from linkcheck.download.internals import DirectPath, engine_waker


class HostScheduler(BaseScheduler):
    """Releases a request only when its host may be asked. It drops none: duplicates are merged in the store."""

    supports_skip_dupefilter_once = True

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._gate = Gate.of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open(self, spider: Spider) -> None:
        engine = self._crawler.engine
        self._gate.wake = engine_waker(engine)
        DirectPath(engine, engine.downloader.download)  # type: ignore[attr-defined]

    def enqueue_request(self, request: Request) -> bool:
        request.meta.pop("skip_dupefilter_once", None)
        self._gate.enqueue(request)
        return True

    def next_request(self) -> Request | None:
        return self._gate.next()

    def has_pending_requests(self) -> bool:
        return self._gate.waiting > 0

    def __len__(self) -> int:
        return self._gate.waiting
