"""The migrations that bring any released store up to date. A released one never changes."""

import logging
import sqlite3
from functools import partial
from importlib import resources
from importlib.resources.abc import Traversable

import sqlite_utils

from linkcheck.store.search import fingerprint, searchable
from linkcheck.store.uptime import Uptime
from linkcheck.urls import mask_password
from linkcheck.verdicts.inputs import target_of

logger = logging.getLogger(__name__)

ROWS_PER_STEP = 100_000


def migrations() -> tuple[sqlite_utils.Migrations, set[str]]:
    """With their names, which give their order: the files in `migrations/`, and the steps that need Python."""
    files = resources.files(__package__).joinpath("migrations").iterdir()
    steps = {file.name: partial(_run_script, file) for file in files if file.name.endswith(".sql")}
    steps["0006_targets"] = partial(_key_pending_links_by_target)
    steps["0051_uptime"] = partial(_complete_watches)
    ordered = sqlite_utils.Migrations("linkcheck")
    for name in sorted(steps):
        ordered(name=name)(steps[name])  # type: ignore[type-var]
    return ordered, set(steps)


def _run_script(file: Traversable, db: sqlite_utils.Database) -> None:
    """sqlite3's `executescript` would commit, and that of sqlite-utils takes twice as long as all the statements."""
    statement = ""
    for line in file.read_text("utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
    db.execute(statement)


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


def _complete_watches(db: sqlite_utils.Database) -> None:
    """Their outages and uptime are read from their histories."""
    after = 0
    select = "SELECT id, app, url, created, checked, state FROM watches WHERE id > ? ORDER BY id LIMIT ?"
    states = "SELECT at, event, detail FROM watch_events WHERE watch = ? AND event NOT GLOB 'alert: *' ORDER BY id"
    while rows := db.execute(select, (after, ROWS_PER_STEP)).fetchall():
        for after, app, url, created, checked, state in rows:
            uptime, since, before = Uptime(), None, "new"
            for at, entered, detail in [*db.execute(states, (after,)), (checked or created, state, "")]:
                uptime.enter(at, entered, detail)
                since, before = since if entered == before else at, entered
            db.execute(
                "UPDATE watches SET fingerprint = ?, searchable = ?, since = ?, uptime = ? WHERE id = ?",
                (fingerprint(app, url), searchable(url), since, uptime.to_json(), after),
            )
    db.conn.create_function("mask_password", 1, mask_password)
    db.execute(
        "UPDATE watch_events SET about = (SELECT mask_password(url) FROM watches WHERE watches.id = watch)"
        " WHERE event GLOB 'alert: *'"
    )
