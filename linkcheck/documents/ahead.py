"""Reading documents on the other cores, before their turn.

The documents are cut into batches. Child processes take them from the far end of a window while this process takes
them from the near end, so neither waits for the other until they meet.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue

from linkcheck.documents.apart import ReaderApart
from linkcheck.documents.contents import Contents, Unreadable
from linkcheck.documents.formats import MARKDOWN, PDF, Format

MAX_CHILDREN = 4
BATCH_BYTES = 1_000_000
MARKDOWN_WEIGHT = 3  # A byte of it takes as long to read as so many of HTML.
WINDOW = 24  # Batches. The results of two windows are held at most.
ENOUGH_BATCHES = 8  # Fewer are read before a child has started.

File = tuple[str, Format]
Outcomes = dict[File, Contents | Unreadable]


class ReadAhead:
    def __init__(self, files: Iterable[File], slugs: str, encoding: str | None) -> None:
        self._batches = list(_batches(dict.fromkeys(files)))
        spare_cores = (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1) - 1
        if not spare_cores or len(self._batches) < ENOUGH_BATCHES:
            self._batches = list(filter(_is_pdf, self._batches))
        self._numbers = {file: number for number, batch in enumerate(self._batches) for file in batch}
        self._readers = [ReaderApart(slugs, encoding) for _ in range(max(1, min(spare_cores, MAX_CHILDREN)))]
        self._idle: SimpleQueue[ReaderApart] = SimpleQueue()
        for reader in self._readers:
            self._idle.put(reader)
        self._threads = ThreadPoolExecutor(len(self._readers), "documents")
        self._futures: dict[int, Future[Outcomes]] = {}
        self._read_early: set[File] = set()  # By the caller, for their anchors. A child need not read them again.
        self._handed_out = 0
        self._hand_out(0)

    def take(self, file: File, *, in_turn: bool) -> Contents | Unreadable | None:
        """None if the caller is to read it. Out of its turn, a file is not waited for."""
        if (number := self._numbers.get(file)) is None:
            return None
        if in_turn:
            self._hand_out(number)
        if not (future := self._futures.get(number)) or not (in_turn or future.done()):
            self._read_early.add(file)
            return None
        if file[1] != PDF and future.cancel():
            return None
        return future.result().pop(file, None)

    def close(self) -> None:
        for reader in self._readers:
            reader.is_wanted = False
        self._threads.shutdown(cancel_futures=True)
        for reader in self._readers:
            reader.close()

    def _hand_out(self, turn: int) -> None:
        while self._handed_out <= turn + WINDOW and self._handed_out < len(self._batches):
            window = range(self._handed_out, min(self._handed_out + WINDOW, len(self._batches)))
            self._handed_out = window.stop
            self._futures = {number: future for number, future in self._futures.items() if number >= turn}
            # Only a child reads a PDF, so those are wanted first.
            for number in sorted(window, key=lambda it: (0, it) if _is_pdf(self._batches[it]) else (1, -it)):
                self._futures[number] = self._threads.submit(self._read, self._batches[number])

    def _read(self, batch: Sequence[File]) -> Outcomes:
        reader = self._idle.get()
        wanted = [file for file in batch if file not in self._read_early]
        try:
            return dict(zip(wanted, reader.read_all(wanted), strict=True))
        except Unreadable as why:
            return {batch[0]: why} if _is_pdf(batch) else {}
        finally:
            self._idle.put(reader)


def _is_pdf(batch: Sequence[File]) -> bool:
    return batch[0][1] == PDF


def _batches(files: Iterable[File]) -> Iterator[list[File]]:
    """A PDF is a batch by itself, since it may end its reader."""
    batch: list[File] = []
    size = 0
    for file in files:
        if batch and (size >= BATCH_BYTES or PDF in (file[1], batch[0][1])):
            yield batch
            batch, size = [], 0
        batch.append(file)
        with suppress(OSError):
            size += os.stat(file[0]).st_size * (MARKDOWN_WEIGHT if file[1] == MARKDOWN else 1)
    if batch:
        yield batch
