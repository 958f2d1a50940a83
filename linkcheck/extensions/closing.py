"""Ends a crawl with a summary and an honest exit code. Scrapy exits with 0 after Ctrl-C or a feed that failed."""

import io
import logging
from contextlib import redirect_stderr
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler

from linkcheck.errors import OutputError, StoreError
from linkcheck.reports.summary import Summary
from linkcheck.reports.terminal import complain, printable
from linkcheck.runs import owe_outputs, settle_outputs
from linkcheck.scrapy_core.crawl import Crawl, CrawlOwner
from linkcheck.store.database import Store
from linkcheck.store.runs import Run

logger = logging.getLogger(__name__)

# Where Scrapy logs an exporter's exception, which it reports in no other way.
_FEED_LOGGERS = ("scrapy.extensions.feedexport", "scrapy.utils.signal")


class ClosingReport(logging.Handler):
    def __init__(self, spider: CrawlOwner) -> None:
        super().__init__(logging.ERROR)
        self._spider = spider
        self._feed_failed = False
        self._owes_feeds = False
        if spider.settings.getdict("FEEDS"):
            # A command that has taken on outputs writes them after the crawl, and so settles them itself.
            if (crawl := spider.started) and crawl.run and not crawl.run.owes_outputs:
                owe_outputs(crawl.store, crawl.run)
                self._owes_feeds = True
            for name in _FEED_LOGGERS:
                logging.getLogger(name).addHandler(self)
        spider.crawler.signals.connect(self._report, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        assert isinstance(crawler.spider, CrawlOwner)
        return cls(crawler.spider)

    def emit(self, record: logging.LogRecord) -> None:
        self._feed_failed = True

    def _report(self) -> None:
        for name in _FEED_LOGGERS:
            logging.getLogger(name).removeHandler(self)
        spider, crawl, stats = self._spider, self._spider.started, self._spider.crawler.stats
        if self._feed_failed or any(name.startswith("feedexport/failed_count") for name in stats.get_stats()):
            spider.problems.append(OutputError("a feed could not be written; the log above says why"))
        if self._owes_feeds and crawl and crawl.run:
            settle_outputs(crawl.store, crawl.run, spider.problems)
        incomplete = bool(crawl and crawl.frontier.has_unstored and not crawl.is_service)
        prints, logs = spider.settings.getbool("LINKCHECK_SUMMARY"), bool(spider.settings["LOG_FILE"])
        if crawl and (prints or logs):
            incomplete |= self._summarise(crawl, prints, logs)
        if crawl and crawl.run and crawl.run.options.notify:
            self._notify(crawl.store, crawl.run)
        for problem in spider.problems:
            if prints:
                complain(problem)
            if logs:
                logger.error("%s", printable(str(problem)))
        if incomplete or spider.problems:
            stats.set_value("finish_reason_error", True)
        if crawl:
            crawl.close()

    def _notify(self, store: Store, run: Run) -> None:
        from linkcheck.delivery.notices import notify_of_failure, notify_of_run

        problems = self._spider.problems
        try:
            problems += notify_of_run(store, run, problems)
        except StoreError as error:
            problems += [error, *notify_of_failure(run.options, error)]

    def _summarise(self, crawl: Crawl, prints: bool, logs: bool) -> bool:
        """Returns whether links are left. A log file is all that scrapyd shows of a job, so that gets it too."""
        if crawl.run is None:
            return False
        try:
            summary = Summary(crawl.store, crawl.run)
        except StoreError as error:
            crawl.problems.append(error)
            return True
        if logs:
            with redirect_stderr(io.StringIO()) as shown:
                summary.show(err=True)
            logger.info("Summary:\n%s", shown.getvalue().rstrip())
        if prints:
            summary.show(err=True)
            crawl.run.release()
        return bool(summary.unchecked)
