"""The tables that a run was read from, kept so that their rows can be given back with the answers."""

import orjson

from linkcheck.items import ListRead, TableRead
from linkcheck.store.database import Store
from linkcheck.store.notes import set_note


def keep_list(store: Store, run_id: int, read: ListRead) -> None:
    if read.note:
        set_note(store, run_id, f"list {read.source}", read.note)
    if read.tables:
        layout = {"tables": list(map(list, read.tables)), "encoding": read.encoding, "separator": read.separator}
        store.execute(
            "REPLACE INTO run_lists VALUES (?, ?, ?, ?)",
            (run_id, read.source, orjson.dumps(layout).decode(), read.content),
        )


def lists_of(store: Store, run_id: int) -> list[ListRead]:
    lists = []
    for source, stored, content in store.execute(
        "SELECT source, layout, content FROM run_lists WHERE run = ? ORDER BY rowid", (run_id,)
    ):
        layout = orjson.loads(stored)
        tables = [TableRead._make(table) for table in layout.pop("tables")]
        lists.append(ListRead(source, "", tables, content=content, **layout))
    return lists
