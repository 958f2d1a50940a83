"""Files that an application has sent and may yet make a run or watches of."""

import time
from typing import Any, NamedTuple

import orjson

from linkcheck.store.database import Store

KEPT_SECONDS = 86_400
KEPT_FILES = 10  # An application's newest.


class Upload(NamedTuple):
    id: int
    name: str
    form: dict[str, Any]
    content: bytes


def add(store: Store, app: str, name: str, content: bytes, form: dict[str, Any]) -> Upload:
    with store.transaction():
        store.execute(
            "DELETE FROM uploads WHERE id IN (SELECT id FROM uploads WHERE app = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
            (app, KEPT_FILES - 1),
        )
        [(upload_id,)] = store.execute(
            "INSERT INTO uploads (app, name, created, form, content) VALUES (?, ?, ?, ?, ?) RETURNING id",
            (app, name, time.time(), orjson.dumps(form).decode(), content),
        )
    return Upload(upload_id, name, form, content)


def get(store: Store, app: str, upload_id: int) -> Upload | None:
    sql = "SELECT name, form, content FROM uploads WHERE id = ? AND app = ?"
    for name, form, content in store.execute(sql, (upload_id, app)):
        return Upload(upload_id, name, orjson.loads(form), content)
    return None


def remember_run(store: Store, upload_id: int, run_id: int, form: dict[str, Any]) -> None:
    store.execute("UPDATE uploads SET run = ?, form = ? WHERE id = ?", (run_id, orjson.dumps(form).decode(), upload_id))


def of_run(store: Store, app: str, run_id: int) -> int | None:
    return next(
        (id_ for (id_,) in store.execute("SELECT id FROM uploads WHERE app = ? AND run = ?", (app, run_id))), None
    )


def forget_old(store: Store) -> None:
    store.execute("DELETE FROM uploads WHERE created < ?", (time.time() - KEPT_SECONDS,))
