"""The one object through which our Scrapy components reach the engine, the store and each other."""

from __future__ import annotations

import asyncio
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.settings import BaseSettings

from linkcheck.engine.admission import Admission
from linkcheck.engine.backpressure import Backpressure
from linkcheck.engine.commits import Commits
from linkcheck.engine.dispatcher import Dispatcher
from linkcheck.engine.fetches import question_for
from linkcheck.engine.frontier import Frontier
from linkcheck.engine.judge import Judge
from linkcheck.engine.link_check import Check, Outcome
from linkcheck.engine.network import Network
from linkcheck.engine.pace import Allowance
from linkcheck.engine.priority import Priority, Tier
from linkcheck.engine.remarks import Remarks
from linkcheck.engine.retries import Retries
from linkcheck.engine.scheduler import HostQueue, Scheduler, Ticket
from linkcheck.engine.suggester import WAYBACK, Suggester
from linkcheck.errors import LinkcheckError
from linkcheck.net.limits import fit_to_open_files
from linkcheck.options import Options
from linkcheck.scrapy_core.handler import CurlHandler
from linkcheck.scrapy_core.requests import IGNORED, host_name_of, request_for
from linkcheck.scrapy_core.response import CurlResponse, as_reply
from linkcheck.scrapy_core.signals import crawl_stopping
from linkcheck.store.database import Store, Writer
from linkcheck.store.runs import Run
from linkcheck.verdicts.evidence import FetchError, Reply

MAX_IN_PIPELINES = 500  # Results. With this many in the item pipelines, no new link starts.


class CrawlOwner(Spider):
    """What components may rely on in a spider of ours."""

    started: Crawl | None = None  # None if the crawl could not be set up.

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.problems: list[LinkcheckError] = []  # What went wrong, other than links.

    @property
    def crawl(self) -> Crawl:
        assert self.started
        return self.started


class Crawl:
    def __init__(
        self,
        owner: CrawlOwner,
        store: Store,
        options: Options,
        run: Run | None,
        *,
        is_service: bool,
        keeps_bodies: bool,
    ) -> None:
        self.crawler = owner.crawler
        self.settings = settings = owner.crawler.settings
        self.problems = owner.problems
        self.options = options  # Those that each of its runs starts from.
        self.run = run  # Its only run, if it has just one.
        self.is_service = is_service  # It waits for work, and through outages, for as long as it takes.
        self.changed = asyncio.Event()  # The spider's `start` may have something to do.
        self.has_failed = False

        self.store, self.writer = store, Writer(store.path)  # The first is for reads, on the event loop.
        store.keep_little()
        self.commits = Commits(self.writer, self.fail)
        self.handler = CurlHandler(self.crawler, keeps_bodies=keeps_bodies, options=options)
        slots = {name: allowance_from(settings, slot) for name, slot in settings.getdict("DOWNLOAD_SLOTS").items()}
        slots[WAYBACK] = allowance_from(settings, {"delay": settings.getfloat("LINKCHECK_WAYBACK_DELAY"), "jitter": 0})
        most_requests = fit_to_open_files(settings.getint("CONCURRENT_REQUESTS") or 2**20)
        self.scheduler = scheduler = Scheduler(allowance_from(settings, {}), most_requests, slots)
        patience = None if is_service else settings.getfloat("LINKCHECK_OUTAGE_PATIENCE")
        workers, remarks = self.handler.workers, Remarks()
        scheduler.hang_up = workers.hang_up
        self.commits.companions.append(remarks.take_unsaved)
        self.network = Network(
            scheduler,
            self._knock,
            options,
            remarks,
            patience=patience,
            fail=self.fail,
            on_recovery=workers.forget_names,
        )
        self.dispatcher = Dispatcher(scheduler, self.network)
        self.retries = Retries(scheduler, self.follow)
        self.judge = Judge(self.follow, Suggester(scheduler, self.follow, settings["LINKCHECK_WAYBACK_URL"], remarks))
        self.admission = Admission(scheduler, self.handler.workers.lag, self.fail)
        self.admission.on_drained = self.changed.set
        self.frontier = Frontier(store, self.admission, self.commits, scheduler.allowance.concurrency)
        self.pipelines = Backpressure(scheduler, MAX_IN_PIPELINES)

    @classmethod
    def of(cls, crawler: Crawler) -> Crawl:
        if isinstance(crawler.spider, CrawlOwner) and crawler.spider.started:
            return crawler.spider.started
        raise NotConfigured("it is for linkcheck's own spiders")

    async def follow(self, check: Check, **request: Any) -> Outcome:
        """Takes a check through the middlewares to the end of its chain. `request` has arguments of Request."""
        try:
            response = await self.crawler.engine.downloader.download(request_for(check, **request))  # type: ignore[attr-defined]
        except FetchError as error:
            return error
        except IgnoreRequest:
            return FetchError(IGNORED, fetched=False)
        return await self.reply_of(response, check.best_form or check)

    async def _knock(self, check: Check) -> Outcome:
        try:
            ticket = Ticket(check.url.host, Priority(Tier.WITNESS), None)
            return await self.dispatcher.send(ticket, lambda _: self.handler.fetch_plainly(check))
        except FetchError as error:
            return error

    async def reply_of(self, response: Response, check: Check) -> Reply:
        """With its reading. A response that a user's middleware has made or changed is read anew."""
        reply = as_reply(response)
        if reply.reading is None:
            await self.read(check, reply)
            if isinstance(response, CurlResponse):
                response.reply = reply
        return reply

    async def read(self, check: Check, reply: Reply) -> None:
        reply.reading = await self.handler.workers.reader.read(question_for(check), reply)

    def host_of(self, request: Request) -> HostQueue:
        return self.scheduler.host(host_name_of(request))

    def stop_fetching(self) -> None:
        """Drops what is under way. Nothing is lost by that: a link without a result stays pending in the store."""
        if not self.scheduler.closed:
            self.scheduler.close()
            self.handler.workers.abort()
            self.crawler.signals.send_catch_log(crawl_stopping)

    def fail(self, problem: LinkcheckError) -> None:
        """Stops the crawl. What has been stored stays, and the rest can be resumed."""
        if str(problem) not in map(str, self.problems):
            self.problems.append(problem)
        self.has_failed = True
        self.changed.set()
        if (engine := self.crawler.engine).running:
            self.stop_fetching()  # At once, so that no link gets a verdict from the same fault.
            self._closing = asyncio.ensure_future(engine.close_spider_async(reason="failed", error=True))

    def close(self) -> None:
        self.writer.close()
        self.store.close()


class Component:
    """A middleware, pipeline or extension of ours."""

    def __init__(self, crawl: Crawl) -> None:
        self.crawl = crawl

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(Crawl.of(crawler))


def allowance_from(settings: BaseSettings, slot: dict[str, Any]) -> Allowance:
    """`slot` is the host's entry in DOWNLOAD_SLOTS."""
    throttled = settings.getbool("AUTOTHROTTLE_ENABLED")
    delay = float(slot.get("delay", settings.getfloat("DOWNLOAD_DELAY")))
    start_delay = settings.getfloat("AUTOTHROTTLE_START_DELAY") if throttled and "delay" not in slot else 0
    return Allowance(
        concurrency=max(1, int(slot.get("concurrency", settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")))),
        delay=delay,
        jitter=float(slot.get("jitter", settings.getfloat("DOWNLOAD_DELAY_JITTER"))),
        start_delay=max(delay, start_delay),
        max_delay=settings.getfloat("AUTOTHROTTLE_MAX_DELAY"),
        target_concurrency=(settings.getfloat("AUTOTHROTTLE_TARGET_CONCURRENCY") or None) if throttled else None,
        down_after=settings.getfloat("LINKCHECK_HOST_DOWN_AFTER"),
        stopped_after=settings.getfloat("LINKCHECK_HOST_STOPPED_AFTER"),
        patience=settings.getfloat("LINKCHECK_RATE_LIMIT_PATIENCE"),
        finding_lasts=settings.getfloat("LINKCHECK_FINDING_LASTS"),
    )
