"""Checks due watches in the service's crawl, so that they and its lists share each host's allowance."""

import asyncio
import logging
import time
from contextlib import suppress
from functools import partial

from scrapy import signals
from scrapy.exceptions import NotConfigured

from linkcheck.delivery.notices import NoticeSender
from linkcheck.delivery.sender import Sender
from linkcheck.engine.admission import OpenHost
from linkcheck.engine.link_check import Plan
from linkcheck.engine.priority import Priority, Tier
from linkcheck.engine.scheduler import Interrupted
from linkcheck.engine.single import check_single
from linkcheck.errors import LinkcheckError
from linkcheck.items import Result
from linkcheck.scrapy_core.crawl import Component, Crawl
from linkcheck.scrapy_core.signals import crawl_stopping
from linkcheck.store import watches
from linkcheck.store.outbox import Kind
from linkcheck.store.watches import ASKED_FOR, Watch
from linkcheck.watch.applications import load_applications
from linkcheck.watch.backlog import BY_POPULARITY, WatchBacklog
from linkcheck.watch.conditions.outside import Apis
from linkcheck.watch.examine import Examiner, options_for
from linkcheck.watch.outcome import Outcome
from linkcheck.watch.receivers import Guards, notice_receivers
from linkcheck.watch.saving import follow_files, save_outcomes

logger = logging.getLogger(__name__)

LOOK_EVERY = 0.2
SAVE_EVERY = 0.03  # While there are outcomes to store.
QUEUED_PER_STEP = 5000


class WatchExtension(Component):
    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        try:
            self._apps = load_applications(crawl.settings.get("LINKCHECK_APPS"))
        except LinkcheckError as error:
            # The files were sound when the service started. Its lists need not suffer for an edit since then.
            logger.error("no watch is checked until this is mended and the service is restarted: %s", error)
            raise NotConfigured from None
        self._guards = Guards.of(crawl.options)
        self._tasks: set[asyncio.Task[None]] = set()
        self._under_way: dict[int, OpenHost] = {}
        self._leaders: dict[str, int] = {}
        self._outcomes: list[Outcome] = []
        self._has_outcomes = asyncio.Event()
        room = (crawl.settings.getint("CONCURRENT_REQUESTS") or 1000, crawl.scheduler.allowance.concurrency)
        self._asked_for = WatchBacklog(crawl.store, (ASKED_FOR,), *room, self._under_way, self._start_check)
        self._due = WatchBacklog(crawl.store, BY_POPULARITY, *room, self._under_way, self._start_check)
        crawl.crawler.signals.connect(self._start, signals.engine_started)
        crawl.crawler.signals.connect(self._stop, crawl_stopping)

    def _start(self) -> None:
        crawl, self._apis = self.crawl, Apis(self._guards.operator, self.crawl.options)
        self._examiner = Examiner(self._apis)
        addresses = {name: address for app in self._apps.values() for name, address in notice_receivers(app).items()}
        self._senders = (
            Sender(crawl.store, crawl.writer, Kind.WEBHOOK, crawl.options),
            NoticeSender(crawl.store, crawl.writer, addresses),
        )
        self._tasks.add(asyncio.ensure_future(self._watch()))

    def _stop(self) -> None:
        """What is cut off stays in the store's queue."""
        for task in self._tasks:
            task.cancel()

    async def _watch(self) -> None:
        try:
            await self.crawl.writer.write(follow_files, self._apps)
            for sender in self._senders:
                sender.start()
            for backlog in (self._asked_for, self._due):
                self.crawl.admission.add(backlog)
            while True:
                await self._save_outcomes()
                if not await self._queue_due():
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._has_outcomes.wait(), LOOK_EVERY)
                if self._outcomes:
                    await asyncio.sleep(SAVE_EVERY)
        except LinkcheckError as problem:
            self.crawl.fail(problem)
        except Exception as error:
            logger.exception("watches cannot be checked")
            self.crawl.fail(LinkcheckError(f"watching failed: {error!r}"))
        finally:
            await asyncio.gather(self._apis.close(), *(sender.stop() for sender in self._senders))

    async def _save_outcomes(self) -> None:
        self._has_outcomes.clear()
        outcomes, self._outcomes = self._outcomes, []
        if outcomes:
            await self.crawl.writer.write(save_outcomes, outcomes, self._apps, self._guards)
            for outcome in outcomes:
                self.crawl.admission.link_done(self._under_way.pop(outcome.watch.id))
            if any(outcome.alerts for outcome in outcomes):
                for sender in self._senders:
                    sender.wake()

    async def _queue_due(self) -> bool:
        """Returns whether any watch was due."""
        store = self.crawl.store
        if due := watches.any_due(store, now := time.time()):
            await self.crawl.writer.write(watches.queue_due, now, QUEUED_PER_STEP)
        asked_for = watches.next_queue(store, ASKED_FOR, "") is not None
        for backlog, has_more in ((self._asked_for, asked_for), (self._due, due)):
            if has_more or backlog.has_left_some:
                backlog.look_again()
                self.crawl.admission.notice(backlog, backlog.hosts)
        return due

    def _start_check(self, watch: Watch) -> None:
        self._tasks.add(task := asyncio.ensure_future(self._check(watch)))
        task.add_done_callback(self._tasks.discard)

    async def _check(self, watch: Watch) -> None:
        app = self._apps[watch.app]
        try:
            outcome = await self._examiner.examine(watch, app, partial(self._fetch, watch))
        except Interrupted:
            return
        except Exception as error:
            outcome = self._examiner.failed(watch, app, error)
        self._outcomes.append(outcome)
        self._has_outcomes.set()

    async def _fetch(self, watch: Watch, plan: Plan) -> Result:
        # One of an application's checks on a host goes ahead of the lists that wait for it, and the others behind.
        leads = self._leaders.setdefault(watch.host_and_app, watch.id) == watch.id
        tier = Tier.LEADING_WATCH if leads or watch.queued == ASKED_FOR else Tier.WATCH
        crawl, priority = self.crawl, Priority(tier, lightness=0 if leads else -watch.queued)
        options = options_for(watch, crawl.options)
        try:
            return await check_single(
                crawl.follow, crawl.judge, watch.url, options, self._guards.client, priority, plan
            )
        finally:
            if leads:
                del self._leaders[watch.host_and_app]
