"""Holds one application's batch links to the rate that it asked for."""

import asyncio
import heapq
from collections.abc import Callable
from itertools import count
from time import monotonic

from scrapy import Request

CATCH_UP_SECONDS = 0.05  # Timers are late and coarse, which would hold a high rate far below what was asked.


class Pacer:
    """Links leave by priority, so a small batch does not wait behind a large one here either."""

    def __init__(self, send: Callable[[Request], None], is_cancelled: Callable[[Request], bool]) -> None:
        self._send = send
        self._is_cancelled = is_cancelled
        self._waiting: list[tuple[int, int, Request]] = []
        self._numbers = count()
        self._gap = 0.0
        self._last = float("-inf")
        self._timer: asyncio.TimerHandle | None = None

    def set_rate(self, per_second: float) -> None:
        if self._gap != 1 / per_second:
            self._gap = 1 / per_second
            self._wait()

    def add(self, request: Request) -> None:
        heapq.heappush(self._waiting, (-request.priority, next(self._numbers), request))
        if self._timer is None:
            self._wait()

    def _release(self) -> None:
        now = monotonic()
        while self._waiting and self._last + self._gap <= now:
            request = heapq.heappop(self._waiting)[2]
            if not self._is_cancelled(request):
                self._last = max(self._last + self._gap, now - CATCH_UP_SECONDS)
                self._send(request)
        self._wait()

    def _wait(self) -> None:
        if self._timer:
            self._timer.cancel()
        seconds = max(0.001, self._last + self._gap - monotonic())
        self._timer = asyncio.get_running_loop().call_later(seconds, self._release) if self._waiting else None
