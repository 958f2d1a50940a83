"""Deliveries that wait until their receiver accepts them."""

import json
import logging
import math
import time
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import astuple
from enum import StrEnum
from typing import Literal, NamedTuple

from linkcheck.items import timestamp
from linkcheck.net.guard import AddressRules
from linkcheck.store import receipts
from linkcheck.store.database import Store
from linkcheck.store.notes import set_note

logger = logging.getLogger(__name__)

DELIVERY_HEADER = "X-Linkcheck-Delivery"
LIFE_DAYS = 7  # One that has not arrived by then is dropped.
EXPIRED_PER_STEP = 1000
DROPPED_NOTE = "dropped callbacks"
HELD = math.inf  # The due time of a delivery that waits for an earlier one of its watch.


class Kind(StrEnum):
    """Each kind has a sender of its own, so a command that shares the service's store leaves its alerts alone."""

    CALLBACK = "callback"
    WEBHOOK = "webhook"
    NOTICE = "notice"
    RUN_NOTICE = "run_notice"  # Of --notify. The next command for the same address sends what is left.


class Waiting(NamedTuple):
    id: int
    kind: Kind
    url: str
    run: int | None
    about: str | None
    created_at: str
    attempts: int
    due: float
    last_error: str | None


class Delivery(NamedTuple):
    id: int
    url: str
    rules: AddressRules
    headers: dict[str, str]
    body: bytes
    attempts: int
    command_run: int | None = None  # The run that it tells of, unless that is the service's.


def enqueue(
    store: Store,
    url: str,
    rules: AddressRules,
    headers: Mapping[str, str],
    body: bytes,
    *,
    run: int | None = None,
    app: str | None = None,
    kind: Kind = Kind.CALLBACK,
    watch: int | None = None,
    about: str | None = None,
) -> None:
    """Call it in the transaction that stores what the delivery tells of. Every attempt carries the same id."""
    sent = {"Content-Type": "application/json", DELIVERY_HEADER: str(uuid.uuid4()), **headers}
    due = HELD if _first_of_watch(store, watch, url) else 0
    store.execute(
        "INSERT INTO outbox (run, app, kind, watch, about, url, rules, headers, body, created_at, due)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (run, app, kind, watch, about, url, json.dumps(astuple(rules)), json.dumps(sent), body, timestamp(), due),
    )


def receivers_due(store: Store, kind: Kind) -> list[str]:
    """It steps through the index from receiver to receiver, so the number of deliveries that wait costs nothing."""
    rows = store.execute(
        "WITH RECURSIVE receivers (address) AS ("
        " SELECT min(url) FROM outbox WHERE kind = :kind UNION ALL"
        " SELECT (SELECT min(url) FROM outbox WHERE kind = :kind AND url > address) FROM receivers"
        " WHERE address IS NOT NULL)"
        " SELECT address FROM receivers"
        " WHERE EXISTS (SELECT 1 FROM outbox WHERE kind = :kind AND url = address AND due <= :now)",
        {"kind": kind, "now": time.time()},
    )
    return [url for (url,) in rows]


def claim(store: Store, kind: Kind, url: str, lease: float) -> Delivery | None:
    """The receiver's longest-due delivery, which other processes then leave alone for `lease` seconds."""
    now = time.time()
    for id_, rules, headers, body, attempts, run in store.execute(
        "UPDATE outbox SET due = ?"
        " WHERE id = (SELECT id FROM outbox WHERE kind = ? AND url = ? AND due <= ? ORDER BY due, id LIMIT 1)"
        " RETURNING id, rules, headers, body, attempts, iif(app IS NULL, run, NULL)",
        (now + lease, kind, url, now),
    ):
        values = (tuple(value) if isinstance(value, list) else value for value in json.loads(rules))
        allowed = AddressRules(*values)  # type: ignore[arg-type]
        return Delivery(id_, url, allowed, json.loads(headers), body, attempts, run)
    return None


def delivered(store: Store, delivery: Delivery) -> None:
    _remove(store, delivery.id, "delivered")


def discard(store: Store, app: str, delivery_id: int) -> bool:
    with store.transaction():
        own = store.execute("SELECT 1 FROM outbox WHERE id = ? AND app = ?", (delivery_id, app))
        if own:
            _remove(store, delivery_id, "discarded")
    return bool(own)


def postpone(store: Store, delivery: Delivery, seconds: float, error: str) -> None:
    store.execute(
        "UPDATE outbox SET attempts = attempts + 1, due = ?, last_error = ? WHERE id = ?",
        (time.time() + seconds, error, delivery.id),
    )


def end_of_life() -> str:
    """A delivery that was made before this moment is due to be dropped."""
    return timestamp(time.time() - LIFE_DAYS * 86400)


def expire_at(store: Store, kind: Kind, url: str) -> None:
    """For a receiver that has just failed, so that a delivery gets its chance however long we ourselves were off."""
    sql = "SELECT id FROM outbox INDEXED BY outbox_by_age WHERE kind = ? AND url = ? AND created_at < ? LIMIT ?"
    expire(store, [id_ for (id_,) in store.execute(sql, (kind, url, end_of_life(), EXPIRED_PER_STEP))])


def alerts_made_by(store: Store, moment: str) -> list[int]:
    return [id_ for (id_,) in store.execute("SELECT id FROM outbox WHERE run IS NULL AND created_at <= ?", (moment,))]


def expire(store: Store, delivery_ids: Iterable[int]) -> None:
    """Gives up on them, and says so in the log and in their runs' summaries. Call it in a transaction."""
    for delivery_id in delivery_ids:
        sql = "SELECT kind, run, about, created_at, last_error FROM outbox WHERE id = ?"
        for kind, run, about, created_at, error in store.execute(sql, (delivery_id,)):
            why = (error or "it was never tried").rstrip(".")
            what = about or f"results of run {run}"
            logger.warning("a %s of %s is dropped undelivered (%s): %r", kind, created_at, why, what)
            if run:
                set_note(store, run, DROPPED_NOTE, f"Some callbacks were dropped undelivered ({why}).")
            _remove(store, delivery_id, "expired")


def has_dropped(store: Store, run_id: int) -> bool:
    return bool(store.execute("SELECT 1 FROM run_notes WHERE run = ? AND topic = ?", (run_id, DROPPED_NOTE)))


def discard_for_watches(store: Store, watch_ids: Iterable[int]) -> None:
    """For watches that their client has removed. One that a condition removes still has its last alert to send."""
    sql = "SELECT id FROM outbox WHERE watch IN (SELECT value FROM json_each(?))"
    for (delivery_id,) in store.execute(sql, (json.dumps(list(watch_ids)),)):
        _remove(store, delivery_id, "discarded")


def is_asked_for(store: Store, kind: Kind, url: str) -> bool:
    """Someone has asked for a delivery to this receiver to be tried at once."""
    return bool(store.execute("SELECT 1 FROM outbox WHERE kind = ? AND url = ? AND due < 0 LIMIT 1", (kind, url)))


def retry_now(store: Store, run_id: int) -> None:
    """For the run's owner, which sends to one receiver one at a time and so needs no lease against itself."""
    store.execute("UPDATE outbox SET due = 0 WHERE run = ?", (run_id,))


def waiting(store: Store, run_id: int) -> tuple[int, str | None]:
    """How many of a run's deliveries wait, and why one of them last failed."""
    count, error = store.execute("SELECT count(*), max(last_error) FROM outbox WHERE run = ?", (run_id,))[0]
    return count, error


def waiting_for_app(store: Store, app: str, after: int, limit: int) -> list[Waiting]:
    """Oldest first."""
    columns = ", ".join(Waiting._fields)
    rows = store.execute(
        f"SELECT {columns} FROM outbox WHERE app = ? AND id > ? ORDER BY id LIMIT ?", (app, after, limit)
    )
    return [Waiting(*row) for row in rows]


def count_for_app(store: Store, app: str) -> int:
    return int(store.execute("SELECT count(*) FROM outbox WHERE app = ?", (app,))[0][0])


def free_claims(store: Store, kind: Kind) -> None:
    """For the only sender of a kind, as it starts: what its forerunner had claimed or put off is due at once."""
    store.execute("UPDATE outbox SET due = 0 WHERE kind = ? AND due > ? AND due < ?", (kind, time.time(), HELD))


def _remove(store: Store, delivery_id: int, fate: Literal["delivered", "discarded", "expired"]) -> None:
    receipts.settle(store, delivery_id, fate)
    for watch, url in store.execute("DELETE FROM outbox WHERE id = ? RETURNING watch, url", (delivery_id,)):
        if following := _first_of_watch(store, watch, url):
            store.execute("UPDATE outbox SET due = 0 WHERE id = ? AND due = ?", (following, HELD))


def _first_of_watch(store: Store, watch: int | None, url: str) -> int | None:
    if watch is None:
        return None
    first: int | None = store.execute("SELECT min(id) FROM outbox WHERE watch = ? AND url = ?", (watch, url))[0][0]
    return first
