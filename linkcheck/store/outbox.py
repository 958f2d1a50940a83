"""Deliveries that wait until their receiver accepts them."""

import json
import time
import uuid
from collections.abc import Mapping
from dataclasses import astuple
from typing import NamedTuple

from linkcheck.items import timestamp
from linkcheck.net.addresses import AddressRules
from linkcheck.store.database import Store

DELIVERY_HEADER = "X-Linkcheck-Delivery"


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
) -> None:
    """Call it in the transaction that stores what the delivery tells of. Every attempt carries the same id."""
    sent = {"Content-Type": "application/json", DELIVERY_HEADER: str(uuid.uuid4()), **headers}
    store.execute(
        "INSERT INTO outbox (run, app, url, rules, headers, body, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
        (run, app, url, json.dumps(astuple(rules)), json.dumps(sent), body, timestamp()),
    )


def receivers_due(store: Store) -> list[str]:
    return [url for (url,) in store.execute("SELECT DISTINCT url FROM outbox WHERE due <= ?", (time.time(),))]


def claim(store: Store, url: str, lease: float) -> Delivery | None:
    """The receiver's longest-due delivery, which other processes then leave alone for `lease` seconds."""
    now = time.time()
    for id_, rules, headers, body, attempts in store.execute(
        "UPDATE outbox SET due = ?"
        " WHERE id = (SELECT id FROM outbox WHERE url = ? AND due <= ? ORDER BY due, id LIMIT 1)"
        " RETURNING id, rules, headers, body, attempts",
        (now + lease, url, now),
    ):
        values = (tuple(value) if isinstance(value, list) else value for value in json.loads(rules))
        return Delivery(id_, url, AddressRules(*values), json.loads(headers), body, attempts)  # type: ignore[arg-type]
    return None


def delivered(store: Store, delivery: Delivery) -> None:
    store.execute("DELETE FROM outbox WHERE id = ?", (delivery.id,))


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
