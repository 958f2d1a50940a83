"""What happened to an application's watches: changes of state, alerts, and removals by a condition."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import orjson

from linkcheck.store.database import Store

HISTORY_LENGTH = 50  # For each watch.
ALERT = "alert: "  # Before the name of the condition.
REMOVED = "removed"
FORGOTTEN_PER_STATEMENT = 5000

Kind = Literal["news", "alerts"]

_KINDS = {"news": "is_news", "alerts": f"event GLOB '{ALERT}*'"}  # Each has an index with these very words.


class NewEvent(NamedTuple):
    app: str
    watch: int | None
    at: float
    event: str
    detail: str
    about: str | None = None  # With it, the event outlives its watch.
    is_news: bool = False


class Event(NamedTuple):
    id: int
    watch: int | None  # None if it has been removed, or there was none.
    at: float
    event: str
    detail: str
    about: str  # Not yet masked.
    name: str


_ADD = f"INSERT INTO watch_events ({', '.join(NewEvent._fields)}) VALUES {{values}}"


def add(store: Store, events: Sequence[NewEvent]) -> None:
    store.execute_values(_ADD, events)


def add_one(store: Store, event: NewEvent) -> int:
    add(store, [event])
    return int(store.execute("SELECT last_insert_rowid()")[0][0])


def trim(store: Store, watch_ids: Sequence[int]) -> None:
    """Each of these watches keeps only its latest events."""
    store.execute(
        "DELETE FROM watch_events WHERE id IN (SELECT old.id FROM json_each(?) AS asked CROSS JOIN watch_events AS old"
        " ON old.watch = asked.value AND old.id <="
        " (SELECT id FROM watch_events WHERE watch = asked.value ORDER BY id DESC LIMIT 1 OFFSET ?))",
        (orjson.dumps(watch_ids).decode(), HISTORY_LENGTH),
    )


def forget_orphans(store: Store, before: float) -> None:
    """The old events that belong to no watch, which nothing else bounds."""
    while store.execute(
        "DELETE FROM watch_events WHERE id IN (SELECT id FROM watch_events WHERE about IS NOT NULL AND at < ?"
        " AND NOT EXISTS (SELECT 1 FROM watches WHERE watches.id = watch) LIMIT ?) RETURNING 1",
        (before, FORGOTTEN_PER_STATEMENT),
    ):
        pass


def of_watch(store: Store, watch_id: int) -> list[Event]:
    return _select(store, "watch = ?", watch_id, limit=HISTORY_LENGTH)


def newest(store: Store, app: str, kind: Kind, before: int, limit: int) -> list[Event]:
    return _select(store, f"{_KINDS[kind]} AND events.app = ? AND events.id < ?", app, before, limit=limit)


def ids_after(store: Store, app: str, kind: Kind, after: int, limit: int) -> list[int]:
    """Of the next events that are newer than one, oldest first."""
    sql = f"SELECT id FROM watch_events WHERE {_KINDS[kind]} AND app = ? AND id > ? ORDER BY id LIMIT ?"
    return [event_id for (event_id,) in store.execute(sql, (app, after, limit))]


def _select(store: Store, where: str, *parameters: Any, limit: int) -> list[Event]:
    """The newest first."""
    rows = store.execute(
        "SELECT events.id, watches.id, at, event, detail, coalesce(about, url, ''), coalesce(name, '')"
        f" FROM watch_events AS events LEFT JOIN watches ON watches.id = watch WHERE {where}"
        " ORDER BY events.id DESC LIMIT ?",
        (*parameters, limit),
    )
    return list(map(Event._make, rows))
