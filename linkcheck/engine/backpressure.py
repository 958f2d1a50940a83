"""Keeps new links from starting while some later stage has too much to do."""

import asyncio

from linkcheck.engine.scheduler import Scheduler


class Backpressure:
    """`with` it around each piece of that stage's work. At `limit` pieces it holds links back, until half are done."""

    def __init__(self, scheduler: Scheduler, limit: int) -> None:
        self._scheduler = scheduler
        self._limit = limit
        self._pieces = 0
        self._is_holding = False
        self._eased = asyncio.Event()

    def __enter__(self) -> None:
        self._pieces += 1
        if self._pieces >= self._limit and not self._is_holding:
            self._is_holding = True
            self._scheduler.holds += 1

    def __exit__(self, *_: object) -> None:
        self._pieces -= 1
        if self._is_holding and self._pieces <= self._limit // 2:
            self._is_holding = False
            self._scheduler.holds -= 1
            self._scheduler.wake()
        self._eased.set()

    async def wait_for_room(self) -> None:
        while self._is_holding:
            await self._wait()

    async def wait_until_empty(self) -> None:
        while self._pieces:
            await self._wait()

    async def _wait(self) -> None:
        self._eased.clear()
        await self._eased.wait()
