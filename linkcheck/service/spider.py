"""The service's one spider. Since it drains every client's runs, they share each host's allowance."""

import asyncio
import os
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import replace
from time import monotonic
from typing import Any, Self

from scrapy import Request
from scrapy.crawler import Crawler

from linkcheck.download.gate import Interrupted
from linkcheck.errors import LinkcheckError
from linkcheck.items import Result
from linkcheck.reasons import Finding, Reason
from linkcheck.service.config import CLIENT_OPTIONS, ServiceConfig
from linkcheck.service.messages import Answer, Forget, Look, Order, Pulse, Question
from linkcheck.service.pacing import Pacer
from linkcheck.signals import results_stored
from linkcheck.spiders.base import DrainSpider
from linkcheck.store import submissions
from linkcheck.store.runs import Run, get_run

LOOK_EVERY = 1


class ServiceSpider(DrainSpider):
    name = "service"
    keep_open = True

    def __init__(
        self, config: ServiceConfig, orders: asyncio.Queue[Order], tell: Callable[[Pulse | Answer], None]
    ) -> None:
        super().__init__()
        self.config = config
        self.options = config.options
        self._orders = orders
        self._tell = tell
        self._running: dict[int, bool] = {}
        self._pacers: dict[str | None, Pacer] = {}
        self._questions: dict[int, asyncio.Task[None]] = {}
        self._checked: Counter[str] = Counter()

    @classmethod
    def from_crawler(cls, crawler: Crawler, /, *args: Any, **kwargs: Any) -> Self:  # type: ignore[override]
        spider = super().from_crawler(crawler, *args, **kwargs)
        spider.attach(spider.options.db)
        crawler.signals.connect(spider._count, results_stored)
        return spider

    async def start(self) -> AsyncIterator[Any]:
        self._attending = asyncio.ensure_future(self._attend())
        async for result in super().start():
            yield result

    def submit(self, request: Request) -> None:
        run = request.cb_kwargs["lane"].of.run
        if (pacer := self._pacers.get(run.app)) and self._running.get(run.id):
            pacer.add(request)
        else:
            super().submit(request)

    async def _attend(self) -> None:
        next_look = 0.0
        try:
            while True:
                if monotonic() >= next_look:
                    next_look = monotonic() + LOOK_EVERY
                    self._tell(Pulse(os.getpid(), dict(self._checked)))
                    self._look()
                with suppress(TimeoutError):
                    async with asyncio.timeout(next_look - monotonic()):
                        self._obey(await self._orders.get())
        except LinkcheckError as problem:
            self.fail(problem)
        except Exception as error:
            self.logger.exception("the crawl cannot take new work")
            self.fail(LinkcheckError(f"the crawl failed: {error!r}"))

    def _obey(self, order: Order) -> None:
        match order:
            case Look():
                self._look()
            case Question(number):
                self._questions[number] = task = asyncio.ensure_future(self._answer(order))
                task.add_done_callback(lambda _: self._questions.pop(number))
            case Forget(number) if number in self._questions:
                self._questions[number].cancel()

    def _look(self) -> None:
        for app, rate in submissions.batch_rates(self.store).items():
            if app not in self._pacers:
                self._pacers[app] = Pacer(super().submit, _is_cancelled)
            self._pacers[app].set_rate(rate * self.config.parallel_tasks / 60)
        known, self._running = self._running, submissions.running(self.store)
        for run_id in known.keys() - self._running.keys():
            self.drop_run(run_id)
        for run_id in sorted(self._running.keys() - known.keys()):
            if run := get_run(self.store, run_id):
                self._take(run)

    def _take(self, run: Run) -> None:
        run.options = replace(self.options, **{name: getattr(run.options, name) for name in CLIENT_OPTIONS})
        self.add_run(run)

    async def _answer(self, question: Question) -> None:
        try:
            result = await self.inspect(question.link, question.options, trusted=False)
        except Interrupted:
            return  # The crawl is ending, which the supervisor tells those who wait.
        except Exception as error:
            self.logger.exception("a link could not be checked")
            result = Result.of(Finding(Reason.CHECK_FAILED, f"The check itself failed ({type(error).__name__})."))
        result.page = None
        self._count([result])
        self._tell(Answer(question.number, result))

    def _count(self, results: list[Result]) -> None:
        self._checked.update(result.verdict.value for result in results)


class CancelledRuns:
    """A downloader middleware, for the links that were already waiting for their host when their run was cancelled."""

    def process_request(self, request: Request) -> None:
        if _is_cancelled(request):
            raise Interrupted


def _is_cancelled(request: Request) -> bool:
    lane = request.cb_kwargs.get("lane")
    return lane is not None and lane.of.dropped
