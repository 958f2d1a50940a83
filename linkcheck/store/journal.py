"""Gathers results and commits them in batches, away from the event loop."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from linkcheck.errors import StoreError
from linkcheck.items import Result
from linkcheck.store.database import Store, Writer
from linkcheck.store.results import record

COMMIT_SECONDS = 0.5
COMMIT_RESULTS = 1000

Change = Callable[[Store], None]


class Journal:
    def __init__(self, writer: Writer, on_error: Callable[[StoreError], None]) -> None:
        # Each is asked, as a batch is cut, for a change to commit with it.
        self.companions: list[Callable[[], Change]] = []
        self.listeners: list[Callable[[list[Result]], None]] = []
        self._writer = writer
        self._on_error = on_error
        self._batch: list[Result] = []
        self._due = asyncio.Event()
        self._committer: asyncio.Task[None] | None = None

    def add(self, result: Result, *, hurry: bool = False) -> None:
        self._batch.append(result)
        if hurry or len(self._batch) >= COMMIT_RESULTS:
            self._due.set()
        if self._committer is None or self._committer.done():
            self._committer = asyncio.ensure_future(self._commit_until_empty())

    async def flush(self) -> None:
        while self._committer and not self._committer.done():
            self._due.set()
            await asyncio.wait([self._committer], timeout=0.05)

    async def _commit_until_empty(self) -> None:
        while self._batch:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._due.wait(), COMMIT_SECONDS)
            self._due.clear()
            batch, self._batch = self._batch, []
            try:
                await self._writer.write(_commit, batch, [companion() for companion in self.companions])
            except StoreError as error:
                self._on_error(error)  # These links stay pending.
            else:
                for listener in self.listeners:
                    listener(batch)


def _commit(store: Store, batch: list[Result], changes: list[Change]) -> None:
    record(store, batch)
    for change in changes:
        change(store)
