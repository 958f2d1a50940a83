"""Checks due watches in the service's crawl, so that they and its lists share each host's allowance."""

import asyncio
import logging
import time
from contextlib import suppress
from functools import partial
from typing import Any, Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured

from linkcheck.download.gate import Interrupted
from linkcheck.errors import LinkcheckError
from linkcheck.items import Result
from linkcheck.net.addresses import AddressRules
from linkcheck.options import Options
from linkcheck.reasons import Finding, Reason
from linkcheck.signals import crawl_stopping
from linkcheck.spiders.base import URGENT, DrainSpider
from linkcheck.store import watches
from linkcheck.store.courier import Courier
from linkcheck.store.outbox import Kind
from linkcheck.store.watches import Watch
from linkcheck.verdicts.page import MAX_TEXT_BYTES
from linkcheck.verdicts.status import SILENCE
from linkcheck.watch.alerts import NoticeCourier
from linkcheck.watch.applications import Applications, load_applications
from linkcheck.watch.conditions.outside import Apis
from linkcheck.watch.examine import Examiner, Outcome
from linkcheck.watch.places import Places
from linkcheck.watch.records import follow_files, notice_receivers, save_outcomes

logger = logging.getLogger(__name__)

IDLE_STEP = 0.2
BUSY_STEP = 0.03
TOLERABLE_LAG = 0.015
STARTS_PER_STEP = 64
STARTS_WHEN_LAGGING = 8
QUEUED_PER_STEP = 5000
BEHIND_LISTS = -(1 << 80)  # A priority below that of any link in a run.
UNANSWERED = SILENCE | {Reason.NO_SUCH_HOST}


class WatchExtension:
    def __init__(self, crawler: Crawler, apps: Applications) -> None:
        self._crawler = crawler
        self._apps = apps
        self._checks: set[asyncio.Task[None]] = set()
        self._outcomes: list[Outcome] = []
        self._leaders: dict[str, int] = {}
        self._finished = asyncio.Event()
        self._watching: asyncio.Task[None] | None = None
        crawler.signals.connect(self._start, signals.engine_started)
        crawler.signals.connect(self._stop, crawl_stopping)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        try:
            return cls(crawler, load_applications(crawler.settings.get("LINKCHECK_APPS")))
        except LinkcheckError as error:
            # The files were sound when the service started. Its lists need not suffer for an edit since then.
            logger.error("no watch is checked until this is mended and the service is restarted: %s", error)
            raise NotConfigured from None

    def _start(self) -> None:
        spider: Any = self._crawler.spider
        self._spider: DrainSpider = spider
        self._options: Options = spider.options
        self._own_addresses = AddressRules.of(self._options, trusted=True)
        self._apis = Apis(self._own_addresses)
        self._examiner = Examiner(self._apis)
        settings = self._crawler.settings
        total, per_lane = settings.getint("CONCURRENT_REQUESTS"), settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")
        self._places = Places(spider.store, total or 1000, per_lane)
        addresses = {name: address for app in self._apps.values() for name, address in notice_receivers(app).items()}
        self._couriers = (
            Courier(spider.store, spider.writer, Kind.WEBHOOK),
            NoticeCourier(spider.store, spider.writer, addresses),
        )
        self._watching = asyncio.ensure_future(self._watch())

    def _stop(self) -> None:
        """What is cut off stays in the store's queue."""
        for task in filter(None, (self._watching, *self._checks)):
            task.cancel()

    async def _watch(self) -> None:
        try:
            await self._spider.writer.write(follow_files, self._apps)
            for courier in self._couriers:
                courier.start()
            lag = 0.0
            while True:
                more_due = await self._store_progress()
                started = self._start_checks(STARTS_PER_STEP if lag < TOLERABLE_LAG else STARTS_WHEN_LAGGING)
                lag = await self._rest(busy=more_due or started)
        except LinkcheckError as problem:
            self._spider.fail(problem)
        except Exception as error:
            logger.exception("watches cannot be checked")
            self._spider.fail(LinkcheckError(f"watching failed: {error!r}"))
        finally:
            await asyncio.gather(self._apis.close(), *(courier.stop() for courier in self._couriers))

    async def _rest(self, *, busy: bool) -> float:
        """Returns how late it woke. Lateness shows that the CPU is the limit, and more checks would only wait."""
        if not busy:
            with suppress(TimeoutError):
                async with asyncio.timeout(IDLE_STEP):
                    await self._finished.wait()
        began = time.monotonic()
        if busy or self._outcomes:
            await asyncio.sleep(BUSY_STEP)
        return time.monotonic() - began - BUSY_STEP

    async def _store_progress(self) -> bool:
        """Stores the checks that have ended, and queues watches that are due. Returns whether any was due."""
        writer = self._spider.writer
        self._finished.clear()
        outcomes, self._outcomes = self._outcomes, []
        if outcomes:
            await writer.write(save_outcomes, outcomes, self._apps, self._own_addresses)
            for outcome in outcomes:
                self._places.give_back(outcome.watch.id)
            if any(outcome.alerts for outcome in outcomes):
                for courier in self._couriers:
                    courier.wake()
        if due := watches.any_due(self._spider.store, now := time.time()):
            await writer.write(watches.queue_due, now, QUEUED_PER_STEP)
        return due

    def _start_checks(self, most: int) -> bool:
        ids = self._places.take(most)
        found = watches.by_ids(self._spider.store, ids) if ids else []
        for removed in set(ids).difference(watch.id for watch in found):
            self._places.give_back(removed)
        for watch in found:
            self._checks.add(task := asyncio.ensure_future(self._check(watch)))
            task.add_done_callback(self._checks.discard)
        return bool(found)

    async def _check(self, watch: Watch) -> None:
        app = self._apps[watch.app]
        try:
            outcome = await self._examiner.examine(watch, app, partial(self._fetch, watch))
        except Interrupted:
            return
        except Exception as error:
            outcome = self._examiner.failed(watch, app, error)
        self._outcomes.append(outcome)
        self._finished.set()

    async def _fetch(self, watch: Watch, whole_text: bool) -> Result:
        # One check of each lane goes ahead of the lists that wait for its host, and the others behind: neither starves.
        leads = self._leaders.setdefault(watch.lane, watch.id) == watch.id
        priority = URGENT // 2 if leads or watch.queued == watches.ASKED_FOR else BEHIND_LISTS + 8 * watch.queued
        reading: dict[str, Any] = {"text_limit": MAX_TEXT_BYTES} if whole_text else {}
        try:
            result = await self._spider.inspect(watch.url, self._options, trusted=False, priority=priority, **reading)
        finally:
            if leads:
                del self._leaders[watch.lane]
        if result.reason in UNANSWERED and self._spider.network_is_down:
            result.overrule(Finding(Reason.OUR_NETWORK, "This machine's own network seems to be down."))
        return result
