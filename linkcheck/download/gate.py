"""Holds each request until its host may be asked, so that a waiting request takes nothing from the other hosts."""

from __future__ import annotations

import asyncio
import heapq
from collections import OrderedDict, deque
from collections.abc import Callable
from itertools import count
from time import monotonic
from typing import Self
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from linkcheck.download.check import check_of
from linkcheck.download.hosts import NEVER, Host, Manners
from linkcheck.download.shared import shared
from linkcheck.reasons import Finding

IDLE_HOSTS = 10_000
IDLE_SECONDS = 60
_USUAL_PACE: tuple[float | None, int | None] = (None, None)


class Interrupted(IgnoreRequest):
    """The crawl is stopping. The link stays pending in the store."""


class HostQueue(Host):
    __slots__ = ("asked_pace", "last_turn", "order", "reserved", "stamp", "waiting")

    def __init__(self, name: str, manners: Manners, order: int) -> None:
        super().__init__(name, manners)
        self.order = order
        self.stamp = 0  # Heap entries with another stamp are stale.
        # The future belongs to a request that is being awaited and does not go through the scheduler.
        self.waiting: list[tuple[int, int, Request, asyncio.Future[bool] | None]] = []
        self.reserved: list[Request] = []  # Given a turn, and still in the middlewares.
        self.last_turn: Request | None = None
        self.asked_pace = _USUAL_PACE


class Gate:
    """A request gets a *turn* when its host may be asked, and keeps it until `finish`."""

    def __init__(self, crawler: Crawler) -> None:
        settings = crawler.settings
        self._manners = Manners.from_settings(settings, {})
        slots = settings.getdict("DOWNLOAD_SLOTS")
        self._slot_manners = {name: Manners.from_settings(settings, slot) for name, slot in slots.items()}
        self.hosts: dict[str, HostQueue] = {}
        self.turns = 0
        self.waiting = 0
        self.wake: Callable[[], None] = lambda: None  # Asks the engine to call `next`.
        self.lag: Callable[[], float] = lambda: 0.0  # How far behind the processes that download are.
        self.closed = False
        self.paused = False  # Our own network is down.
        self._passes = 0  # Turns that may be given in spite of that.
        self._idle: OrderedDict[str, float] = OrderedDict()
        self._ready: list[tuple[int, int, int, HostQueue]] = []
        self._timers: list[tuple[float, int, HostQueue]] = []
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_at = NEVER
        self._answerable: deque[Request] = deque()  # Their hosts have findings, so they need no turn.
        self._reservations: dict[Request, HostQueue] = {}
        self._numbers = count(1)

    @classmethod
    def of(cls, crawler: Crawler) -> Self:
        return shared(crawler, cls)

    def host_of(self, request: Request) -> HostQueue:
        check = check_of(request)
        name = request.meta.get("download_slot") or (check.url.host if check else urlsplit(request.url).hostname)
        return self.host(name or "")

    def host(self, name: str) -> HostQueue:
        name = name.strip("[]").rstrip(".")
        host = self.hosts.get(name)
        if host is None:
            self._forget_idle_hosts()
            manners = self._slot_manners.get(name, self._manners)
            host = self.hosts[name] = HostQueue(name, manners, next(self._numbers))
            self._idle[name] = monotonic()
        return host

    def finding_for(self, host: Host, request: Request) -> Finding | None:
        check = check_of(request)
        return host.finding_for(check.url, monotonic(), check.options_here.way) if check else None

    def enqueue(self, request: Request, waiter: asyncio.Future[bool] | None = None) -> None:
        check = check_of(request)
        self.waiting += 1
        if check and check.not_before and (wait := check.not_before - monotonic()) > 0:
            asyncio.get_running_loop().call_later(wait + 0.001, self._line_up, request, waiter)
        else:
            self._line_up(request, waiter)

    def next(self) -> Request | None:
        """The most urgent request that may go now. Awaited ones are let through on the way."""
        if self._answerable:
            self.waiting -= 1
            return self._answerable.popleft()
        if self.paused and not self._passes:
            return None
        now = monotonic()
        while self._timers and self._timers[0][0] <= now:
            _, stamp, host = heapq.heappop(self._timers)
            if stamp == host.stamp:
                self._place(host, now)
        while self._ready:
            _, _, stamp, host = heapq.heappop(self._ready)
            if stamp != host.stamp:
                continue
            if host.pace.ready_at(now) > now:
                self._place(host, now)
                continue
            _, _, request, waiter = heapq.heappop(host.waiting)
            self.waiting -= 1
            if waiter is None or not waiter.done():
                self.turns += 1
                self._passes = 0
                host.pace.start(now)
                host.last_turn = request
            self._place(host, now)
            if waiter is None:
                self._reservations[request] = host
                host.reserved.append(request)
                return request
            if not waiter.done():
                waiter.set_result(True)
                self.wake()
                return None  # The engine checks for room before it asks again.
        self._set_alarm(now)
        return None

    def use_reservation(self, request: Request, host: HostQueue) -> bool:
        if self._reservations.get(request) is not host:
            self.hand_back(request)
            return False
        del self._reservations[request]
        host.reserved.remove(request)
        host.last_turn = None
        return True

    async def wait_for_turn(self, request: Request) -> HostQueue | None:
        """For a request that has no reservation. None if its host got a finding in the meantime."""
        if self.closed:
            raise Interrupted
        # Requests that hold turns may be waiting in a middleware for this very one.
        for holder in list(self.host_of(request).reserved):
            self.hand_back(holder)
        waiter = asyncio.get_running_loop().create_future()
        self.enqueue(request, waiter)
        try:
            return self.host_of(request) if await waiter else None
        except asyncio.CancelledError:
            if not waiter.cancelled() and not waiter.exception() and waiter.result():
                self.finish(self.host_of(request), None)
            raise

    def hand_back(self, request: Request) -> None:
        """Return the turn of a request that did not use it."""
        if host := self._reservations.pop(request, None):
            host.reserved.remove(request)
            if host.last_turn is request:
                host.pace.next_at, host.last_turn = 0.0, None
            self.finish(host, None)

    def finish(self, host: HostQueue, sent_at: float | None) -> None:
        self.turns -= 1
        host.pace.end(sent_at)
        self.review(host)

    def review(self, host: HostQueue) -> None:
        """Call it after making a host's pace quicker."""
        self._place(host, monotonic())
        self.wake()

    def answer_from_findings(self, host: HostQueue) -> None:
        """Call it after a host got a finding."""
        entries, host.waiting = sorted(host.waiting), []
        for _, _, request, waiter in entries:
            self._line_up(request, waiter)
        self.review(host)

    def let_one_through(self) -> None:
        self._passes = 1
        self.wake()

    def resume(self) -> None:
        """After an outage, which makes all that was learned of failing hosts worthless."""
        self.paused = False
        for host in self.hosts.values():
            for origin in host.origins.values():
                origin.failures, origin.finding_ends, origin.variant = 0, 0.0, None
        self.wake()

    def close(self) -> None:
        self.closed = True
        if self._alarm:
            self._alarm.cancel()
        for host in list(self.hosts.values()):
            self.answer_from_findings(host)

    def _line_up(self, request: Request, waiter: asyncio.Future[bool] | None) -> None:
        host = self.host_of(request)
        if check := check_of(request):
            options = check.options_here
            if (pace := (options.host_delay, options.host_concurrency)) not in (_USUAL_PACE, host.asked_pace):
                host.asked_pace = pace
                host.pace.set(*pace)
        if not self.closed and not self.finding_for(host, request):
            entry = (-request.priority, next(self._numbers), request, waiter)
            heapq.heappush(host.waiting, entry)
            if host.waiting[0] is entry:
                self._place(host, monotonic())
        elif waiter is None:
            self._answerable.append(request)
        else:
            self.waiting -= 1
            if not waiter.done():
                waiter.set_exception(Interrupted()) if self.closed else waiter.set_result(False)
        self.wake()

    def _place(self, host: HostQueue, now: float) -> None:
        host.stamp = stamp = next(self._numbers)
        self._idle.pop(host.name, None)
        if not host.waiting:
            if not host.pace.active:
                host.last_turn = None
                self._idle[host.name] = now
        elif (at := host.pace.ready_at(now)) <= now:
            # Of equals the oldest goes first: it has connections open, and is soon done with them.
            heapq.heappush(self._ready, (host.waiting[0][0], host.order, stamp, host))
        elif at != NEVER:
            heapq.heappush(self._timers, (at, stamp, host))

    def _set_alarm(self, now: float) -> None:
        if self._timers and (at := self._timers[0][0]) < self._alarm_at:
            if self._alarm:
                self._alarm.cancel()
            # uvloop's timers count whole milliseconds.
            self._alarm, self._alarm_at = asyncio.get_running_loop().call_later(at - now + 0.001, self._ring), at

    def _ring(self) -> None:
        self._alarm, self._alarm_at = None, NEVER
        self.wake()

    def _forget_idle_hosts(self) -> None:
        now = monotonic()
        for _ in range(min(2, len(self._idle))):
            name, since = next(iter(self._idle.items()))
            if now - since < IDLE_SECONDS and len(self._idle) < IDLE_HOSTS:
                return
            del self._idle[name]
            if name not in self.hosts:
                continue
            if self.hosts[name].remembered_until() > now:
                self._idle[name] = now
            else:
                del self.hosts[name]
