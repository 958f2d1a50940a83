"""Remembering answers that take a request to get."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from time import monotonic
from typing import Any, Generic, TypeVar

from cachetools import TLRUCache

V = TypeVar("V")
Find = Callable[[], Coroutine[Any, Any, V]]


class Memo(Generic[V]):
    """Those who want one answer at the same time share one search for it. A search that raises is not remembered."""

    def __init__(self, size: int, lasts: Callable[[V], float], clock: Callable[[], float] = monotonic) -> None:
        """`lasts` says for how many seconds an answer holds."""
        self._known: TLRUCache[Hashable, V] = TLRUCache(size, lambda _, value, now: now + lasts(value), clock)
        self._searches: dict[Hashable, asyncio.Task[V]] = {}

    async def get(self, key: Hashable, find: Find[V]) -> V:
        """Cancelling it leaves the search running for the others."""
        try:
            return self._known[key]
        except KeyError:
            search = self._search(key, find)
        return await asyncio.shield(search)

    def prefetch(self, key: Hashable, find: Find[V]) -> None:
        if key not in self._known:
            self._search(key, find)

    def forget(self, key: Hashable) -> None:
        self._known.pop(key, None)

    def clear(self) -> None:
        self._known.clear()

    def _search(self, key: Hashable, find: Find[V]) -> "asyncio.Task[V]":
        if key not in self._searches:
            self._searches[key] = asyncio.create_task(find())
            self._searches[key].add_done_callback(lambda search: self._remember(key, search))
        return self._searches[key]

    def _remember(self, key: Hashable, search: "asyncio.Task[V]") -> None:
        del self._searches[key]
        if not search.cancelled() and not search.exception():
            self._known[key] = search.result()
