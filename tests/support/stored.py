"""Runs with chosen results and times, for what is done with a run after its crawl."""

import time

from linkcheck.items import Link, Result, timestamp
from linkcheck.options import Options
from linkcheck.reasons import Finding, Reason
from linkcheck.store.results import record
from linkcheck.store.runs import create_run

HOSTILE = [
    "</script><script>document.title='owned'</script>",
    "<img src=x onerror=\"document.title='owned'\">",
    "<!--<script>",
    "'\"><b id=owned>{{7*7}}",
    "=1+1",
    "{=SUM(1)}",
    "<r><t>rich</t></r>",
    "a|b\\|c`d`` [x](javascript:alert(1)) @someone",
    "]]> &amp; two\r\nlines\ttab",
    "Ünï 漢字 🙂",
]


def start_run(store, rows, *, hours_ago=0, options=None, **owner):
    """A loaded run and its results, not yet stored. A row is a link, a reason, and perhaps the result's other facts."""
    rows = [(link, Reason(reason), dict(*facts)) for link, reason, *facts in rows]
    links = [Link("list.csv", line, link, facts.get("extra")) for line, (link, _, facts) in enumerate(rows, 1)]
    run = create_run(store, options or Options(), links, **owner)
    ids = store.execute("SELECT id FROM links WHERE run = ? ORDER BY id", (run.id,))
    when = timestamp(time.time() - hours_ago * 3600)
    store.execute("UPDATE runs SET created_at = ? WHERE id = ?", (when, run.id))
    return run, [
        Result.of(
            Finding(reason, facts.pop("message", f"It is {reason}.")),
            **{"run": run.id, "id": id_, "url": link, "checked_at": when, **facts},
        )
        for (id_,), (link, reason, facts) in zip(ids, rows, strict=True)
    ]


def stored_run(store, rows, **arguments):
    run, results = start_run(store, rows, **arguments)
    record(store, results)
    store.execute("UPDATE runs SET finished_at = created_at WHERE id = ?", (run.id,))
    run.release()
    return run
