"""Sends results to the run's `--callback` address, by way of the outbox."""

from collections import defaultdict
from functools import partial
from typing import Any

from itemadapter import ItemAdapter

from linkcheck.delivery.sender import Sender
from linkcheck.engine.commits import Change
from linkcheck.errors import OutputError
from linkcheck.scrapy_core.crawl import Component, Crawl
from linkcheck.store import outbox
from linkcheck.store.callbacks import announce
from linkcheck.store.database import Store
from linkcheck.store.runs import Run
from linkcheck.urls import mask_password


class CallbackPipeline(Component):
    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        self._rows: defaultdict[Run, list[dict[str, Any]]] = defaultdict(list)
        self._sender = Sender(crawl.store, crawl.writer, options=crawl.options)
        crawl.commits.companions.append(self._take_rows)
        crawl.commits.listeners.append(lambda _: self._sender.wake())

    def open_spider(self) -> None:
        if not self.crawl.problems:
            self._sender.start()

    def process_item(self, item: Any) -> Any:
        if (of := self.crawl.frontier.run_of(item)) and of.run.options.callback:
            item.match_reason_to_verdict()
            self._rows[of.run].append(dict(ItemAdapter(item)))
        return item

    async def close_spider(self) -> None:
        crawl, run = self.crawl, self.crawl.run
        await crawl.commits.flush()
        if run and run.options.callback and not crawl.problems and not crawl.frontier.has_unstored:
            await self._sender.wait_for(run.id, run.options.callback_wait)
        await self._sender.stop()
        count, error = outbox.waiting(crawl.store, run.id) if run else (0, None)
        if run and outbox.has_dropped(crawl.store, run.id):
            crawl.problems.append(OutputError(f"callbacks that waited for {outbox.LIFE_DAYS} days were dropped"))
        if run and count:
            crawl.problems.append(
                OutputError(
                    f"{count:,} of the deliveries to {mask_password(run.options.callback or 'the callback')} did not"
                    f" arrive ({(error or 'no answer yet').rstrip('.')}); they are kept, and --resume sends them"
                )
            )

    def _take_rows(self) -> Change:
        rows, self._rows = self._rows, defaultdict(list)
        return partial(_enqueue, rows)


def _enqueue(rows_by_run: dict[Run, list[dict[str, Any]]], store: Store) -> None:
    for run, rows in rows_by_run.items():
        announce(store, run, rows)
