"""The migrations that bring any released store up to date. A released one never changes."""

import logging
from functools import partial
from importlib import resources
from importlib.resources.abc import Traversable

import sqlite_utils

from linkcheck.verdicts.inputs import target_of

logger = logging.getLogger(__name__)

ROWS_PER_STEP = 100_000


def migrations() -> tuple[sqlite_utils.Migrations, set[str]]:
    """With their names, which give their order: the files in `migrations/`, and the steps that need Python."""
    files = resources.files(__package__).joinpath("migrations").iterdir()
    steps = {file.name: partial(_run_script, file) for file in files if file.name.endswith(".sql")}
    steps["0006_targets"] = partial(_key_pending_links_by_target)
    ordered = sqlite_utils.Migrations("linkcheck")
    for name in sorted(steps):
        ordered(name=name)(steps[name])  # type: ignore[type-var]
    return ordered, set(steps)


def _run_script(file: Traversable, db: sqlite_utils.Database) -> None:
    db.executescript(file.read_text("utf-8"))


def _key_pending_links_by_target(db: sqlite_utils.Database) -> None:
    """So that an unfinished run fetches each address once. Where pages may be rendered, a fragment can matter."""
    db.conn.create_function("target_of", 1, lambda text: target_of(text)[1], deterministic=True)
    total, last = db.execute("SELECT count(*), coalesce(max(id), 0) FROM links").fetchone()
    for after in range(0, last, ROWS_PER_STEP):
        if total >= ROWS_PER_STEP:
            logger.warning("upgrading the store's %s rows: %d%%", f"{total:,}", 100 * after / last)
        db.execute(
            "UPDATE links SET spelling = target, target = target_of(target)"
            " WHERE id > ? AND id <= ? AND verdict IS NULL AND target != target_of(target)"
            " AND +run IN (SELECT id FROM runs WHERE NOT instr(options, 'render'))",
            (after, after + ROWS_PER_STEP),
        )
    db.execute("CREATE INDEX pending_links ON links (run, host, target, spelling) WHERE verdict IS NULL")
    if total >= ROWS_PER_STEP:
        logger.warning("upgrading the store's %s rows: 100%%", f"{total:,}")
