"""Sends results to the run's `--callback` address, by way of the outbox."""

from collections import defaultdict
from functools import partial
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from linkcheck.errors import OutputError
from linkcheck.items import Result
from linkcheck.pipelines import draining_spider, has_unstored, run_of
from linkcheck.spiders.window import OpenRun
from linkcheck.store import outbox
from linkcheck.store.callbacks import announce
from linkcheck.store.courier import Courier
from linkcheck.store.database import Store
from linkcheck.store.journal import Change
from linkcheck.urls import mask_password


class CallbackPipeline:
    def __init__(self, crawler: Crawler) -> None:
        self._spider = spider = draining_spider(crawler)
        self._rows: defaultdict[OpenRun, list[dict[str, Any]]] = defaultdict(list)
        if spider:
            self.courier = Courier(spider.store, spider.writer)
            spider.journal.companions.append(self._take_rows)
            spider.journal.listeners.append(self._committed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def open_spider(self) -> None:
        if self._spider and not self._spider.problems:
            self.courier.start()

    def process_item(self, item: Any) -> Any:
        if (of := run_of(self._spider, item)) and of.run.options.callback:
            self._rows[of].append(dict(ItemAdapter(item)))
        return item

    async def close_spider(self) -> None:
        if not self._spider:
            return
        await self._spider.journal.flush()
        run = getattr(self._spider, "run", None)
        if run and run.options.callback and not self._spider.problems and not has_unstored(self._spider):
            await self.courier.wait_for(run.id, run.options.callback_wait)
        await self.courier.stop()
        count, error = outbox.waiting(self._spider.store, run.id) if run else (0, None)
        if run and count:
            self._spider.problems.append(
                OutputError(
                    f"{count:,} of the deliveries to {mask_password(run.options.callback or 'the callback')} did not"
                    f" arrive ({(error or 'no answer yet').rstrip('.')}); they are kept, and --resume sends them"
                )
            )

    def _take_rows(self) -> Change:
        rows, self._rows = self._rows, defaultdict(list)
        return partial(_enqueue, rows)

    def _committed(self, _: list[Result]) -> None:
        self.courier.wake()


def _enqueue(rows_by_run: dict[OpenRun, list[dict[str, Any]]], store: Store) -> None:
    for of, rows in rows_by_run.items():
        announce(store, of.run, rows)
