"""`--max-age` and `--recheck`: answering a run's links from earlier results, before the crawl starts."""

import time
from collections.abc import Iterator
from dataclasses import fields

from linkcheck.items import Link, timestamp
from linkcheck.options.archiving import ArchiveOptions
from linkcheck.store.callbacks import announce
from linkcheck.store.database import Store
from linkcheck.store.history import remember
from linkcheck.store.links import stored_links
from linkcheck.store.results import ANSWER, count_done, results_by_id
from linkcheck.store.runs import LINKS_PER_TRANSACTION, Run

# Keeping the bodies changes no verdict.
_ARCHIVING = ", ".join(f"'$.{field.name}'" for field in fields(ArchiveOptions))
# The scope holds the client and the trust. Ids of links are used again after a prune; those of runs are not.
_REUSE = f"""
UPDATE links SET {", ".join(f"{name} = earlier.{name}" for name in ANSWER)},
    last_ok = earlier.last_ok, failed_checks = 0
FROM (
    SELECT pending.id AS pending, old.*
    FROM links AS pending INDEXED BY links_by_run
    CROSS JOIN runs AS this ON this.id = pending.run
    CROSS JOIN latest ON latest.scope = this.scope AND latest.target = pending.written
    CROSS JOIN links AS old ON old.id = latest.link AND old.run = latest.run
    CROSS JOIN runs AS that ON that.id = old.run
        AND json_remove(that.verdict_options, {_ARCHIVING}) = json_remove(this.verdict_options, {_ARCHIVING})
    WHERE pending.run = :run AND pending.id BETWEEN :first AND :last AND pending.verdict IS NULL
        AND old.verdict = 'ok' AND old.checked_at > :after AND old.terms IS pending.terms
) AS earlier
WHERE links.id = earlier.pending
RETURNING id
"""


class StoredLinks:
    """A run's inputs as they were given. They can be read more than once."""

    def __init__(self, store: Store, run: Run) -> None:
        self._store, self._run = store, run

    def __iter__(self) -> Iterator[Link]:
        return stored_links(self._store, self._run.id)


def reuse_results(store: Store, run: Run) -> None:
    """A link whose latest result is `ok`, and no older than the run's options allow, gets that result again."""
    options = run.options
    if not (options.recheck or options.max_age) or options.finds_links:  # A page that is not fetched shows no links.
        return
    after = timestamp(max(0, time.time() - options.max_age)) if options.max_age else ""
    [(start, end)] = store.execute("SELECT min(id), max(id) FROM links WHERE run = ?", (run.id,))
    for first in range(start, end + 1, LINKS_PER_TRANSACTION) if run.total else ():
        with store.transaction():
            span = {"run": run.id, "first": first, "last": first + LINKS_PER_TRANSACTION - 1, "after": after}
            if ids := [id_ for (id_,) in store.execute(_REUSE, span)]:
                remember(store, ids)  # So that pruning the earlier run does not end the reuse.
                store.execute("UPDATE runs SET reused = reused + ? WHERE id = ?", (len(ids), run.id))
                count_done(store, run.id, len(ids))
                if options.callback:
                    announce(store, run, [result.row() for result in results_by_id(store, ids)])
    [(run.done, run.reused, run.finished_at)] = store.execute(
        "SELECT done, reused, finished_at FROM runs WHERE id = ?", (run.id,)
    )
