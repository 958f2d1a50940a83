"""The service's one spider. Since it drains every client's runs, they share each host's allowance."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any, ClassVar

from linkcheck.engine.frontier import OpenTarget
from linkcheck.engine.link_check import Check
from linkcheck.engine.priority import Priority, Tier
from linkcheck.engine.scheduler import Interrupted
from linkcheck.engine.single import check_single
from linkcheck.errors import LinkcheckError
from linkcheck.items import Result
from linkcheck.net.guard import AddressRules
from linkcheck.options import Options
from linkcheck.scrapy_core.signals import results_stored
from linkcheck.service.config import ServiceConfig
from linkcheck.service.crawl.batch_rate import BatchRate
from linkcheck.service.run_options import as_of_now
from linkcheck.spiders.base import DrainSpider, unforeseen
from linkcheck.store import submissions
from linkcheck.store.runs import get_run

LOOK_EVERY = 1


class ServiceSpider(DrainSpider):
    name = "service"
    components: ClassVar = {"EXTENSIONS": {"linkcheck.watch.extension.WatchExtension": 0}}
    is_service = expects_runs = True

    def __init__(self) -> None:
        super().__init__()
        self.has_started = asyncio.Event()
        self.store_changed = asyncio.Event()
        self.checked: Counter[str] = Counter()
        self._running: dict[int, bool] = {}  # By run: whether it is a batch.
        self._rates: dict[str | None, BatchRate] = {}

    def read_options(self, arguments: dict[str, Any]) -> Options:
        config: ServiceConfig = arguments["config"]
        self._parallel_tasks = config.parallel_tasks
        return config.options

    async def start(self) -> AsyncIterator[Any]:
        if self.started:
            self.crawler.signals.connect(self._count, results_stored)
            self._following = asyncio.ensure_future(self._follow_store())
            self.has_started.set()
        async for result in super().start():
            yield result

    def submit(self, opened: OpenTarget, check: Check) -> None:
        run = opened.of.run
        if (rate := self._rates.get(run.app)) and self._running.get(run.id):
            rate.add(opened, check)
        else:
            super().submit(opened, check)

    async def check_one(self, link: str, options: Options) -> Result:
        crawl, rules = self.crawl, AddressRules.of(options, trusted=False)
        try:
            result = await check_single(crawl.follow, crawl.judge, link, options, rules, Priority(Tier.SINGLE_LINK))
        except Interrupted:
            raise LinkcheckError("the process that checks links is restarting; try again") from None
        except Exception as error:
            result = Result.of(unforeseen(error))
        result.reply = None
        self._count([result])
        return result

    async def _follow_store(self) -> None:
        try:
            while True:
                self.store_changed.clear()
                self._take_up_changes()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.store_changed.wait(), LOOK_EVERY)
        except LinkcheckError as problem:
            self.crawl.fail(problem)
        except Exception as error:
            self.logger.exception("the crawl cannot take new work")
            self.crawl.fail(LinkcheckError(f"the crawl failed: {error!r}"))

    def _take_up_changes(self) -> None:
        store = self.crawl.store
        for app, rate in submissions.batch_rates(store).items():
            if app not in self._rates:
                self._rates[app] = BatchRate(super().submit)
            self._rates[app].set_rate(rate * self._parallel_tasks / 60)
        known, self._running = self._running, submissions.running(store)
        for run_id in known.keys() - self._running.keys():
            self.crawl.frontier.drop(run_id)
        for run_id in sorted(self._running.keys() - known.keys()):
            if run := get_run(store, run_id):
                run.options = as_of_now(run.options, self.crawl.options)
                self.add_run(run)

    def _count(self, results: list[Result]) -> None:
        self.checked.update(result.verdict.value for result in results)
