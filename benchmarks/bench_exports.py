"""Each export of a stored run, as a whole command, and the HTML report in Chromium. Nothing is fetched."""

import random
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

from benchmarks.measure import LINKCHECK, print_table, timed
from linkcheck.items import Link, Result
from linkcheck.options import Options
from linkcheck.reasons import Finding, Reason
from linkcheck.reports import MEDIA_TYPES, file_ending
from linkcheck.store.database import Store
from linkcheck.store.results import record
from linkcheck.store.runs import create_run

BATCH = 1000
AT_FULL_SIZE = ("csv", "jsonl", "xlsx")
# Programs that only read the rows from the store that they are given.
READINGS = {
    "reading them as results": """
import gc, sys
from linkcheck.store.database import Store
from linkcheck.store.results import read_rows
gc.disable()
for _ in read_rows(Store(sys.argv[1]), 1): pass
""",
    "reading them with plain SQL": """
import sqlite3, sys
for _ in sqlite3.connect(sys.argv[1]).execute("SELECT * FROM results"): pass
""",
}
FINE, MISSING = Finding(Reason.OK, "The link works."), Finding(Reason.NOT_FOUND, "The server answered 404 Not Found.")
# Until the frame that shows the change.
TIMED = """async ([selector, value]) => {
    const target = document.querySelector(selector), began = performance.now();
    if (value) target.value = value;
    target.dispatchEvent(new Event(value ? "input" : "click"));
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - began;
}"""


def run(scale: float) -> None:
    small, medium, large = 1000, max(2000, int(100_000 * scale)), max(3000, int(1_000_000 * scale))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as apart:  # Or its memory would be counted as each command's.
            filled = apart.map(partial(_fill, folder), (small, medium, large))
            print_table(["rows", "load, s", "store with history, CPU s"], filled)
        seconds: dict[tuple[str, int], float] = {}
        jobs = [(kind, rows) for kind in MEDIA_TYPES for rows in (small, large if kind in AT_FULL_SIZE else medium)]
        rows = (_measure(folder, *job, seconds) for job in [*((reading, large) for reading in READINGS), *jobs])
        print_table(["format", "rows", "seconds", "peak MB", "file MB"], rows)
        ratios = [*((kind, reading) for reading in READINGS for kind in ("csv", "jsonl")), ("xlsx", "csv")]
        print_table(
            [f"time for {large:,} rows", "over that for", "ratio"],
            ((kind, other, seconds[kind, large] / seconds[other, large]) for kind, other in ratios),
        )
        if chromium := shutil.which("chromium"):
            headings = ["rows in Chromium", "load ms", "sort ms", "search ms", "filter ms"]
            print_table(headings, (_browse(chromium, folder, rows) for rows in (small, medium)))
        else:
            print("\nChromium is not installed, so the report was not opened.")


def _link(n: int) -> str:
    return f"https://host{n // 200}.example/datasets/{n * 7919 % 1_000_003}/data.csv"


def _fill(folder: Path, rows: int) -> list[object]:
    links = (Link("list.csv", n + 2, _link(n), {"team": f"team {n % 40}", "title": f"Set {n}"}) for n in range(rows))
    with Store(folder / f"{rows}.db") as store:
        began = time.monotonic()
        made = create_run(store, Options(), links)
        loading, storing = time.monotonic() - began, 0.0
        results = _results(made.id, store.execute("SELECT min(id) FROM links WHERE run = ?", (made.id,))[0][0], rows)
        while batch := list(islice(results, BATCH)):
            began = time.process_time()
            record(store, batch)
            storing += time.process_time() - began
        made.release()
    return [rows, loading, storing]


def _results(run_id: int, first: int, rows: int) -> Iterator[Result]:
    chance = random.Random(1)
    for n in range(rows):
        url, broken, moved = _link(n), chance.random() < 0.1, chance.random() < 0.1
        yield Result.of(
            MISSING if broken else FINE,
            run=run_id,
            id=first + n,
            url=url,
            final_url=f"{url}/" if moved else url,
            redirects=[{"url": url, "status": 301, "kind": "permanent"}] if moved else [],
            status=404 if broken else 200,
            content_type="text/csv",
            size=chance.randrange(10**6),
            response_ms=chance.randrange(900),
        )


def _measure(folder: Path, kind: str, rows: int, seconds: dict[tuple[str, int], float]) -> list[object]:
    path, store = folder / f"{rows}{file_ending(kind)}", f"{rows}.db"
    if kind in READINGS:
        took, size = timed([sys.executable, "-c", READINGS[kind], store], folder, allowed_exits=(0,)), ""
    else:
        took = timed([LINKCHECK, "report", "--db", store, "-o", path], folder, allowed_exits=(0,))
        size = path.stat().st_size / 1e6
        if kind != "html":
            path.unlink()
    seconds[kind, rows] = took.seconds
    return [kind, rows, took.seconds, took.peak_mb, size]


def _browse(chromium: str, folder: Path, rows: int) -> list[object]:
    from tests.support.browser import in_browser

    def visit(page):
        began = time.monotonic()
        page.goto((folder / f"{rows}.html").as_uri())
        page.wait_for_selector("tbody tr")
        loaded = (time.monotonic() - began) * 1000
        steps = (["th.input", ""], ["#search", "host1"], ["#verdict", "broken"])
        return [rows, loaded, *(float(page.evaluate(TIMED, step)) for step in steps)]

    return in_browser(chromium, visit)
