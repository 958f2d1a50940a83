"""The schedule of the runs that repeat."""

from typing import NamedTuple

from linkcheck.store.database import Store

PERIODS = {"day": 86_400, "week": 7 * 86_400}


class Repeating(NamedTuple):
    run: int  # The latest of the series.
    app: str
    every: str
    due: float
    owes_notice: bool


_SELECT = f"SELECT {', '.join(f'repeating_runs.{name}' for name in Repeating._fields)} FROM repeating_runs"


def get(store: Store, run_id: int) -> Repeating | None:
    return next(map(Repeating._make, store.execute(f"{_SELECT} WHERE run = ?", (run_id,))), None)


def count(store: Store, app: str) -> int:
    return int(store.execute("SELECT count(*) FROM repeating_runs WHERE app = ?", (app,))[0][0])


def put(store: Store, repeating: Repeating) -> None:
    store.execute("REPLACE INTO repeating_runs VALUES (?, ?, ?, ?, ?)", repeating)


def stop(store: Store, run_id: int) -> None:
    store.execute("DELETE FROM repeating_runs WHERE run = ?", (run_id,))


def hand_on(store: Store, run_id: int, new_run_id: int, now: float) -> None:
    """However many turns were missed, the new run stands for them all, and the series keeps its time of day."""
    with store.transaction():
        if before := get(store, run_id):
            period = PERIODS[before.every]
            due = before.due if before.due > now else now + period - (now - before.due) % period
            stop(store, run_id)
            put(store, before._replace(run=new_run_id, due=due, owes_notice=True))


def with_work(store: Store, now: float) -> list[Repeating]:
    """Those whose latest run has ended, and that are due or have not yet told what changed."""
    sql = f"{_SELECT} JOIN submissions USING (run) WHERE state != 'running' AND (owes_notice OR due <= ?)"
    return list(map(Repeating._make, store.execute(sql, (now,))))


def take_notice(store: Store, run_id: int) -> bool:
    """Whether the run owed one. Call it in the transaction that queues the notice."""
    sql = "UPDATE repeating_runs SET owes_notice = FALSE WHERE run = ? AND owes_notice RETURNING 1"
    return bool(store.execute(sql, (run_id,)))
