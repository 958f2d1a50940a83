"""Watched links: adding and editing them, and the queue of those that are due."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import orjson

from linkcheck.store import outbox
from linkcheck.store.database import Store
from linkcheck.store.search import fingerprint, searchable
from linkcheck.urls import rough_host

ASKED_FOR = 5  # The rank of a check that someone asked for, above that of any link.

DUE = "SELECT id FROM watches WHERE queued = 0 AND due <= ? ORDER BY due LIMIT ?"


class Watch(NamedTuple):
    """A row of `watches`, where the migrations explain each column."""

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
    name: str
    tags: str
    failure_text: str
    extra: str
    paused: int
    since: float | None
    inconclusive: int
    last_check: str | None
    uptime: str
    listed_as: str


class Labels(NamedTuple):
    """What a client says of a watch beside its link."""

    name: str = ""
    tags: Sequence[str] = ()
    failure_text: Sequence[str] = ()


NO_LABELS = Labels()

_SELECT = f"SELECT {', '.join(Watch._fields)} FROM watches"
_ADD = (
    "INSERT OR IGNORE INTO watches"
    " (fingerprint, url, host_and_app, searchable, extra, app, created, due, name, tags, failure_text)"
    " SELECT * FROM (VALUES {values})"
)
_UNLESS_WATCHED = " WHERE NOT EXISTS (SELECT 1 FROM watches WHERE fingerprint = column1 AND +app = column6)"
_CHECKED = (
    *("rank", "turn", "checked", "state", "reason", "message", "problem", "memory"),
    *("since", "inconclusive", "last_check", "uptime"),
)


def add(
    store: Store,
    app: str,
    urls: Sequence[str],
    now: float,
    due: float | None,
    schedule: str,
    *,
    labels: Labels = NO_LABELS,
    columns: Mapping[str, Mapping[str, Any]] | None = None,
    each_spelling: bool = False,
) -> int:
    """How many of them were new. `schedule` is the digest of the application's; `columns` are by link."""
    rows: dict[str | int, tuple[Any, ...]] = {}
    common = (app, now, due, labels.name, _json(labels.tags), _json(labels.failure_text))
    for url in urls:
        mark, cells = fingerprint(app, url), (columns or {}).get(url, {})
        text = searchable(url, labels.name, labels.tags, cells.values())
        row = (mark, url, f"{rough_host(url)} {app}", text, _json(cells), *common)
        rows.setdefault(url if each_spelling else mark, row)
    with store.transaction():
        store.execute("INSERT OR IGNORE INTO watch_apps (app, schedule) VALUES (?, ?)", (app, schedule))
        return store.execute_values(_ADD if each_spelling else _ADD + _UNLESS_WATCHED, list(rows.values()))


def relabel(store: Store, watch: Watch, labels: Labels) -> None:
    text = searchable(watch.url, labels.name, labels.tags, orjson.loads(watch.extra).values())
    store.execute(
        "UPDATE watches SET name = ?, tags = ?, failure_text = ?, searchable = ? WHERE id = ?",
        (labels.name, _json(labels.tags), _json(labels.failure_text), text, watch.id),
    )


def remove_urls(store: Store, app: str, urls: Iterable[str]) -> int:
    sql = "DELETE FROM watches WHERE app = ? AND url IN (SELECT value FROM json_each(?)) RETURNING id"
    with store.transaction():
        removed = [watch_id for (watch_id,) in store.execute(sql, (app, _json(list(urls))))]
        outbox.discard_for_watches(store, removed)
    return len(removed)


def remove(store: Store, app: str, watch_id: int) -> None:
    """For a condition: the alerts that wait are still sent."""
    store.execute("DELETE FROM watches WHERE id = ? AND app = ?", (watch_id, app))


def ask_for_check(store: Store, app: str, watch_id: int) -> None:
    store.execute("UPDATE watches SET queued = ? WHERE id = ? AND app = ?", (ASKED_FOR, watch_id, app))


def get(store: Store, app: str, watch_id: int) -> Watch | None:
    return next(iter(select(store, "id = ? AND app = ?", watch_id, app)), None)


def select(store: Store, where: str, *parameters: Any) -> list[Watch]:
    """For this package's own queries: `where` is SQL."""
    return list(map(Watch._make, store.execute(f"{_SELECT} WHERE {where}", parameters)))


def still_watched(store: Store, ids: Sequence[int]) -> set[int]:
    sql = "SELECT json_group_array(id) FROM watches WHERE id IN (SELECT value FROM json_each(?))"
    return set(orjson.loads(store.execute(sql, (_json(ids),))[0][0]))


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
    """A watch leaves the queue, unless someone has asked for a check, or changed its texts, since this one began."""
    changes = ", ".join(f"{name} = new.column{at}" for at, name in enumerate(_CHECKED, 5))
    store.execute_values(
        "UPDATE watches SET queued = iif(queued > new.column2 OR failure_text != new.column3, queued, 0),"
        f" due = iif(paused, NULL, new.column4), {changes} FROM (VALUES {{values}}) AS new WHERE id = new.column1",
        list(map(attrgetter("id", "queued", "failure_text", "due", *_CHECKED), checked)),
    )


def count_checks(store: Store, verdicts: Counter[str]) -> None:
    store.execute_values(
        "INSERT INTO watch_checks VALUES {values} ON CONFLICT DO UPDATE SET checks = checks + excluded.checks",
        list(verdicts.items()),
    )


def totals(store: Store) -> tuple[dict[str, int], dict[str, int]]:
    """Of all applications together: checks by verdict, and watches by how they are listed."""
    listed = store.execute("SELECT listed_as, sum(watches) FROM watch_counts GROUP BY 1")
    return dict(store.execute("SELECT verdict, checks FROM watch_checks")), dict(listed)


def known_apps(store: Store) -> list[Any]:
    """Each application that ever added a watch, with the digests of its schedule and its webhook."""
    return store.execute("SELECT app, schedule, webhook FROM watch_apps")


def remember_app(store: Store, app: str, schedule: str, webhook: str) -> None:
    store.execute("REPLACE INTO watch_apps (app, schedule, webhook) VALUES (?, ?, ?)", (app, schedule, webhook))


def reschedule(store: Store, app: str, now: float, ticks: Sequence[tuple[float, float | None]]) -> None:
    """Give each watch that is not due the tick of the first pair whose age limit it is under."""
    due = f"CASE {'WHEN ? - created < ? THEN ? ' * len(ticks)}END" if ticks else "NULL"
    store.execute(
        f"UPDATE watches SET due = {due} WHERE app = ? AND queued = 0 AND NOT paused AND (due IS NULL OR due > ?)",
        (*(value for limit, tick in ticks for value in (now, limit, tick)), app, now),
    )


def client_webhook(store: Store, app: str) -> tuple[str, str] | None:
    """The address and the secret that were set through the page or the API."""
    return next(iter(store.execute("SELECT url, secret FROM client_webhooks WHERE app = ?", (app,))), None)


def set_client_webhook(store: Store, app: str, url_and_secret: tuple[str, str] | None) -> None:
    if url_and_secret:
        store.execute("REPLACE INTO client_webhooks VALUES (?, ?, ?)", (app, *url_and_secret))
    else:
        store.execute("DELETE FROM client_webhooks WHERE app = ?", (app,))


def _json(value: Any) -> str:
    return orjson.dumps(value, default=str).decode()
