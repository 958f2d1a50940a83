"""The runs that the service has accepted. Whatever a client can ask for is looked up under its application's name."""

import json
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from itertools import takewhile
from operator import attrgetter, itemgetter
from typing import Any, Literal, NamedTuple

from linkcheck.items import Result
from linkcheck.reasons import Verdict
from linkcheck.store.database import Store
from linkcheck.store.results import results_by_id
from linkcheck.store.runs import delete_run

State = Literal["running", "complete", "cancelled"]


class Submission(NamedTuple):
    id: int  # Its run's.
    title: str
    state: State
    total: int
    done: int
    accepted_at: str
    finished_at: str | None
    account: str | None
    batch: str | None


class BatchSettings(NamedTuple):
    checks_per_minute: int | None = None
    user_agent: str | None = None


def accept(store: Store, run_id: int, app: str, account: str | None, batch: str | None) -> Submission:
    """From here on the run is checked. Its client is about to be told so, hence the wait for the disk."""
    now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    store.execute("PRAGMA synchronous = FULL")
    try:
        store.execute(
            "INSERT INTO submissions (run, app, account, batch, accepted_at) VALUES (?, ?, ?, ?, ?)",
            (run_id, app, account, batch, now),
        )
    finally:
        store.execute("PRAGMA synchronous = NORMAL")
    return _select(store, app, "run = ?", run_id)[0]


def find(store: Store, app: str, run_id: int) -> Submission | None:
    return next(iter(_select(store, app, "run = ?", run_id)), None)


def newest(store: Store, app: str, *, before: int, limit: int) -> list[Submission]:
    return _select(store, app, "run < ? ORDER BY run DESC LIMIT ?", before, limit)


def find_batch(store: Store, app: str, account: str, batch: str) -> Submission | None:
    return next(iter(_select(store, app, "account = ? AND batch = ?", account, batch)), None)


def batches(store: Store, app: str, account: str) -> list[Submission]:
    return _select(store, app, "account = ? ORDER BY run", account)


def count_running(store: Store, app: str) -> int:
    return int(store.execute("SELECT count(*) FROM submissions WHERE app = ? AND state = 'running'", (app,))[0][0])


def running(store: Store) -> dict[int, bool]:
    """The ids of the runs to check, each with whether it is a batch."""
    rows = store.execute(
        "SELECT run, batch IS NOT NULL FROM submissions INDEXED BY running_submissions WHERE state = 'running'"
    )
    return {run_id: bool(is_batch) for run_id, is_batch in rows}


def backlog(store: Store) -> tuple[int, int, int]:
    """How many runs, links and deliveries wait."""
    [(runs, links, deliveries)] = store.execute(
        "SELECT count(*), coalesce(sum(total - done), 0), (SELECT count(*) FROM outbox)"
        " FROM submissions INDEXED BY running_submissions JOIN runs ON runs.id = run WHERE state = 'running'"
    )
    return runs, links, deliveries


def cancel(store: Store, run_id: int) -> None:
    store.execute("UPDATE submissions SET state = 'cancelled' WHERE run = ? AND state = 'running'", (run_id,))


def delete(store: Store, run_id: int) -> None:
    delete_run(store, run_id)
    store.execute("DELETE FROM outbox WHERE run = ?", (run_id,))


def delete_older(store: Store, moment: str) -> None:
    for (run_id,) in store.execute("SELECT run FROM submissions WHERE accepted_at < ?", (moment,)):
        delete(store, run_id)
    # The crawl can store one more callback for a run that has just been deleted.
    store.execute("DELETE FROM outbox WHERE app IS NOT NULL AND run IS NOT NULL AND run NOT IN (SELECT id FROM runs)")


def delete_unaccepted(store: Store) -> None:
    """What a service was loading or deleting when it was killed. Only for one that is not yet taking requests."""
    for (run_id,) in store.execute(
        "SELECT id FROM runs WHERE app IS NOT NULL AND id NOT IN (SELECT run FROM submissions)"
    ):
        delete(store, run_id)


def failures(store: Store, run_id: int) -> Sequence[tuple[str, str, str, str | None, int | None]]:
    """The link as it was sent, reason, message, detail and status of each result that is not `ok`."""
    return store.execute(
        "SELECT coalesce(submitted, input), reason, message, detail, status FROM links"
        " WHERE run = ? AND verdict != 'ok' ORDER BY id",
        (run_id,),
    )


def result_page(
    store: Store, run: Submission, verdicts: Collection[Verdict], after: int, limit: int
) -> tuple[list[Result], bool]:
    """Results in input order, and whether more will follow. It never passes a link that will yet get a result."""
    rows = store.execute(
        "SELECT id, verdict FROM links INDEXED BY links_by_run WHERE run = ? AND id > ?"
        " AND (verdict IN (SELECT value FROM json_each(?)) OR (? AND verdict IS NULL)) ORDER BY id LIMIT ?",
        (run.id, after, json.dumps(list(verdicts)), run.state == "running", limit + 1),
    )
    ready = [id_ for id_, _ in takewhile(itemgetter(1), rows[:limit])]
    return sorted(results_by_id(store, ready), key=attrgetter("id")), len(rows) > len(ready)


def batch_settings(store: Store, app: str) -> BatchSettings:
    rows = store.execute("SELECT checks_per_minute, user_agent FROM batch_settings WHERE app = ?", (app,))
    return BatchSettings._make(rows[0]) if rows else BatchSettings()


def change_batch_settings(store: Store, app: str, changes: BatchSettings) -> None:
    """None keeps the old value."""
    store.execute(
        "INSERT INTO batch_settings VALUES (?, ?, ?) ON CONFLICT DO UPDATE"
        " SET checks_per_minute = coalesce(excluded.checks_per_minute, checks_per_minute),"
        " user_agent = coalesce(excluded.user_agent, user_agent)",
        (app, *changes),
    )


def batch_rates(store: Store) -> dict[str, int]:
    return dict(store.execute("SELECT app, checks_per_minute FROM batch_settings WHERE checks_per_minute"))


def _select(store: Store, app: str, where: str, *parameters: Any) -> list[Submission]:
    rows = store.execute(
        "SELECT run, title, state, total, done, accepted_at, finished_at, account, batch"
        f" FROM submissions JOIN runs ON runs.id = run WHERE submissions.app = ? AND {where}",
        (app, *parameters),
    )
    return list(map(Submission._make, rows))
