"""Which runs `--notify` has yet to tell of."""

from linkcheck.store.database import Store
from linkcheck.store.runs import Run, select_runs

_UNTOLD = "app IS NULL AND loaded_at IS NOT NULL AND notified IS NOT done"


def untold_runs(store: Store, last: Run) -> list[Run]:
    """That run, and the earlier ones for the same addresses that were killed before they could tell."""
    runs = select_runs(
        store, f"{_UNTOLD} AND id <= ? AND json_extract(options, '$.notify') IS NOT NULL ORDER BY id", last.id
    )
    return [run for run in runs if run.options.notify == last.options.notify]


def mark_told(store: Store, run: Run) -> None:
    store.execute("UPDATE runs SET notified = ? WHERE id = ?", (run.done, run.id))
