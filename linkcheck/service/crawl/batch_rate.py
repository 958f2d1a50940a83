"""Holds one application's batch links to the rate that it asked for."""

import asyncio
import heapq
from collections.abc import Callable
from itertools import count
from time import monotonic

from linkcheck.engine.frontier import OpenTarget
from linkcheck.engine.link_check import Check
from linkcheck.engine.priority import Priority

CATCH_UP_SECONDS = 0.05  # Timers are late and coarse, which would hold a high rate far below what was asked.


class BatchRate:
    """Links leave by priority, so a small batch does not wait behind a large one here either."""

    def __init__(self, send: Callable[[OpenTarget, Check], None]) -> None:
        self._send = send
        self._waiting: list[tuple[Priority, int, OpenTarget, Check]] = []
        self._numbers = count()
        self._gap = 0.0
        self._last = float("-inf")
        self._timer: asyncio.TimerHandle | None = None

    def set_rate(self, per_second: float) -> None:
        if self._gap != 1 / per_second:
            self._gap = 1 / per_second
            self._wait()

    def add(self, opened: OpenTarget, check: Check) -> None:
        heapq.heappush(self._waiting, (check.priority, next(self._numbers), opened, check))
        if self._timer is None:
            self._wait()

    def _release(self) -> None:
        now = monotonic()
        while self._waiting and self._last + self._gap <= now:
            _, _, opened, check = heapq.heappop(self._waiting)
            if not opened.of.dropped:
                self._last = max(self._last + self._gap, now - CATCH_UP_SECONDS)
                self._send(opened, check)
        self._wait()

    def _wait(self) -> None:
        if self._timer:
            self._timer.cancel()
        seconds = max(0.001, self._last + self._gap - monotonic())
        self._timer = asyncio.get_running_loop().call_later(seconds, self._release) if self._waiting else None
