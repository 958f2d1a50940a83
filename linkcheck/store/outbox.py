"""Deliveries that wait until their receiver accepts them."""

import json
import math
import time
import uuid
from collections.abc import Callable, Mapping
from dataclasses import astuple
from enum import StrEnum
from typing import NamedTuple

from linkcheck.items import timestamp
from linkcheck.net.guard import AddressRules
from linkcheck.store.database import Store

DELIVERY_HEADER = "X-Linkcheck-Delivery"
HELD = math.inf  # The due time of a delivery that waits for an earlier one of its watch.


class Kind(StrEnum):
    """Each kind has a sender of its own, so a command that shares the service's store leaves its alerts alone."""

    CALLBACK = "callback"
    WEBHOOK = "webhook"
    NOTICE = "notice"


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
    for id_, rules, headers, body, attempts in store.execute(
        "UPDATE outbox SET due = ?"
        " WHERE id = (SELECT id FROM outbox WHERE kind = ? AND url = ? AND due <= ? ORDER BY due, id LIMIT 1)"
        " RETURNING id, rules, headers, body, attempts",
        (now + lease, kind, url, now),
    ):
        values = (tuple(value) if isinstance(value, list) else value for value in json.loads(rules))
        return Delivery(id_, url, AddressRules(*values), json.loads(headers), body, attempts)  # type: ignore[arg-type]
    return None


def delivered(store: Store, delivery: Delivery) -> None:
    _remove(store, delivery.id)


def discard(store: Store, app: str, delivery_id: int) -> bool:
    with store.transaction():
        own = store.execute("SELECT 1 FROM outbox WHERE id = ? AND app = ?", (delivery_id, app))
        if own:
            _remove(store, delivery_id)
    return bool(own)


def postpone(store: Store, delivery: Delivery, seconds: float, error: str) -> None:
    store.execute(
        "UPDATE outbox SET attempts = attempts + 1, due = ?, last_error = ? WHERE id = ?",
        (time.time() + seconds, error, delivery.id),
    )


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


def readdress_webhooks(store: Store, app: str, url: str, sign: Callable[[bytes], Mapping[str, str]]) -> None:
    """Send what waits to another address, with other signatures. The deliveries keep their ids."""
    after = 0
    while rows := store.execute(
        "SELECT id, body FROM outbox WHERE app = ? AND id > ? AND +kind = ? ORDER BY id LIMIT 1000",
        (app, after, Kind.WEBHOOK),
    ):
        for after, body in rows:
            store.execute(
                "UPDATE outbox SET url = ?, headers = json_patch(headers, ?) WHERE id = ?",
                (url, json.dumps(sign(body)), after),
            )


def _remove(store: Store, delivery_id: int) -> None:
    for watch, url in store.execute("DELETE FROM outbox WHERE id = ? RETURNING watch, url", (delivery_id,)):
        if following := _first_of_watch(store, watch, url):
            store.execute("UPDATE outbox SET due = 0 WHERE id = ? AND due = ?", (following, HELD))


def _first_of_watch(store: Store, watch: int | None, url: str) -> int | None:
    if watch is None:
        return None
    first: int | None = store.execute("SELECT min(id) FROM outbox WHERE watch = ? AND url = ?", (watch, url))[0][0]
    return first
