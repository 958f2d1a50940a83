"""The spider behind every door: it drains runs from the store and yields one result for each input."""

from __future__ import annotations

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator
from functools import cached_property, partial
from itertools import count
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import Response
from twisted.python.failure import Failure

from linkcheck.engine.frontier import OpenRun, OpenTarget
from linkcheck.engine.link_check import Check, Outcome, Plan
from linkcheck.engine.phones import user_agent_for, worse_of
from linkcheck.engine.robots import Robots
from linkcheck.engine.rows import rows_of
from linkcheck.engine.scheduler import Interrupted
from linkcheck.engine.single import check_single, forms_of
from linkcheck.errors import StoreError
from linkcheck.items import Link, Result
from linkcheck.reasons import Finding, check_failed
from linkcheck.scrapy_core.fast_path import WayIn, way_in
from linkcheck.scrapy_core.requests import IGNORED, META_KEY, request_for
from linkcheck.spiders.setup import SEE_RESPONSES, SelfContainedSpider
from linkcheck.store.runs import Run
from linkcheck.store.targets import Answer
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import FetchError, Reply

if TYPE_CHECKING:
    from linkcheck.sites.follower import Follower

logger = logging.getLogger(__name__)

ROWS_BETWEEN_PAUSES = 100
SIGNAL_SECONDS = 0.005


class DrainSpider(SelfContainedSpider):
    """A subclass calls `add_run` once the crawl has started."""

    expects_runs = False  # While it is set, the spider waits for more when it has none.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._unfetched: deque[tuple[OpenTarget, Answer]] = deque()
        self._rows_given = count(1)
        self._followers: WeakKeyDictionary[OpenRun, Follower] = WeakKeyDictionary()

    def add_run(self, run: Run) -> None:
        self.crawl.frontier.add(run, self._open)

    def plan_for(self, opened: OpenTarget, forms: list[Url]) -> tuple[Url, Plan]:
        """The form to begin with, and how it is fetched. A subclass may adjust both."""
        anchors = opened.target.has_fragment or opened.of.run.options.finds_links
        user_agent = user_agent_for(opened.target.forms[0], opened.of.run.options, forms[0])
        plan = Plan(
            tuple(forms[1:]),
            user_agent=user_agent,
            anchors=anchors,
            run=opened.of.run.id,
            is_wanted=opened.of.is_wanted,
        )
        follower = self._follower(opened)
        return forms[0], follower.plan(opened, forms[0], plan) if follower else plan

    def submit(self, opened: OpenTarget, check: Check) -> None:
        """Where a link joins the queue for its host. A subclass may hold it back for a while."""
        self.crawl.scheduler.add_link(check, partial(self._request, opened, check))

    def links_on(self, opened: OpenTarget, check: Check, reply: Reply) -> Iterable[Link]:
        """In a run with the option `finds_links`: the links that a working page adds. Each has `found` set."""
        return ()

    async def answer(self, opened: OpenTarget, check: Check, outcome: Outcome) -> Answer:
        """What holds for every occurrence of the target."""
        crawl, options = self.crawl, opened.of.run.options
        answer = await crawl.judge.judge(check, outcome)
        if follower := self._follower(opened):
            return await follower.visit(opened, check, outcome, answer)
        if options.finds_links and answer.result.reply:
            answer = answer._replace(links=list(self.links_on(opened, check, answer.result.reply)))
        for form in opened.target.forms[1:]:
            priority, plan = check.priority.for_follow_up(), Plan(user_agent=user_agent_for(form, options))
            other = await check_single(crawl.follow, crawl.judge, form.address, options, opened.rules, priority, plan)
            answer = worse_of(answer, other, form)
        return answer

    def rows(self, opened: OpenTarget, answer: Answer, check: Check | None) -> Iterator[Result]:
        """`check` is None if nothing was fetched for them."""
        rows = rows_of(self.crawl.store, opened.of.run.id, opened.target, answer)
        follower = self._follower(opened)
        return (follower.judge(row, answer) for row in rows) if follower else rows

    async def start(self) -> AsyncIterator[Any]:
        if (crawl := self.started) is None:
            raise CloseSpider("not_started", error=True)
        while not crawl.has_failed:
            crawl.changed.clear()
            if self._unfetched:
                async for result in self._conclude(*self._unfetched.popleft(), None):
                    if emit := self._way_in.emit:
                        await emit(result)
                    else:
                        yield result
            elif self.expects_runs or crawl.frontier.is_busy:
                await crawl.changed.wait()
            else:
                await self.wait_for_results()
                # The last commit may have added links, and those may be answered already and bring more.
                if not (crawl.frontier.is_busy or crawl.commits.is_busy or crawl.has_failed):
                    return
        raise CloseSpider("failed", error=True)

    async def wait_for_results(self) -> None:
        """If `start` ended before its last item's signals, Scrapy would notice the end only at its next heartbeat."""
        await self.crawl.pipelines.wait_until_empty()
        await asyncio.gather(self.crawl.commits.flush(), asyncio.sleep(SIGNAL_SECONDS))

    async def parse(self, response: Response, opened: OpenTarget) -> AsyncIterator[Result]:
        check = response.meta[META_KEY].best_form or response.meta[META_KEY]
        async for result in self._judged(opened, check, await self.crawl.reply_of(response, check)):
            yield result

    async def failed(self, failure: Failure) -> AsyncIterator[Result]:
        request, error = failure.request, failure.value  # type: ignore[attr-defined]
        if error is None or isinstance(error, Interrupted | asyncio.CancelledError):
            return
        check = request.meta[META_KEY].best_form or request.meta[META_KEY]
        outcome = error if isinstance(error, FetchError) else FetchError(unforeseen(error))
        async for result in self._judged(request.cb_kwargs["opened"], check, outcome):
            yield result

    async def in_measure(self, results: Iterable[Result]) -> AsyncIterator[Result]:
        """For results that need no waiting: leaves the event loop time for its sockets, and the pipelines for them."""
        for result in results:
            yield result
            if not next(self._rows_given) % ROWS_BETWEEN_PAUSES:
                await asyncio.sleep(0)
            await self.crawl.pipelines.wait_for_room()

    @cached_property
    def _way_in(self) -> WayIn:
        return way_in(self.crawler, has_users_code=self.has_users_components("ITEM_PIPELINES", *SEE_RESPONSES))

    @cached_property
    def _robots(self) -> Robots:
        return Robots(self.crawl.scheduler, self.crawl.follow)

    def _follower(self, opened: OpenTarget) -> Follower | None:
        """Only a site's run has one."""
        if not (of := opened.of).run.options.site:
            return None
        if of not in self._followers:
            from linkcheck.sites.follower import Follower

            self._followers[of] = Follower(self.crawl.store, of.run, of.rules, self.crawl.follow, self._robots)
        return self._followers[of]

    def _open(self, opened: OpenTarget) -> None:
        options, follower = opened.of.run.options, self._follower(opened)
        if opened.known.answer:
            self._answer_unfetched(opened, opened.known.answer)
        elif follower and (refusal := follower.refusal(opened)):
            self._answer_unfetched(opened, refusal)
        elif isinstance(forms := forms_of(opened.target.forms[0].address, options), Finding):
            self._answer_unfetched(opened, Answer(Result.of(forms)))
        elif not self.crawl.scheduler.closed:
            link, plan = self.plan_for(opened, forms)
            self.submit(opened, Check(link, options, opened.rules, opened.host.priority, plan))

    def _request(self, opened: OpenTarget, check: Check) -> None:
        if not self.crawler.engine.running:
            self.crawl.stop_fetching()
        elif opened.of.dropped:
            self.crawl.scheduler.give_back(check)
        elif not self._way_in.start(
            request_for(check, callback=self.parse, errback=self.failed, cb_kwargs={"opened": opened})
        ):
            self.crawl.scheduler.give_back(check)
            self._answer_unfetched(opened, Answer(Result.of(IGNORED, url=check.link.shown)))

    def _answer_unfetched(self, opened: OpenTarget, answer: Answer) -> None:
        self._unfetched.append((opened, answer))
        self.crawl.changed.set()

    async def _judged(self, opened: OpenTarget, check: Check, outcome: Outcome) -> AsyncIterator[Result]:
        try:
            answer = await self.answer(opened, check, outcome)
        except Interrupted:
            return
        except Exception as error:
            answer = Answer(Result.of(unforeseen(error), url=check.link.shown))
        async for result in self._conclude(opened, answer, check):
            yield result

    async def _conclude(self, opened: OpenTarget, answer: Answer, check: Check | None) -> AsyncIterator[Result]:
        try:
            if not opened.of.dropped:
                self.crawl.frontier.answered(opened, answer)
                async for result in self.in_measure(self.rows(opened, answer, check)):
                    yield result
            self.crawl.admission.link_done(opened.host)
        except StoreError as error:
            self.crawl.fail(error)


def unforeseen(error: BaseException) -> Finding:
    if isinstance(error, IgnoreRequest):
        return IGNORED
    logger.error("a link could not be checked", exc_info=error)
    return check_failed(error)
