"""Dropping old runs."""

from collections.abc import Iterator

from linkcheck.store import outbox
from linkcheck.store.database import Store
from linkcheck.store.runs import Run, claim_run, delete_run, select_runs


def prune_runs(store: Store, before: str, *, keep: int, force: bool, dry_run: bool) -> Iterator[tuple[Run, str | None]]:
    """Each run that ended by `before` and is not among the newest `keep`, with why it stays if it does."""
    newest = "SELECT id FROM runs WHERE loaded_at IS NOT NULL ORDER BY id DESC LIMIT ?"
    old = select_runs(
        store, f"coalesce(finished_at, created_at) <= ? AND id NOT IN ({newest}) ORDER BY id", before, keep
    )
    for listed in old:
        run = claim_run(store, listed.id)
        if run is None:
            yield listed, "it is in use"
            continue
        try:
            loss = None if force else _loss(store, run)
            if not loss and not dry_run:
                store.execute("DELETE FROM outbox WHERE run = ?", (run.id,))
                delete_run(store, run.id)
        finally:
            run.release()
        yield run, loss and f"{loss}; --force drops it"


def _loss(store: Store, run: Run) -> str | None:
    if undelivered := outbox.waiting(store, run.id)[0]:
        return f"{undelivered:,} of its callbacks have not been delivered"
    return "it is unfinished" if run.loaded_at and not run.finished_at else None


def prune_alerts(store: Store, before: str, *, force: bool, dry_run: bool) -> int:
    """Drops waiting alerts at the end of their life, and with `force` all made by `before`. Returns how many."""
    ids = outbox.alerts_made_by(store, max(before, outbox.end_of_life()) if force else outbox.end_of_life())
    for start in () if dry_run else range(0, len(ids), outbox.EXPIRED_PER_STEP):
        with store.transaction():
            outbox.expire(store, ids[start : start + outbox.EXPIRED_PER_STEP])
    return len(ids)
