"""Runs: making one, loading its links, owning it, finding it again."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from linkcheck.errors import InputError, OptionError
from linkcheck.items import Link, timestamp
from linkcheck.options import Options
from linkcheck.store.database import Lock, Store
from linkcheck.store.frontier import delete_frontier
from linkcheck.store.history import scope_of
from linkcheck.store.loading import digest_of, load

LINKS_PER_TRANSACTION = 5000
_FIELDS = "id, title, app, trusted, options, columns, total, done, created_at, loaded_at, finished_at, reused"
_HAS_WORK_LEFT = "finished_at IS NULL OR owes_outputs OR EXISTS (SELECT 1 FROM outbox WHERE run = runs.id)"


@dataclass(eq=False)
class Run:
    id: int
    title: str
    app: str | None
    trusted: bool
    options: Options
    columns: list[str]
    total: int
    done: int
    created_at: str
    loaded_at: str | None
    finished_at: str | None
    reused: int = 0  # Of `done`, the results taken from earlier runs.
    is_resumed: bool = False  # An earlier owner began it.
    owes_outputs: bool = False  # Its owner has taken on outputs, and has yet to write them.
    lock: Lock | None = field(default=None, repr=False)  # Held by the run's owner.

    def release(self) -> None:
        if self.lock:
            self.lock.release()


def select_runs(store: Store, where: str, *parameters: Any) -> list[Run]:
    """For this package's own queries: `where` is SQL."""
    return [
        Run(id_, title, app, bool(trusted), Options.from_json(options), json.loads(columns), *rest)
        for id_, title, app, trusted, options, columns, *rest in store.execute(
            f"SELECT {_FIELDS} FROM runs WHERE {where}", parameters
        )
    ]


def get_run(store: Store, run_id: int) -> Run | None:
    return next(iter(select_runs(store, "id = ?", run_id)), None)


def claim_run(store: Store, run_id: int) -> Run | None:
    """The run, now ours; None if it has a living owner or does not exist."""
    lock = store.try_lock(f"run-{run_id}")
    run = get_run(store, run_id) if lock else None
    if run:
        run.lock = lock
    elif lock:
        lock.release()
    return run


def create_run(
    store: Store, options: Options, links: Iterable[Link], *, trusted: bool = True, app: str | None = None
) -> Run:
    """Write the links into a new run, which the caller then owns. If they cannot all be read, nothing is kept."""
    _delete_abandoned_loads(store)
    with store.transaction():
        scope = scope_of(store, options, trusted=trusted, app=app)
        [(run_id,)] = store.execute(
            "INSERT INTO runs (title, app, trusted, options, verdict_options, created_at, scope)"
            " VALUES ('', ?, ?, ?, ?, ?, ?) RETURNING id",
            (app, trusted, options.to_json(), options.to_json(verdict_only=True), timestamp(), scope),
        )
        lock = store.try_lock(f"run-{run_id}")
    try:
        load(store, run_id, options, links, trusted)
    except (InputError, OptionError):
        delete_run(store, run_id)
        raise
    finally:
        run = get_run(store, run_id)
        if lock and not (run and run.loaded_at):
            lock.release()
    assert run
    run.lock, run.options, run.trusted = lock, options, trusted  # Whatever a stranger's store has made of them.
    return run


def claim_same_run(store: Store, options: Options, links: Iterable[Link], *, trusted: bool = True) -> Run | None:
    """The newest ownerless run of the same links and verdict options, if it has links, outputs or deliveries left.

    Its other options become those given.
    """
    for (run_id,) in store.execute(
        "SELECT id FROM runs WHERE digest = ? AND verdict_options = ? AND trusted = ? AND app IS NULL ORDER BY id DESC",
        (digest_of(links), options.to_json(verdict_only=True), trusted),
    ):
        if not (run := claim_run(store, run_id)):
            continue
        if not store.execute(f"SELECT 1 FROM runs WHERE id = ? AND ({_HAS_WORK_LEFT})", (run_id,)):
            run.release()
            break  # What older runs left undone, this one has done.
        run.is_resumed = True
        set_options(store, run, options)
        set_owes_outputs(store, run, False)  # The new owner has outputs of its own, or none.
        return run
    return None


def set_options(store: Store, run: Run, options: Options) -> None:
    """They may differ only in what affects no verdict."""
    store.execute("UPDATE runs SET options = ? WHERE id = ?", (options.to_json(), run.id))
    run.options = options


def set_owes_outputs(store: Store, run: Run, owes: bool) -> None:
    """While a run owes outputs it can be resumed, even with all its links checked."""
    store.execute("UPDATE runs SET owes_outputs = ? WHERE id = ?", (owes, run.id))
    run.owes_outputs = owes


def delete_run(store: Store, run_id: int) -> None:
    """In short steps, so that other writers get their turn. A delete that is cut short is finished by the next run."""
    store.execute("UPDATE runs SET loaded_at = NULL, digest = NULL WHERE id = ?", (run_id,))
    some = "DELETE FROM links WHERE id IN (SELECT id FROM links WHERE run = ? LIMIT ?) RETURNING 1"
    while store.execute(some, (run_id, LINKS_PER_TRANSACTION)):
        pass
    with store.transaction():
        delete_frontier(store, run_id)
        store.execute("DELETE FROM run_notes WHERE run = ?", (run_id,))
        store.execute("DELETE FROM runs WHERE id = ?", (run_id,))


def _delete_abandoned_loads(store: Store) -> None:
    """A run is checked only once it is loaded, so one whose owner died before that holds nothing but its list."""
    for (run_id,) in store.execute("SELECT id FROM runs WHERE loaded_at IS NULL"):
        if run := claim_run(store, run_id):
            if not run.loaded_at:
                delete_run(store, run_id)
            run.release()
