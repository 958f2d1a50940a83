"""Gathers results and commits them in batches, away from the event loop."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress

from linkcheck.errors import StoreError
from linkcheck.items import Result
from linkcheck.store.database import Store, Writer
from linkcheck.store.growth import Added
from linkcheck.store.results import record
from linkcheck.store.runs import Run
from linkcheck.store.targets import Answer, save_answers

COMMIT_SECONDS = 0.5
COMMIT_ROWS = 1000
FOUND_LINKS_PER_ROW = 20  # A found link costs a commit far less than a result does.

Change = Callable[[Store], None]
AddedByRun = list[tuple[int, Added]]


class Commits:
    def __init__(self, writer: Writer, on_error: Callable[[StoreError], None]) -> None:
        # Each is asked, as a batch is cut, for a change to commit with it.
        self.companions: list[Callable[[], Change]] = []
        self.listeners: list[Callable[[list[Result]], None]] = []
        self.on_growth: Callable[[AddedByRun], None] = lambda _: None
        self._writer = writer
        self._on_error = on_error
        self._results: list[Result] = []
        self._answers: defaultdict[Run, dict[str, Answer]] = defaultdict(dict)
        self._size = 0.0
        self._failed = False
        self._due = asyncio.Event()
        self._committer: asyncio.Task[None] | None = None

    def add(self, result: Result, *, hurry: bool = False) -> None:
        self._results.append(result)
        self._plan(1, hurry)

    def add_answer(self, run: Run, address: str, answer: Answer, *, hurry: bool = False) -> None:
        result = answer.result.copy()  # Pipelines may change the original, for one row.
        result.reply = None
        self._answers[run][address] = answer._replace(result=result)
        self._plan(answer.found / FOUND_LINKS_PER_ROW, hurry)

    @property
    def is_busy(self) -> bool:
        return self._committer is not None and not self._committer.done()

    async def flush(self) -> None:
        while self._committer and self.is_busy:
            self._due.set()
            await asyncio.wait([self._committer], timeout=0.05)

    def _plan(self, size: float, hurry: bool) -> None:
        self._size += size
        if hurry or self._size >= COMMIT_ROWS:
            self._due.set()
        if not self.is_busy:
            self._committer = asyncio.ensure_future(self._commit_until_empty())

    async def _commit_until_empty(self) -> None:
        while self._results or self._answers:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._due.wait(), COMMIT_SECONDS)
            self._due.clear()
            results, answers = self._results, self._answers
            self._results, self._answers, self._size = [], defaultdict(dict), 0
            changes = [companion() for companion in self.companions]
            if self._failed:
                continue  # A row must not be stored without the links that were found with it.
            try:
                self.on_growth(await self._writer.write(_commit, results, answers, changes))
            except StoreError as error:
                self._failed = True
                self._on_error(error)  # These links stay pending.
            else:
                for listener in self.listeners:
                    listener(results)


def _commit(
    store: Store, results: list[Result], answers: dict[Run, dict[str, Answer]], changes: list[Change]
) -> AddedByRun:
    growth = [(run.id, added) for run, of_run in answers.items() for added in save_answers(store, run, of_run)]
    record(store, results)
    for change in changes:
        change(store)
    return growth
