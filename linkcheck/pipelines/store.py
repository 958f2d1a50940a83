from typing import Any

from scrapy import signals
from twisted.python.failure import Failure

from linkcheck.errors import LinkcheckError
from linkcheck.items import Result
from linkcheck.scrapy_core.crawl import Component, Crawl
from linkcheck.scrapy_core.signals import results_stored, run_finished
from linkcheck.store.runs import get_run


class SqlitePipeline(Component):
    """Commits results in batches. Until its result is committed, a link is pending."""

    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        crawl.commits.listeners.append(self._committed)
        # A pipeline that drops an item keeps it from the feeds; the run still needs its row.
        crawl.crawler.signals.connect(self.process_item, signals.item_dropped)
        crawl.crawler.signals.connect(self._pipeline_failed, signals.item_error)

    def process_item(self, item: Any) -> Any:
        if of := self.crawl.frontier.run_of(item):
            item.match_reason_to_verdict()
            item.reply = None
            self.crawl.frontier.store(of, item)
        return item

    async def close_spider(self) -> None:
        await self.crawl.commits.flush()

    def _committed(self, results: list[Result]) -> None:
        frontier, send = self.crawl.frontier, self.crawl.crawler.signals.send_catch_log
        send(results_stored, results=results)
        for run_id in {result.run for result in results}:
            of = frontier.runs.get(run_id)
            if of and of.unstored <= 0 and (run := get_run(self.crawl.store, run_id)) and run.finished_at:
                frontier.drop(run_id)
                send(run_finished, run=run)

    def _pipeline_failed(self, failure: Failure) -> None:
        self.crawl.fail(LinkcheckError(f"an item pipeline failed: {failure.getErrorMessage()}"))
