"""Ends a crawl with a summary and an honest exit code. Scrapy exits with 0 after Ctrl-C or a feed that failed."""

import logging
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from linkcheck.errors import OutputError, StoreError
from linkcheck.pipelines import has_unstored
from linkcheck.reports.summary import Summary
from linkcheck.reports.terminal import complain
from linkcheck.spiders.base import DrainSpider

# Where Scrapy logs what goes wrong with a feed, which it reports in no other way.
_FEED_LOGGERS = ("scrapy.extensions.feedexport", "scrapy.utils.signal")


class ClosingReport(logging.Handler):
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(logging.ERROR)
        self._crawler = crawler
        self._feed_failed = False
        if crawler.settings.getdict("FEEDS"):
            for name in _FEED_LOGGERS:
                logging.getLogger(name).addHandler(self)
        crawler.signals.connect(self._report, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def emit(self, record: logging.LogRecord) -> None:
        self._feed_failed = True

    def _report(self) -> None:
        for name in _FEED_LOGGERS:
            logging.getLogger(name).removeHandler(self)
        spider = self._crawler.spider
        if not isinstance(spider, DrainSpider):
            return
        if self._feed_failed:
            spider.problems.append(OutputError("a feed could not be written; the log above says why"))
        incomplete = spider.attached and has_unstored(spider) and not spider.keep_open
        if self._crawler.settings.getbool("LINKCHECK_SUMMARY"):
            incomplete = self._summarise(spider)
        if incomplete or spider.problems:
            self._crawler.stats.set_value("finish_reason_error", True)
        spider.detach()

    def _summarise(self, spider: DrainSpider) -> bool:
        summary = None
        try:
            if run := getattr(spider, "run", None):
                summary = Summary(spider.store, run)
                summary.show(err=True)
                run.release()
        except StoreError as error:
            spider.problems.append(error)
        for problem in spider.problems:
            complain(problem)
        return bool(summary and summary.unchecked)
