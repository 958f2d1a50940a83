"""The rows of documents' links that are judged before the crawl, since they need no request."""

from collections.abc import Callable
from dataclasses import replace

import orjson

from linkcheck.items import FOUND_COLUMN, Result
from linkcheck.store.database import Store
from linkcheck.store.results import RESULTS_PER_PAGE, record, results_by_id
from linkcheck.store.reuse import reuse_results
from linkcheck.store.runs import Run
from linkcheck.urls import mask_password

UNCHECKED = "file:"  # The target of a row whose link was not looked for. Like a file's address, it has no host.
NAMES_IN_TITLE = 5

_PENDING = (
    "SELECT id, written, extra FROM links INDEXED BY links_by_run WHERE run = ? AND id > ? AND verdict IS NULL"
    f" AND written LIKE 'file:%' AND json_extract(extra, '$.{FOUND_COLUMN}') IS NOT NULL ORDER BY id LIMIT ?"
)
# A target that waits for an answer holds back the rows for the further places of all others.
_CLOSE_TARGETS = """
UPDATE targets SET notable = 0 WHERE run = :run AND notable IS NULL AND NOT EXISTS (
    SELECT 1 FROM links INDEXED BY pending_links
    WHERE run = :run AND host = targets.host AND target = targets.address AND verdict IS NULL
)
"""


def settle_rows(store: Store, run: Run, result_for: Callable[[str], Result | None]) -> None:
    """`result_for` is asked about each pending `file:` row in order. Then earlier results are reused, if allowed."""
    options, after = run.options, 0
    with store.transaction():  # A resumed run must find all of them pending, or none.
        while page := store.execute(_PENDING, (run.id, after, RESULTS_PER_PAGE)):
            after, results = page[-1][0], []
            for row_id, address, extra in page:
                if result := result_for(address):
                    result.id, result.run, result.extra = row_id, run.id, orjson.loads(extra)
                    results.append(result)
            record(store, results)
            if options.callback and results:
                from linkcheck.store.callbacks import announce

                announce(store, run, [each.row() for each in results_by_id(store, [each.id for each in results])])
        names = [*map(mask_password, options.file[:NAMES_IN_TITLE]), *["…"] * (len(options.file) > NAMES_IN_TITLE)]
        store.execute("UPDATE runs SET title = ? WHERE id = ?", (", ".join(names), run.id))
    if not options.anchors:  # A further place may name another anchor, which only the page can show.
        reuse_results(store, replace(run, options=replace(options, finds_links=False)))
    store.execute(_CLOSE_TARGETS, {"run": run.id})
    [(run.title, run.done, run.reused, run.finished_at)] = store.execute(
        "SELECT title, done, reused, finished_at FROM runs WHERE id = ?", (run.id,)
    )
