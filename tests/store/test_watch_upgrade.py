"""The watches of the first release's store, which test_upgrade.py describes."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from pathlib import Path

from linkcheck.service import watch_views
from linkcheck.store import run_pages, watch_lists, watches
from linkcheck.store.database import Store
from linkcheck.store.results import read_results

HISTORY = [
    {"at": "2026-01-01T00:00:00Z", "event": "ok", "detail": "Fine."},
    {"at": "2026-01-02T00:00:00Z", "event": "broken", "detail": "Gone."},
    {"at": "2026-01-02T00:00:00Z", "event": "alert: broken", "detail": "reason: not_found"},
    {"at": "2026-01-02T01:00:00Z", "event": "ok", "detail": "Fine."},
]


def test_stored_watches_keep_all_that_they_had_and_gain_their_outages(tmp_path):
    columns = "id, app, url, created, due, rank, queued, turn, checked, state, reason, message, problem, memory"
    with closing(sqlite3.connect(tmp_path / "old.db")) as old, old:
        old.executescript(Path(__file__).with_name("format1.sql").read_text("utf-8"))
        old.execute(
            "INSERT INTO watches (app, url, lane, created, checked, state, history) SELECT app, url || '#twin', lane,"
            " created, checked, 'ok', ? FROM watches WHERE id = 1",
            (json.dumps(HISTORY),),
        )
        before = old.execute(f"SELECT {columns} FROM watches").fetchall()
        histories = {id_: json.loads(history) for id_, history in old.execute("SELECT id, history FROM watches")}
    with Store(tmp_path / "old.db") as store:
        assert store.execute(f"SELECT {columns} FROM watches") == before
        for id_, history in histories.items():
            shown = watch_views.show_watch(store, "shop", id_)
            assert [event.model_dump(include={"at", "event", "detail"}) for event in shown.history] == history[::-1]
        assert (shown.since, [outage.seconds for outage in shown.outages]) == (HISTORY[-1]["at"], [3600])
        for wanted, total in ((watch_lists.Filter(), 3), (watch_lists.Filter(containing="#TWIN"), 1)):
            assert sum(watch_lists.count(store, "shop", wanted).values()) == total
        assert watches.add(store, "shop", [before[0][2].replace("http", "HTTP")], 0, None, "") == 0
        for (run_id,) in store.execute("SELECT id FROM runs"):
            assert run_pages.count(store, run_id).reasons == Counter(
                result.reason for result in read_results(store, run_id)
            )
