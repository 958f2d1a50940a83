from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from twisted.python.failure import Failure

from linkcheck.errors import LinkcheckError
from linkcheck.items import Result
from linkcheck.pipelines import draining_spider, run_of
from linkcheck.signals import results_stored, run_finished
from linkcheck.store.runs import get_run


class SqlitePipeline:
    """Commits results in batches. Until its result is committed, a link is pending."""

    def __init__(self, crawler: Crawler) -> None:
        self._signals = crawler.signals
        self._spider = draining_spider(crawler)
        if self._spider:
            self._spider.journal.listeners.append(self._committed)
            # A pipeline that drops an item keeps it from the feeds; the run still needs its row.
            crawler.signals.connect(self.process_item, signals.item_dropped)
            crawler.signals.connect(self._pipeline_failed, signals.item_error)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        if self._spider and (of := run_of(self._spider, item)):
            of.unstored -= 1
            self._spider.journal.add(item, hurry=not of.unstored)
        return item

    async def close_spider(self) -> None:
        if self._spider:
            await self._spider.journal.flush()

    def _committed(self, results: list[Result]) -> None:
        assert self._spider
        self._signals.send_catch_log(results_stored, results=results)
        for run_id in {result.run for result in results}:
            of = self._spider.window.runs.get(run_id)
            if of and of.unstored <= 0 and (run := get_run(self._spider.store, run_id)) and run.finished_at:
                self._spider.drop_run(run_id)
                self._signals.send_catch_log(run_finished, run=run)

    def _pipeline_failed(self, failure: Failure) -> None:
        assert self._spider
        self._spider.fail(LinkcheckError(f"an item pipeline failed: {failure.getErrorMessage()}"))
