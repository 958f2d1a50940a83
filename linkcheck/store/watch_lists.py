"""Finding an application's watches, and acting on many at once."""

import time
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import orjson

from linkcheck.store import outbox
from linkcheck.store.database import Store
from linkcheck.store.search import phrases, slices
from linkcheck.store.watches import ASKED_FOR, Watch, select

LISTED_AS = ("broken", "unsure", "denied", "skipped", "new", "ok", "paused")  # The worst first.
NO_LAST_ID = 2**62
ROWS_PER_STATEMENT = 5000  # Others that write to the store wait for no more than this.
MAX_AHEAD_OF_ALL = 100  # More checks than these, asked for together, queue as those that are due do.

Action = Literal["check", "pause", "resume", "remove"]

_CHOSEN = "id IN (SELECT value FROM json_each(:ids))"
_ACTIONS = {
    "check": f"UPDATE watches SET queued = {ASKED_FOR} WHERE {_CHOSEN}",
    "check in turn": f"UPDATE watches SET due = :now WHERE {_CHOSEN}",
    "pause": f"UPDATE watches SET paused = TRUE, queued = 0, due = NULL WHERE {_CHOSEN} AND NOT paused",
    # The time since its last check was not watched, and a check that comes long after its due time sees to that.
    "resume": f"UPDATE watches SET paused = FALSE, due = coalesce(checked, :now) WHERE {_CHOSEN} AND paused",
    "remove": f"DELETE FROM watches WHERE {_CHOSEN}",
}


class Filter(NamedTuple):
    state: str | None = None  # One of LISTED_AS.
    containing: str = ""
    tag: str = ""
    ids: Sequence[int] | None = None
    before: int = NO_LAST_ID

    @property
    def states(self) -> Sequence[str]:
        return [self.state] if self.state else LISTED_AS


def count(store: Store, app: str, wanted: Filter) -> dict[str, int]:
    """For each state, whichever one the filter asks for."""
    if wanted.ids is None and not wanted.tag and not phrases(wanted.containing) and wanted.before == NO_LAST_ID:
        counts = store.execute("SELECT listed_as, watches FROM watch_counts WHERE app = ?", (app,))
        return dict.fromkeys(LISTED_AS, 0) | dict(counts)
    conditions = ((state, *_where(app, state, wanted)) for state in LISTED_AS)
    return {
        state: store.execute(f"SELECT count(*) FROM watches WHERE {where}", values)[0][0]
        for state, where, values in conditions
    }


def newest(store: Store, app: str, wanted: Filter, limit: int) -> list[Watch]:
    """One indexed read for each state, so that a page costs the same however many watches there are."""
    found = (watch for state in wanted.states for watch in _read(store, app, state, wanted, 0, limit))
    return sorted(found, reverse=True)[:limit]


def worst_first(store: Store, app: str, wanted: Filter, counts: dict[str, int], offset: int, limit: int) -> list[Watch]:
    parts = slices({state: counts[state] for state in wanted.states}, offset, limit)
    return [watch for state, skip, take in parts for watch in _read(store, app, state, wanted, skip, take)]


def latest_to_break(store: Store, app: str, limit: int) -> list[Watch]:
    latest = (
        "SELECT id FROM watches INDEXED BY broken_watches WHERE app = ? AND listed_as = 'broken'"
        " ORDER BY since DESC LIMIT ?"
    )
    return select(store, f"id IN ({latest}) ORDER BY since DESC", app, limit)


def last_id(store: Store, app: str) -> int:
    latest = newest(store, app, Filter(), 1)
    return latest[0].id if latest else 0


def act(store: Store, app: str, action: Action, wanted: Filter) -> int:
    """Returns how many watches it changed."""
    ids: list[int] = []
    for state in wanted.states:
        where, values = _where(app, state, wanted)
        ids += orjson.loads(store.execute(f"SELECT json_group_array(id) FROM watches WHERE {where}", values)[0][0])
    sql, changed = _ACTIONS["check in turn" if action == "check" and len(ids) > MAX_AHEAD_OF_ALL else action], 0
    for start in range(0, len(ids), ROWS_PER_STATEMENT):
        part = ids[start : start + ROWS_PER_STATEMENT]
        with store.transaction():
            store.execute(sql, {"ids": orjson.dumps(part).decode(), "now": time.time()})
            changed += store.execute("SELECT changes()")[0][0]
            if action == "remove":
                outbox.discard_for_watches(store, part)
    return changed


def _read(store: Store, app: str, state: str, wanted: Filter, offset: int, limit: int) -> list[Watch]:
    where, values = _where(app, state, wanted)
    return select(store, f"{where} ORDER BY id DESC LIMIT ? OFFSET ?", *values, limit, offset)


def _where(app: str, state: str, wanted: Filter) -> tuple[str, list[Any]]:
    unindexed = "" if wanted.ids is None else "+"  # Then the ids are the quickest way.
    conditions: list[tuple[str, Any]] = [
        (f"{unindexed}app = ?", app),
        ("listed_as = ?", state),
        ("id < ?", wanted.before),
    ]
    conditions += [("instr(searchable, ?)", phrase) for phrase in phrases(wanted.containing)]
    if wanted.tag:
        conditions.append(("tags != '[]' AND ? IN (SELECT value FROM json_each(tags))", wanted.tag))
    if wanted.ids is not None:
        conditions.append(("id IN (SELECT value FROM json_each(?))", orjson.dumps(wanted.ids).decode()))
    return " AND ".join(sql for sql, _ in conditions), [value for _, value in conditions]
