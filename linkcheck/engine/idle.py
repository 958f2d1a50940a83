"""Has the connections of a host closed once it has nothing left to ask."""

import asyncio
from collections.abc import Callable

LINGER = 0.25  # Time for a redirect, a probe or a link that was just found to use them still.


class IdleHosts:
    def __init__(self, hang_up: Callable[[list[str]], None]) -> None:
        self._hang_up = hang_up
        self._lately: set[str] = set()
        self._before: set[str] = set()
        self._is_timed = False

    def add(self, name: str) -> None:
        self._lately.add(name)
        if not self._is_timed:
            self._plan()

    def discard(self, name: str) -> None:
        self._lately.discard(name)
        self._before.discard(name)

    def _plan(self) -> None:
        self._is_timed = True
        asyncio.get_running_loop().call_later(LINGER, self._sweep)

    def _sweep(self) -> None:
        due, self._before, self._lately, self._is_timed = self._before, self._lately, set(), False
        if due:
            self._hang_up(list(due))
        if self._before:
            self._plan()
