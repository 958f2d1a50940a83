"""What became of each delivery of an alert. The outbox holds one only while it waits."""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from linkcheck.store.database import Store

Fate = Literal["waits", "delivered", "discarded", "expired"]

HURRIED = -1  # The due time of a delivery that someone wants tried at once.


class Receipt(NamedTuple):
    delivery: int
    receiver: str
    fate: Fate
    settled: float | None
    attempts: int | None  # This and the next are known while it waits.
    last_error: str | None


def open_for_latest(store: Store, event_id: int, receiver: str) -> None:
    """For the delivery that this transaction has just put in the outbox."""
    store.execute(
        "INSERT INTO receipts (delivery, event, receiver) SELECT max(id), ?, ? FROM outbox", (event_id, receiver)
    )


def settle(store: Store, delivery_id: int, fate: Fate) -> None:
    """A delivery that is no alert has no receipt, and is passed over."""
    store.execute("UPDATE receipts SET fate = ?, settled = ? WHERE delivery = ?", (fate, time.time(), delivery_id))


def of_events(store: Store, event_ids: Sequence[int]) -> dict[int, list[Receipt]]:
    receipts = defaultdict(list)
    for event_id, *receipt in store.execute(
        "SELECT event, delivery, receiver, coalesce(receipts.fate, iif(outbox.id, 'waits', 'discarded')), settled,"
        " attempts, last_error FROM receipts LEFT JOIN outbox ON outbox.id = delivery"
        " WHERE event IN (SELECT value FROM json_each(?)) ORDER BY delivery",
        (json.dumps(event_ids),),
    ):
        receipts[event_id].append(Receipt(*receipt))
    return receipts


def hurry(store: Store, app: str, delivery_id: int) -> bool:
    """A watch's alerts reach a receiver in order, so this hurries the first of those that the delivery is among."""
    return bool(
        store.execute(
            "UPDATE outbox SET due = ? WHERE id = (SELECT coalesce("
            " (SELECT min(id) FROM outbox WHERE watch = asked.watch AND url = asked.url), id)"
            " FROM outbox AS asked WHERE id = ? AND app = ?) RETURNING 1",
            (HURRIED, delivery_id, app),
        )
    )


def count_waiting(store: Store, app: str, most: int) -> int:
    """It stops at `most`, so that it is cheap enough for every page."""
    return int(store.execute("SELECT count(*) FROM (SELECT 1 FROM outbox WHERE app = ? LIMIT ?)", (app, most))[0][0])


def waiting_for_webhook(store: Store, app: str, url: str, *, any_other: bool = False) -> list[int]:
    sql = f"SELECT id FROM outbox WHERE +kind = 'webhook' AND +url {'!=' if any_other else '='} ? AND app = ?"
    return [delivery_id for (delivery_id,) in store.execute(sql, (url, app))]


def readdress(
    store: Store, delivery_id: int, url: str, receiver: str, sign: Callable[[bytes], Mapping[str, str]]
) -> None:
    """To another address, with other signatures. Its id stays."""
    [(body,)] = store.execute("SELECT body FROM outbox WHERE id = ?", (delivery_id,))
    store.execute(
        "UPDATE outbox SET url = ?, headers = json_patch(headers, ?), due = iif(attempts, ?, due) WHERE id = ?",
        (url, json.dumps(sign(body)), HURRIED, delivery_id),
    )
    store.execute("UPDATE receipts SET receiver = ? WHERE delivery = ?", (receiver, delivery_id))
