"""The rows of documents' links that are judged before the crawl, since they need no request."""

from collections.abc import Callable
from dataclasses import replace
from itertools import islice

import orjson

from linkcheck.items import FOUND_COLUMN, History, Result
from linkcheck.store.database import Store
from linkcheck.store.frontier import last_row
from linkcheck.store.results import ANSWER, RESULTS_PER_PAGE, read_results, record
from linkcheck.store.reuse import reuse_results
from linkcheck.store.runs import Run
from linkcheck.urls import mask_password

UNCHECKED = "file:"  # The target of a row whose link was not looked for. Like a file's address, it has no host.
NAMES_IN_TITLE = 5

# Source, line, column, input, url, final_url and suggestion. 0 stands for NULL, which Python binds more slowly.
Place = tuple[str, int, int, str, str | int, str | int, str | int]

_PENDING = (
    "SELECT id, written, extra FROM links INDEXED BY links_by_run WHERE run = ? AND id > ? AND verdict IS NULL"
    f" AND written LIKE 'file:%' AND json_extract(extra, '$.{FOUND_COLUMN}') IS NOT NULL ORDER BY id LIMIT ?"
)
_OWN = ("url", "final_url", "suggestion")
_COPIED = ", ".join(
    name for name in ("run", "host", "target", "spelling", *ANSWER, *History._fields) if name not in _OWN
)
_COPY = (
    f"INSERT INTO links (source, line, extra, input, {', '.join(_OWN)}, {_COPIED})"
    f" SELECT column2, column3, json_object('{FOUND_COLUMN}', column4), column5, nullif(column6, 0),"
    f" nullif(column7, 0), nullif(column8, 0), {_COPIED}"
    " FROM (VALUES {values}) CROSS JOIN links ON links.id = column1"
)
_COUNT_COPIES = """
INSERT INTO run_counts SELECT run, reason, coalesce(link_trend, ''), count(*) FROM links
WHERE id > ? AND (verdict != 'ok' OR link_trend IS NOT NULL) GROUP BY 1, 2, 3
ON CONFLICT DO UPDATE SET links = links + excluded.links
"""
# A target that waits for an answer holds back the rows for the further places of all others.
_CLOSE_TARGETS = """
UPDATE targets SET notable = 0 WHERE run = :run AND notable IS NULL AND NOT EXISTS (
    SELECT 1 FROM links INDEXED BY pending_links
    WHERE run = :run AND host = targets.host AND target = targets.address AND verdict IS NULL
)
"""


def settle_rows(store: Store, run: Run, result_for: Callable[[str], tuple[Result, list[Place]] | None]) -> None:
    """`result_for` is asked about each pending `file:` row in order, and also names further places with that result.

    Then earlier results are reused, if the options allow.
    """
    options, after = run.options, 0
    with store.transaction():  # A resumed run must find all of them pending, or none.
        while page := store.execute(_PENDING, (run.id, after, RESULTS_PER_PAGE)):
            after, results, copies = page[-1][0], [], []
            for row_id, address, extra in page:
                if answer := result_for(address):
                    result, further = answer
                    result.id, result.run, result.extra = row_id, run.id, orjson.loads(extra)
                    results.append(result)
                    copies += [(row_id, *place) for place in further]
            record(store, results)
            before = last_row(store)
            added = store.execute_values(_COPY, copies)
            store.execute(_COUNT_COPIES, (before,))
            store.execute("UPDATE runs SET total = total + ?, done = done + ? WHERE id = ?", (added, added, run.id))
            run.total += added
        if options.callback and after and not run.done:
            _announce(store, run)
        names = [*map(mask_password, options.file[:NAMES_IN_TITLE]), *["…"] * (len(options.file) > NAMES_IN_TITLE)]
        store.execute("UPDATE runs SET title = ? WHERE id = ?", (", ".join(names), run.id))
    if not options.anchors:  # A further place may name another anchor, which only the page can show.
        reuse_results(store, replace(run, options=replace(options, finds_links=False)))
    store.execute(_CLOSE_TARGETS, {"run": run.id})
    [(run.title, run.done, run.reused, run.finished_at)] = store.execute(
        "SELECT title, done, reused, finished_at FROM runs WHERE id = ?", (run.id,)
    )


def _announce(store: Store, run: Run) -> None:
    from linkcheck.store.callbacks import announce

    results = read_results(store, run.id)
    while rows := [result.row() for result in islice(results, RESULTS_PER_PAGE)]:
        announce(store, run, rows)
