"""Writing a list's rows. Those of a long list are written by a child process, while its parent goes on reading."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cache

from linkcheck.errors import StoreError
from linkcheck.processes.spawn import Spawned, spawn
from linkcheck.store.database import Store
from linkcheck.store.links import Statement

# About 50,000 plain links. A list that mixes many hosts rewrites much of the index in each transaction.
BYTES_PER_TRANSACTION = 3_000_000


class Inserter:
    """A thread would not do: it would wait for Python's lock several times in each statement."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: list[Statement] = []
        self._bytes = 0
        self._child: _Child | None = None
        # In a caller's transaction, a child would wait for ever for the store's lock.
        self._may_spawn = not store.db.conn.in_transaction and (os.cpu_count() or 1) > 1

    def add(self, statements: Iterable[Statement], size: int) -> None:
        """`size` is about how many bytes of text they hold."""
        self._waiting += statements
        self._bytes += size
        if self._bytes >= BYTES_PER_TRANSACTION:
            self._write(has_more=True)

    def finish(self) -> None:
        """Everything is in the store once this returns."""
        self._write(has_more=False)
        if self._child:
            self._child.wait(leaving=0)

    def close(self) -> None:
        """Nothing more is written once this returns."""
        if self._child:
            self._child.stop()

    def _write(self, *, has_more: bool) -> None:
        statements, self._waiting, self._bytes = self._waiting, [], 0
        if self._child:
            self._child.send(statements)
            self._child.wait(leaving=1)
            return
        if has_more and self._may_spawn:  # It starts up while these are written.
            self._child = _Child(spawn(__name__), self._store.path)
        _execute(self._store, statements)


class _Child:
    def __init__(self, spawned: Spawned, path: str) -> None:
        from linkcheck.processes.channel import BlockingChannel

        self._spawned, self._path, self._channel = spawned, path, BlockingChannel(spawned.socket)
        self._unanswered = 0

    def send(self, statements: list[Statement]) -> None:
        self._unanswered += 1
        with suppress(ConnectionError):  # `wait` tells of it.
            self._channel.send(self._unanswered, "execute", (self._path, statements))

    def wait(self, *, leaving: int) -> None:
        try:
            while self._unanswered > leaving:
                for _, problem in self._channel.receive():
                    self._unanswered -= 1
                    if problem:
                        raise problem
        except ConnectionError:
            raise StoreError(f"the process that writes the list to the store {self._path} ended early") from None

    def stop(self) -> None:
        self._spawned.kill()
        self._spawned.socket.close()


def _execute(store: Store, statements: list[Statement]) -> None:
    with store.transaction():
        for statement in statements:
            store.execute(*statement)


class _Served:
    def __init__(self) -> None:
        self._store_at = cache(Store)

    def execute(self, path: str, statements: list[Statement]) -> None:
        _execute(self._store_at(path), statements)


if __name__ == "__main__":
    from linkcheck.processes.child import serve_in_turn

    serve_in_turn(_Served())
