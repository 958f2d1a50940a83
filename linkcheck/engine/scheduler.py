"""Holds each request until its host may be asked, so that a waiting request takes nothing from the other hosts."""

from __future__ import annotations

import asyncio
import heapq
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from time import monotonic

from linkcheck.engine.addresses import Addresses, SharedAddress
from linkcheck.engine.hosts import Host
from linkcheck.engine.idle import IdleHosts
from linkcheck.engine.link_check import Check
from linkcheck.engine.pace import NEVER, Allowance
from linkcheck.engine.priority import Priority, Tier
from linkcheck.engine.uplink import Uplink
from linkcheck.reasons import Finding
from linkcheck.urls import host_key

IDLE_HOSTS = 10_000
IDLE_SECONDS = 60
_USUAL_PACE: tuple[float | None, int | None] = (None, None)


class Interrupted(Exception):
    """The crawl is stopping, or the link's run is cancelled. The link stays pending in the store."""


@dataclass(slots=True, eq=False)
class Ticket:
    """One request's place in the queue for a host."""

    host_name: str
    priority: Priority
    check: Check | None  # None for a request that a user's own component made.
    start: Callable[[], None] | None = None  # Starts a link that has not begun.
    waiter: asyncio.Future[None] | None = None  # Resumes a request that is under way.
    turn: HostQueue | None = None  # Set while it holds a turn.


class HostQueue(Host):
    __slots__ = ("asked_pace", "last_turn", "order", "stamp", "unused_turns", "waiting")

    def __init__(self, name: str, allowance: Allowance, order: int) -> None:
        super().__init__(name, allowance)
        self.order = order
        self.stamp = 0  # Heap entries with another stamp are stale.
        self.waiting: list[tuple[Priority, int, Ticket]] = []
        self.unused_turns: list[Ticket] = []  # Of links that were started, and are still in the middlewares.
        self.last_turn: Ticket | None = None
        self.asked_pace = _USUAL_PACE


class Scheduler:
    """A request gets a *turn* when its host, its address and our uplink all allow it, and keeps it until `finish`.

    A ticket whose host is known to fail is let through without a turn, since nothing will be sent for it.
    """

    def __init__(
        self,
        allowance: Allowance,
        most_turns: int,
        own_allowances: Mapping[str, Allowance] | None = None,
        clock: Callable[[], float] = monotonic,
    ) -> None:
        self.allowance = allowance
        self.clock = clock
        self.hosts: dict[str, HostQueue] = {}
        self.addresses = Addresses()
        self.uplink = Uplink()
        self.turns = 0
        self.waiting = 0
        self.closed = False
        self.paused = False  # Our own network is down.
        self.holds = 0  # While there are any, no new link starts. Those under way go on.
        self.on_idle: Callable[[], None] = lambda: None  # There is room, and nothing that may be sent.
        self.hang_up: Callable[[list[str]], None] = lambda _: None  # These hosts have nothing left to ask.
        self._most_turns = most_turns
        self._unused = IdleHosts(lambda names: self.hang_up(names))
        self._delayed: dict[Ticket, asyncio.TimerHandle] = {}
        self._own_allowances = own_allowances or {}
        self._passes = 0  # Turns that may be given in spite of a pause.
        self._idle: OrderedDict[str, float] = OrderedDict()
        self._ready: list[tuple[Priority, int, int, HostQueue]] = []
        self._timers: list[tuple[float, int, HostQueue]] = []
        self._alarm: asyncio.TimerHandle | None = None
        self._alarm_at = NEVER
        self._is_awake = False
        self._numbers = count(1)

    @property
    def is_busy(self) -> bool:
        return bool(self.turns or self.waiting)

    def host(self, name: str) -> HostQueue:
        name = host_key(name)
        host = self.hosts.get(name)
        if host is None:
            self._forget_idle_hosts()
            allowance = self._own_allowances.get(name, self.allowance)
            host = self.hosts[name] = HostQueue(name, allowance, next(self._numbers))
            self._idle[name] = self.clock()
        return host

    def known_failure(self, host: Host, check: Check | None) -> Finding | None:
        """What the check gets without a request."""
        return host.finding_for(check, self.clock()) if check else None

    def add_link(self, check: Check, start: Callable[[], None]) -> None:
        """Calls `start` when the link's first request may go. The turn is kept for it until `give_back`."""
        self._enqueue(Ticket(check.url.host, check.priority, check, start=start))

    async def take_turn(self, ticket: Ticket) -> None:
        """Sets `ticket.turn`, unless its host is known to fail. Raises Interrupted."""
        host = self.host(ticket.host_name)
        if ticket.check and (kept := ticket.check.ticket):
            if kept.turn is host:
                host.unused_turns.remove(kept)
                ticket.check.ticket, ticket.turn, host.last_turn = None, host, None
                self.uplink.end(kept)
                self.uplink.start(ticket, self.clock())
                return
            self.give_back(ticket.check)
        if self.closed:
            raise Interrupted
        # Links that hold turns may be waiting, in a middleware, for this very request.
        for each in self.hosts.values() if not ticket.check and not self._has_room(self.clock()) else (host,):
            for holder in each.unused_turns[:]:
                self.give_back(holder.check)
        ticket.waiter = asyncio.get_running_loop().create_future()
        self._enqueue(ticket)
        try:
            await ticket.waiter
        except asyncio.CancelledError:
            self.finish(ticket, None)
            raise

    def give_back(self, check: Check | None) -> None:
        """Returns the turn that was kept for a link, if it has not used it."""
        if check and (ticket := check.ticket) and (host := ticket.turn):
            check.ticket = None
            host.unused_turns.remove(ticket)
            if host.last_turn is ticket:
                host.pace.cancel_last_start()
            self.finish(ticket, None)

    def finish(self, ticket: Ticket, sent_at: float | None) -> None:
        if host := ticket.turn:
            ticket.turn = None
            self.turns -= 1
            self.uplink.end(ticket)
            host.pace.end(sent_at)
            self.review(host)

    def review(self, host: HostQueue) -> None:
        """Call it after making a host's pace quicker."""
        self._file(host, self.clock())
        self.wake()

    def release_failing(self, host: HostQueue) -> None:
        """Call it after a host has become known to fail."""
        entries, host.waiting = sorted(host.waiting), []
        for *_, ticket in entries:
            self._line_up(ticket)
        self.review(host)

    def let_one_through(self) -> None:
        self._passes = 1
        self.wake()

    def close(self) -> None:
        self.closed = True
        if self._alarm:
            self._alarm.cancel()
        for ticket, timer in list(self._delayed.items()):
            timer.cancel()
            self._line_up(ticket)
        for host in list(self.hosts.values()):
            self.release_failing(host)

    def wake(self) -> None:
        """Look for requests that may go, once this moment's other work is done."""
        if not self._is_awake and not self.closed:
            self._is_awake = True
            asyncio.get_running_loop().call_soon(self._give_turns)

    def _enqueue(self, ticket: Ticket) -> None:
        self.waiting += 1
        if ticket.check and (wait := ticket.check.attempts.not_before - self.clock()) > 0:
            self._delayed[ticket] = asyncio.get_running_loop().call_later(wait + 0.001, self._line_up, ticket)
        else:
            self._line_up(ticket)

    def _line_up(self, ticket: Ticket) -> None:
        self._delayed.pop(ticket, None)
        host = self.host(ticket.host_name)
        if ticket.check:
            options = ticket.check.options_here
            if (pace := (options.host_delay, options.host_concurrency)) not in (_USUAL_PACE, host.asked_pace):
                host.asked_pace = pace
                host.pace.set(*pace)
        if self.closed or self.known_failure(host, ticket.check):
            self.waiting -= 1
            asyncio.get_running_loop().call_soon(self._let_through, ticket)
            return
        entry = (ticket.priority, next(self._numbers), ticket)
        heapq.heappush(host.waiting, entry)
        if host.waiting[0] is entry:
            self._file(host, self.clock())
        self.wake()

    def _let_through(self, ticket: Ticket) -> None:
        if ticket.waiter and not ticket.waiter.done():
            ticket.waiter.set_exception(Interrupted()) if self.closed else ticket.waiter.set_result(None)
        elif ticket.start and not self.closed:
            ticket.start()

    def _give_turns(self) -> None:
        self._is_awake, now = False, self.clock()
        while self._timers and self._timers[0][0] <= now:
            _, stamp, host = heapq.heappop(self._timers)
            if stamp == host.stamp:
                self._file(host, now)
        while self._ready and not self.closed:
            entry = priority, _, stamp, host = self._ready[0]
            if stamp == host.stamp and priority.tier is not Tier.WITNESS:
                is_held = (self.paused and not self._passes) or (self.holds and host.waiting[0][2].start)
                if is_held or not self._has_room(now):
                    break
            heapq.heappop(self._ready)
            if stamp != host.stamp:
                continue
            if (shared := self.addresses.slowed(host.address, now)) and shared.rate.next_at > now:
                heapq.heappush(shared.parked, entry)
                self._time_parked(shared, shared.rate.next_at - now)
                continue
            if host.pace.ready_at(now) <= now:
                self._give_turn(heapq.heappop(host.waiting)[2], host, now)
                if shared:
                    shared.rate.take(now)
            self._file(host, now)
        self._set_alarm(now)
        if self._has_room(now) and not self.holds:
            self.on_idle()

    def _has_room(self, now: float) -> bool:
        return self.turns < self._most_turns and not self.closed and self.uplink.room_at(now) <= now

    def _time_parked(self, shared: SharedAddress, wait: float) -> None:
        if shared.parked and not shared.is_timed and not self.closed:
            shared.is_timed = True
            asyncio.get_running_loop().call_later(wait + 0.001, self._unpark, shared)

    def _unpark(self, shared: SharedAddress) -> None:
        """The first host that waits for the address becomes ready, or all of them if its limit is lifted."""
        shared.is_timed, now = False, self.clock()
        while shared.parked:
            entry = _, _, stamp, host = heapq.heappop(shared.parked)
            if stamp == host.stamp:
                heapq.heappush(self._ready, entry)
                if shared.rate.is_limited(now):
                    break
        self._give_turns()
        self._time_parked(shared, max(0.0, shared.rate.next_at - now))

    def _give_turn(self, ticket: Ticket, host: HostQueue, now: float) -> None:
        self.waiting -= 1
        if ticket.waiter and ticket.waiter.done():
            return  # Cancelled.
        self.turns, self._passes = self.turns + 1, 0
        host.pace.start(now)
        self.uplink.start(ticket, now)
        self._unused.discard(host.name)
        ticket.turn, host.last_turn = host, ticket
        if ticket.start and ticket.check:
            ticket.check.ticket = ticket
            host.unused_turns.append(ticket)
        self._let_through(ticket)

    def _file(self, host: HostQueue, now: float) -> None:
        """Files the host as idle, as ready, or as ready at some time."""
        host.stamp = stamp = next(self._numbers)
        self._idle.pop(host.name, None)
        if not host.waiting:
            if not host.pace.active:
                host.last_turn = None
                self._unused.add(host.name)
                self._idle[host.name] = now
        elif (at := host.pace.ready_at(now)) <= now:
            # Of equals the oldest goes first: it has connections open, and is soon done with them.
            heapq.heappush(self._ready, (host.waiting[0][0], host.order, stamp, host))
        elif at != NEVER:
            heapq.heappush(self._timers, (at, stamp, host))

    def _set_alarm(self, now: float) -> None:
        at = self._timers[0][0] if self._timers else NEVER
        if (room_at := self.uplink.room_at(now)) > now:
            at = min(at, room_at)
        if at < self._alarm_at and not self.closed:
            if self._alarm:
                self._alarm.cancel()
            # uvloop's timers count whole milliseconds.
            self._alarm, self._alarm_at = asyncio.get_running_loop().call_later(at - now + 0.001, self._ring), at

    def _ring(self) -> None:
        self._alarm, self._alarm_at = None, NEVER
        self.wake()

    def _forget_idle_hosts(self) -> None:
        now = self.clock()
        for _ in range(min(2, len(self._idle))):
            name, since = next(iter(self._idle.items()))
            if now - since < IDLE_SECONDS and len(self._idle) < IDLE_HOSTS:
                return
            del self._idle[name]
            if self.hosts[name].remembered_until() > now:
                self._idle[name] = now
            else:
                del self.hosts[name]
