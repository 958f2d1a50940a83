"""The runs that the service has accepted. Whatever a client can ask for is looked up under its application's name."""

from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import takewhile
from operator import attrgetter, itemgetter
from typing import Any, Literal, NamedTuple

from linkcheck.items import Result
from linkcheck.store import run_pages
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
    by_command: bool = False  # It was made from the command line, and the service only shows it.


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


def find(store: Store, app: str, run_id: int, *, with_commands: bool = False) -> Submission | None:
    found = _select(store, app, "run = ?", run_id)
    return next(iter(found or (_of_commands(store, "id = ?", run_id) if with_commands else ())), None)


def newest(store: Store, app: str, *, before: int, limit: int, with_commands: bool = False) -> list[Submission]:
    found = _select(store, app, "run < ? ORDER BY run DESC LIMIT ?", before, limit)
    if with_commands:
        found += _of_commands(store, "id < ? ORDER BY id DESC LIMIT ?", before, limit)
    return sorted(found, reverse=True)[:limit]


def ids_after(store: Store, app: str, after: int, limit: int, *, with_commands: bool) -> list[int]:
    """Of the next runs that are newer than one, oldest first."""
    rows = store.execute(
        "SELECT run FROM submissions WHERE app = :app AND run > :after UNION ALL"
        " SELECT id FROM runs WHERE :commands AND app IS NULL AND loaded_at IS NOT NULL AND id > :after"
        " ORDER BY 1 LIMIT :limit",
        {"app": app, "after": after, "commands": with_commands, "limit": limit},
    )
    return [run_id for (run_id,) in rows]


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


def rename(store: Store, run_id: int, title: str) -> None:
    store.execute("UPDATE runs SET title = ? WHERE id = ?", (title, run_id))


def cancel(store: Store, run_id: int) -> None:
    store.execute("UPDATE submissions SET state = 'cancelled' WHERE run = ? AND state = 'running'", (run_id,))


def delete(store: Store, run_id: int) -> None:
    delete_run(store, run_id)
    store.execute("DELETE FROM outbox WHERE run = ?", (run_id,))


def delete_older(store: Store, moment: str) -> None:
    for (run_id,) in store.execute(
        "SELECT run FROM submissions WHERE accepted_at < ? AND run NOT IN (SELECT run FROM repeating_runs)", (moment,)
    ):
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
    store: Store, run: Submission, wanted: run_pages.Filter, after: int, limit: int
) -> tuple[list[Result], bool]:
    """Results in input order, and whether more will follow. It never passes a link that will yet get a result."""
    rows = run_pages.in_order(store, run.id, wanted, after, limit + 1, with_pending=run.state == "running")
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
    return [Submission(*row) for row in rows]


def _of_commands(store: Store, where: str, *parameters: Any) -> list[Submission]:
    rows = store.execute(
        "SELECT id, title, total, done, created_at, finished_at FROM runs"
        f" WHERE app IS NULL AND loaded_at IS NOT NULL AND {where}",
        parameters,
    )
    return [
        Submission(id_, title, _state_of_command(store, id_, finished), total, done, began, finished, None, None, True)
        for id_, title, total, done, began, finished in rows
    ]


def _state_of_command(store: Store, run_id: int, finished_at: str | None) -> State:
    if finished_at:
        return "complete"
    if lock := store.try_lock(f"run-{run_id}"):  # Its command has ended.
        lock.release()
    return "cancelled" if lock else "running"
