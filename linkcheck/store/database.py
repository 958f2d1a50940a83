"""Opening the store, and its transactions."""

import asyncio
import os
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import sqlite_utils
from filelock import FileLock, Timeout

from linkcheck.errors import StoreError, UnusableStore
from linkcheck.store import provenance, schema

APPLICATION_ID = 0x4C4E4B43  # "LNKC"
BUSY_SECONDS = 60
CACHE_KB, READER_CACHE_KB = 32_000, 2_000
ROWS_PER_STATEMENT = 500
KEPT_STATEMENTS = 32  # Each number of rows makes another statement, of up to a megabyte.

P = ParamSpec("P")
T = TypeVar("T")


class Store:
    """One connection, for one thread at a time. Several stores, in any processes, can share a file."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, is_found = os.path.realpath(path), path == provenance.FOUND
        if is_found and os.path.lexists(path):
            provenance.refuse_if_committed()
        try:
            if not os.path.exists(self.path):
                # Links and options can hold secrets. SQLite gives its side files the same mode.
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            connection = sqlite3.connect(
                self.path,
                BUSY_SECONDS,
                isolation_level=None,
                check_same_thread=False,
                cached_statements=KEPT_STATEMENTS,
            )
        except (OSError, sqlite3.Error) as error:
            why = error.strerror if isinstance(error, OSError) else error
            raise UnusableStore(f"cannot open the store {self.path}: {why}") from error
        with self._translating_errors():
            self.db = sqlite_utils.Database(connection, execute_plugins=False)
            self._migrate()
            is_marked = self.execute("PRAGMA user_version") == [(provenance.mark_of(self.path),)]
            if path == provenance.NAMED and not is_marked:
                self._mark()
            self.is_trusted = is_marked or not is_found
            self.db.execute("PRAGMA synchronous = NORMAL")  # With WAL this survives a kill; a power cut costs rechecks.
            # A list that mixes many hosts touches a page of the index for each, in every transaction.
            self.db.execute(f"PRAGMA cache_size = -{CACHE_KB}")
            self.db.execute("PRAGMA wal_autocheckpoint = 10000")
            self.db.execute("PRAGMA journal_size_limit = 64000000")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.db.close()

    def keep_little(self) -> None:
        """For a connection that mostly reads from now on. Another's commit empties its cache anyway."""
        self.execute(f"PRAGMA cache_size = -{READER_CACHE_KB}")

    def execute(self, sql: str, parameters: Sequence[Any] | dict[str, Any] = ()) -> list[Any]:
        """All the rows at once, so that no read stays open and holds the log back."""
        try:
            return self.db.conn.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise self._translated(error) from error

    def execute_values(self, sql: str, rows: Sequence[Sequence[Any]]) -> int:
        """Run `sql` with `{values}` standing for the rows, and return how many rows it changed.

        Unlike `executemany`, this needs Python's lock once per statement and not once per row, which is what lets a
        writer's thread keep up beside a busy event loop.
        """
        changed = 0
        for start in range(0, len(rows), ROWS_PER_STATEMENT):
            part = rows[start : start + ROWS_PER_STATEMENT]
            values = ",".join([f"({','.join('?' * len(part[0]))})"] * len(part))
            self.execute(sql.format(values=values), list(chain.from_iterable(part)))
            changed += self.execute("SELECT changes()")[0][0]
        return changed

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Takes the write lock at once: upgrading a read later would fail instead of waiting. It may be nested."""
        if self.db.conn.in_transaction:
            yield
            return
        with self._translating_errors():
            self.db.execute("BEGIN IMMEDIATE")
            try:
                yield
                self.db.commit()
            finally:
                self.db.rollback()

    def try_lock(self, name: str) -> "Lock | None":
        """A lock that the system frees when its holder dies; None if someone has it."""
        lock = FileLock(f"{self.path}-{name}.lock", mode=0o600, thread_local=False, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            return None
        except OSError as error:
            raise StoreError(f"cannot make a lock beside the store {self.path}: {error.strerror}") from error
        return Lock(lock)

    def _migrate(self) -> None:
        migrations, known = schema.migrations()
        if self._applied(migrations, known) == known:
            return
        # Turning WAL on does not wait for other connections, and cannot be done in a transaction.
        with FileLock(f"{self.path}-setup.lock", mode=0o600):
            self.db.enable_wal()
            with self.transaction():
                self.db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                if not self.execute("SELECT 1 FROM sqlite_master LIMIT 1"):
                    self._mark()
                migrations.apply(self.db)
            os.chmod(self.path, 0o600)
            _remove(f"{self.path}-setup.lock")

    def _mark(self) -> None:
        self.db.execute(f"PRAGMA user_version = {provenance.mark_of(self.path)}")

    def _applied(self, migrations: sqlite_utils.Migrations, known: set[str]) -> set[str]:
        owner, tables = self.execute("SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id")[0]
        if tables and owner != APPLICATION_ID:
            raise UnusableStore(f"{self.path} is another program's database; name another store with --db")
        applied = {migration.name for migration in migrations.applied(self.db)}
        if applied - known:
            raise UnusableStore(f"{self.path} was written by a newer linkcheck; upgrade, or name another with --db")
        return applied

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise self._translated(error) from error

    def _translated(self, error: Exception) -> StoreError:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_NOTADB:
            return UnusableStore(f"{self.path} is not a linkcheck store; name another with --db")
        return StoreError(f"cannot use the store {self.path}: {error}")


class Lock:
    def __init__(self, lock: FileLock) -> None:
        self._lock = lock

    def release(self) -> None:
        if self._lock.is_locked:
            _remove(self._lock.lock_file)
            self._lock.release()


class Writer:
    """Runs writes on a thread with its own connection, so that a busy file never stalls the event loop."""

    def __init__(self, path: str) -> None:
        self._store = Store(path)
        self._thread = ThreadPoolExecutor(1, "store")

    async def write(self, change: Callable[Concatenate[Store, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Call `change(store, ...)` in one transaction. Once asked for, it happens even if the caller is cancelled."""

        def transact() -> T:
            with self._store.transaction():
                return change(self._store, *args, **kwargs)

        return await asyncio.shield(asyncio.wrap_future(self._thread.submit(transact)))

    def close(self) -> None:
        self._thread.shutdown()
        self._store.close()


def _remove(path: str) -> None:
    with suppress(OSError):  # Windows keeps a locked file; an empty one left behind does no harm.
        os.unlink(path)
