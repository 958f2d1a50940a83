"""Watched links: what clients add, read and remove, and the queue of those that are due."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import orjson

from linkcheck.store.database import Store
from linkcheck.urls import rough_host

STATES = ("new", "ok", "broken", "denied", "skipped")
ASKED_FOR = 5  # The rank of a check that someone asked for, above that of any link.

DUE = "SELECT id FROM watches WHERE queued = 0 AND due <= ? ORDER BY due LIMIT ?"


class Watch(NamedTuple):
    """A row of `watches`, where the migration explains each column."""

    id: int
    app: str
    url: str
    host_and_app: str
    created: float
    due: float | None
    rank: int
    queued: int
    turn: float
    checked: float | None
    state: str
    reason: str | None
    message: str | None
    problem: str | None
    memory: str
    history: str


_SELECT = f"SELECT {', '.join(Watch._fields)} FROM watches"


def add(store: Store, app: str, urls: Sequence[str], now: float, due: float | None, schedule: str) -> int:
    """How many of them were new. `schedule` is the digest of the schedule that gave `due`."""
    rows = [(app, url, f"{rough_host(url)} {app}", now, due) for url in urls]
    with store.transaction():
        store.execute("INSERT OR IGNORE INTO watch_apps (app, schedule) VALUES (?, ?)", (app, schedule))
        return store.execute_values(
            "INSERT OR IGNORE INTO watches (app, url, host_and_app, created, due) VALUES {values}", rows
        )


def remove_urls(store: Store, app: str, urls: Iterable[str]) -> int:
    sql = "DELETE FROM watches WHERE app = ? AND url IN (SELECT value FROM json_each(?)) RETURNING 1"
    return len(store.execute(sql, (app, orjson.dumps(list(urls)).decode())))


def remove(store: Store, app: str, watch_id: int) -> bool:
    return bool(store.execute("DELETE FROM watches WHERE id = ? AND app = ? RETURNING 1", (watch_id, app)))


def ask_for_check(store: Store, app: str, watch_id: int) -> bool:
    sql = "UPDATE watches SET queued = ? WHERE id = ? AND app = ? RETURNING 1"
    return bool(store.execute(sql, (ASKED_FOR, watch_id, app)))


def get(store: Store, app: str, watch_id: int) -> Watch | None:
    return next(map(Watch._make, store.execute(f"{_SELECT} WHERE id = ? AND app = ?", (watch_id, app))), None)


def newest(store: Store, app: str, *, state: str | None, containing: str, before: int, limit: int) -> list[Watch]:
    """One indexed read for each state, so that a page costs the same however many watches there are."""
    sql = f"{_SELECT} WHERE app = ? AND state = ? AND id < ? AND instr(lower(url), lower(?)) ORDER BY id DESC LIMIT ?"
    rows = [
        row
        for each in ([state] if state else STATES)
        for row in store.execute(sql, (app, each, before, containing, limit))
    ]
    return list(map(Watch._make, sorted(rows, reverse=True)[:limit]))


def count_states(store: Store, app: str) -> dict[str, int]:
    counts = store.execute("SELECT state, count(*) FROM watches WHERE app = ? GROUP BY state", (app,))
    return dict.fromkeys(STATES, 0) | dict(counts)


def any_due(store: Store, now: float) -> bool:
    return bool(store.execute(DUE, (now, 1)))


def queue_due(store: Store, now: float, limit: int) -> None:
    """However many ticks a watch has missed, it is queued once."""
    store.execute(f"UPDATE watches SET queued = rank WHERE id IN ({DUE})", (now, limit))


def next_queue(store: Store, rank: int, after: str) -> str | None:
    """The next host and application that has watches queued at this rank."""
    sql = "SELECT min(host_and_app) FROM watches WHERE queued > 0 AND queued = ? AND host_and_app > ?"
    found: str | None = store.execute(sql, (rank, after))[0][0]
    return found


def queued(store: Store, rank: int, host_and_app: str, limit: int) -> list[Watch]:
    """Those checked longest ago first. A watch stays here until its check is stored, so a kill loses none."""
    sql = f"{_SELECT} WHERE queued > 0 AND queued = ? AND host_and_app = ? ORDER BY turn LIMIT ?"
    return list(map(Watch._make, store.execute(sql, (rank, host_and_app, limit))))


def save_checked(store: Store, checked: Sequence[Watch]) -> None:
    """A watch leaves the queue, unless someone has asked for a check since this one began."""
    names = ("due", "rank", "turn", "checked", "state", "reason", "message", "problem", "memory", "history")
    changes = ", ".join(f"{name} = new.column{at}" for at, name in enumerate(names, 3))
    store.execute_values(
        f"UPDATE watches SET queued = iif(queued > new.column2, queued, 0), {changes}"
        " FROM (VALUES {values}) AS new WHERE id = new.column1",
        [(watch.id, watch.queued, *(getattr(watch, name) for name in names)) for watch in checked],
    )


def known_apps(store: Store) -> list[Any]:
    """Each application that ever added a watch, with the digests of its schedule and its webhook."""
    return store.execute("SELECT app, schedule, webhook FROM watch_apps")


def remember_app(store: Store, app: str, schedule: str, webhook: str) -> None:
    store.execute("REPLACE INTO watch_apps (app, schedule, webhook) VALUES (?, ?, ?)", (app, schedule, webhook))


def reschedule(store: Store, app: str, now: float, ticks: Sequence[tuple[float, float | None]]) -> None:
    """Give each watch that is not due the tick of the first pair whose age limit it is under."""
    due = f"CASE {'WHEN ? - created < ? THEN ? ' * len(ticks)}END" if ticks else "NULL"
    store.execute(
        f"UPDATE watches SET due = {due} WHERE app = ? AND queued = 0 AND (due IS NULL OR due > ?)",
        (*(value for limit, tick in ticks for value in (now, limit, tick)), app, now),
    )
