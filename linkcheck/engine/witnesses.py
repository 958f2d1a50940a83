"""Proof that requests get through: what has answered lately, and asking it again when nothing else speaks."""

import asyncio
from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from linkcheck.engine.link_check import Check, Outcome
from linkcheck.engine.scheduler import Interrupted, Scheduler
from linkcheck.urls import Url

KEPT_WITNESSES, ASKED_WITNESSES = 20, 4
WITNESS_TIMEOUT = 5.0
KNOCK_EVERY = 1.0  # At one witness.
LISTEN_FIRST = 0.1  # In a busy crawl the proof comes by itself.
TIMES_APART, KEPT_TIMES = 0.25, 20_000
LOOK_EVERY = 0.05
LONG_AGO = -float("inf")

Knock = Callable[[Check], Awaitable[Outcome]]  # One request, which passes no middleware and goes in spite of a pause.


class Witness(NamedTuple):
    check: Check
    url: Url
    address: str | None = None
    is_named: bool = False  # By the user.

    def probe(self) -> Check:
        """At the root, since a link itself may count as a click. One that the user named is asked as it is."""
        url = self.url if self.is_named else self.url.at("/")
        return self.check.probe(url, afresh=True, timeout=WITNESS_TIMEOUT, body_limit=0)


class Witnesses:
    """Those for one claim, such as "public addresses can be reached". `proves` says which outcomes bear it out."""

    def __init__(
        self, scheduler: Scheduler, knock: Knock, named: Sequence[Witness], proves: Callable[[Outcome], bool]
    ) -> None:
        self.heard_at = LONG_AGO  # Any sign of life, even on a connection that was open already.
        self.failing: set[str] = set()  # Some of the hosts that have failed since.
        self._scheduler, self._clock = scheduler, scheduler.clock
        self._knock, self._named, self._proves = knock, named, proves
        self._known: OrderedDict[str, Witness] = OrderedDict()
        self._times: list[float] = []  # Earlier values of `heard_at`.
        self._proved_at = LONG_AGO  # When a new connection was last made promptly.
        self._knocking: asyncio.Task[None] | None = None
        self._knocked_at = LONG_AGO
        self._knocks = -1

    def heard(self, *, is_proof: bool) -> None:
        self.heard_at = now = self._clock()
        if self.failing:
            if not self._scheduler.paused:  # Their failures were their own, so they cannot speak for the network.
                for host in self.failing:
                    self._known.pop(host, None)
            self.failing.clear()
        if is_proof:
            self._proved_at = now
        if not self._times or now - self._times[-1] >= TIMES_APART:
            self._times.append(now)
            if len(self._times) > 2 * KEPT_TIMES:
                del self._times[:KEPT_TIMES]

    def add(self, witness: Witness) -> None:
        self._known[witness.url.host] = witness
        self._known.move_to_end(witness.url.host)
        if len(self._known) > KEPT_WITNESSES:
            self._known.popitem(last=False)

    def all(self) -> list[Witness]:
        """Those that may be asked, the likeliest to answer first."""
        return [*self._named, *islice(reversed(self._known.values()), ASKED_WITNESSES)]

    def heard_between(self, start: float, end: float) -> bool:
        at = bisect_left(self._times, start - TIMES_APART)
        return at < len(self._times) and self._times[at] <= end

    async def prove(self, since: float) -> bool:
        """Whether there is a proof from after `since`. All who want one at about the same time share a knock."""
        while self._proved_at < since and self.all():
            knocking = self.knock_soon(since)
            await wait_for(self._scheduler, lambda: self._proved_at >= since or knocking.done())  # noqa: B023
            if self._knocked_at >= since:
                break
        return self._proved_at >= since

    def knock_soon(self, since: float) -> "asyncio.Task[None]":
        if self._knocking is None or self._knocking.done():
            self._knocking = asyncio.ensure_future(self._knock_unless_proved(since))
        return self._knocking

    async def _knock_unless_proved(self, since: float) -> None:
        due = max(self._proved_at + LISTEN_FIRST, self._knocked_at + KNOCK_EVERY / max(1, len(self.all())))
        await asyncio.sleep(due - self._clock())
        if self._proved_at >= since or not (witnesses := self.all()):
            return
        self._knocked_at = began = self._clock()
        self._knocks += 1
        first = self._knocks % len(witnesses)  # They take turns.
        witnesses = witnesses[first:] + witnesses[:first]
        asked = [asyncio.ensure_future(self._ask(witnesses[0]))]
        await asyncio.wait(asked, timeout=KNOCK_EVERY)
        if self._proved_at < began:
            asked += [asyncio.ensure_future(self._ask(witness)) for witness in witnesses[1:]]
        with suppress(Interrupted):
            await wait_for(
                self._scheduler,
                lambda: self._proved_at >= began or all(task.done() for task in asked),
                3 * WITNESS_TIMEOUT,  # A witness may have asked us to wait.
            )
        for task in asked:
            task.cancel()

    async def _ask(self, witness: Witness) -> None:
        with suppress(Interrupted):
            if self._proves(await self._knock(witness.probe())):
                self.heard(is_proof=True)


async def wait_for(scheduler: Scheduler, condition: Callable[[], object], most: float = float("inf")) -> None:
    """Raises Interrupted when the crawl stops. The longer it has waited, the more rarely it looks."""
    began = scheduler.clock()
    while not scheduler.closed and not condition() and (waited := scheduler.clock() - began) < most:
        await asyncio.sleep(min(max(waited / 10, LOOK_EVERY / 5), 10 * LOOK_EVERY))
    if scheduler.closed:
        raise Interrupted
