"""The spider behind every door: it drains runs from the store and yields one result for each input."""

from __future__ import annotations

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Iterator
from copy import copy
from time import monotonic
from typing import Any

import orjson
from scrapy import Request, Spider, signals
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import Response
from twisted.python.failure import Failure

from linkcheck.download.check import META_KEY, Check
from linkcheck.download.chromium import find_chromium
from linkcheck.download.downloader import follow
from linkcheck.download.gate import Gate, Interrupted
from linkcheck.download.network import Network
from linkcheck.download.response import page_of
from linkcheck.errors import LinkcheckError, StoreError
from linkcheck.items import Result
from linkcheck.net.addresses import AddressRules
from linkcheck.options import Options
from linkcheck.reasons import WORST_FIRST, Finding, Reason
from linkcheck.reports.adapter import register_adapter
from linkcheck.spiders.judge import Judge
from linkcheck.spiders.window import Lane, Window
from linkcheck.store.database import Store, Writer
from linkcheck.store.journal import Journal
from linkcheck.store.queue import Pending, inputs_of
from linkcheck.store.runs import Run
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import FetchError
from linkcheck.verdicts.inputs import read_input
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.status import excluded
from linkcheck.verdicts.text import judge_text

logger = logging.getLogger(__name__)
register_adapter()

WIDEN_EVERY = 0.004
TOLERABLE_LAG = 0.015
URGENT = 1 << 20  # A priority above that of any link in a run.


class DrainSpider(Spider):
    """A subclass calls `attach` in `from_crawler`, then `add_run` once the crawl has started."""

    keep_open = False  # Wait for more runs when there are none.

    store: Store  # For reads, on the event loop.
    writer: Writer
    journal: Journal
    window: Window

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.problems: list[LinkcheckError] = []
        self.attached = False
        self._unfetched: deque[tuple[Lane, Pending, Finding]] = deque()
        self._changed = asyncio.Event()
        self._widening = False
        self._failed_early = False

    def attach(self, db: str) -> None:
        crawler = self.crawler
        self.store, self.writer = Store(db), Writer(db)
        self.journal = Journal(self.writer, self.fail)
        self.window = Window(
            self.store, self._start_link, 4 * crawler.settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        )
        self._judge = Judge(crawler)
        self.attached = True
        crawler.signals.connect(self._make_room, signals.scheduler_empty)

    def detach(self) -> None:
        if self.attached:
            self.attached = False
            self.writer.close()
            self.store.close()

    @property
    def network_is_down(self) -> bool:
        """Our own network, that is. Requests wait for it by themselves, or come out `unsure`."""
        return Network.of(self.crawler).is_down

    def add_run(self, run: Run) -> None:
        if run.options.may_render and not self.keep_open:
            try:
                find_chromium(self.crawler.settings)
            except LinkcheckError as problem:
                self.fail(problem)
        self.window.add(run)
        self._changed.set()

    def drop_run(self, run_id: int) -> None:
        """Start no more of its links, and discard the results of those under way."""
        self.window.drop(run_id)

    def fail(self, problem: LinkcheckError) -> None:
        """Stop the crawl. What has been stored stays, and the rest can be resumed."""
        if str(problem) not in map(str, self.problems):
            self.problems.append(problem)
        if self.crawler.engine.running:
            self.crawler.engine.downloader.close()  # At once, so that no link gets a verdict from the same fault.
            self._stopping = asyncio.ensure_future(self.crawler.engine.close_spider_async(reason="failed", error=True))
        else:
            self._failed_early = True
            self._changed.set()

    async def start(self) -> AsyncIterator[Any]:
        while self.keep_open or self.window.busy:
            if self._failed_early:
                raise CloseSpider("failed", error=True)
            if not self._unfetched:
                self._changed.clear()
                await self._changed.wait()
                continue
            lane, link, finding = self._unfetched.popleft()
            async for result in breathing(self._for_each_input(lane, link, Result.of(finding))):
                yield result

    def submit(self, request: Request) -> None:
        """Where a run's link enters the crawl. A subclass may hold it back for a while."""
        self.crawler.engine.crawl(request)

    async def inspect(
        self, link: str, options: Options, *, trusted: bool, priority: int = URGENT, **fetch_options: Any
    ) -> Result:
        """Check one link that is in no run. Nothing is stored; `result.page` has the page of a link that is `ok`."""
        forms = _forms(link, options)
        if isinstance(forms, Finding):
            return Result.of(forms)
        check = self.new_check(forms, options, AddressRules.of(options, trusted=trusted), priority)
        check.fetch_options = fetch_options or None
        outcome = await follow(self.crawler, check)
        result = await self._judge.judge(check, page_of(outcome) if isinstance(outcome, Response) else outcome)
        apply_text_rules(result, options)
        return result

    def new_check(self, forms: list[Any], options: Options, rules: AddressRules, priority: int) -> Check:
        """A subclass may adjust how its links are fetched."""
        return Check.of(forms, options, rules, priority)

    async def parse(self, response: Response, lane: Lane, link: Pending) -> AsyncIterator[Result]:
        async for result in self._conclude(response.meta[META_KEY], page_of(response), lane, link):
            yield result

    async def failed(self, failure: Failure) -> AsyncIterator[Result]:
        request, error = failure.request, failure.value  # type: ignore[attr-defined]
        if isinstance(error, Interrupted | asyncio.CancelledError):
            return
        if not isinstance(error, FetchError):
            error = FetchError(_unforeseen(error))
        async for result in self._conclude(request.meta[META_KEY], error, **request.cb_kwargs):
            yield result

    def _make_room(self) -> None:
        if not self._widening and self.window.can_widen:
            self._widening = True
            asyncio.get_running_loop().call_later(WIDEN_EVERY, self._widen, monotonic() + WIDEN_EVERY)

    def _widen(self, due: float) -> None:
        """A timer that fires late shows that the CPU is the limit, and more hosts would only make all of them wait."""
        self._widening = False
        if Gate.of(self.crawler).closed:
            return
        if max(monotonic() - due, Gate.of(self.crawler).lag()) > TOLERABLE_LAG:
            self._make_room()
            return
        try:
            self.window.widen()
        except StoreError as error:
            self.fail(error)
        Gate.of(self.crawler).wake()
        if not self.window.busy:
            self._changed.set()

    def _start_link(self, lane: Lane, link: Pending) -> None:
        forms = _forms(link.target.partition("\n")[0], lane.of.run.options)
        if isinstance(forms, Finding):
            self._unfetched.append((lane, link, forms))
            self._changed.set()
        elif not Gate.of(self.crawler).closed:
            check = self.new_check(forms, lane.of.run.options, lane.of.rules, lane.priority)
            self.submit(check.request(self.parse, errback=self.failed, cb_kwargs={"lane": lane, "link": link}))

    async def _conclude(
        self, check: Check, outcome: Page | FetchError, lane: Lane, link: Pending
    ) -> AsyncIterator[Result]:
        try:
            result = await self._judge.judge(check, outcome)
            if "\n" in link.target:
                result = await self._worst_of_all_targets(result, lane, link)
        except Interrupted:
            return
        except Exception as error:
            result = Result.of(_unforeseen(error), url=check.link.shown)
        async for each in breathing(self._for_each_input(lane, link, result)):
            yield each

    async def _worst_of_all_targets(self, first: Result, lane: Lane, link: Pending) -> Result:
        run = lane.of.run
        apply_text_rules(first, run.options)
        results = [first]
        for target in link.target.split("\n")[1:]:
            results.append(await self.inspect(target, run.options, trusted=run.trusted, priority=lane.priority + 1))
        return min(results, key=lambda result: WORST_FIRST.index(result.verdict))

    def _for_each_input(self, lane: Lane, link: Pending, result: Result) -> Iterator[Result]:
        run_id = lane.of.run.id
        try:
            for given in () if lane.of.dropped else inputs_of(self.store, run_id, lane.host, link):
                row = result
                if link.copies > 1:
                    row = copy(result)
                    row.warnings = list(result.warnings)
                row.run, row.id, row.source, row.line, row.input = run_id, *given[:4]
                row.extra = {**(orjson.loads(given.extra) if given.extra else {}), **result.extra}
                yield row
            self.window.link_done(lane)
        except StoreError as error:
            self.fail(error)
        if not lane.of.lanes:
            self._changed.set()


def _forms(link: str, options: Options) -> list[Url] | Finding:
    forms = read_input(link)
    if options.rules and not isinstance(forms, Finding) and options.for_link(forms[0]).excluded:
        return excluded(forms[0])
    return forms


async def breathing(results: Iterator[Result]) -> AsyncIterator[Result]:
    """Lets the event loop attend to its sockets during a long row of results that need no waiting."""
    for number, result in enumerate(results, 1):
        yield result
        if not number % 100:
            await asyncio.sleep(0)


def apply_text_rules(result: Result, options: Options) -> None:
    if result.page and (finding := judge_text(result.page, options.for_link(result.url))):
        result.overrule(finding)
        result.page = result.suggestion = None


def _unforeseen(error: BaseException | None) -> Finding:
    if isinstance(error, IgnoreRequest):
        return Finding(Reason.EXCLUDED, "A middleware chose not to fetch this link.")
    logger.error("a link could not be checked", exc_info=error)
    return Finding(Reason.CHECK_FAILED, f"The check itself failed ({type(error).__name__}).")
