"""Each export of a stored run, as a whole command, and the HTML report in Chromium. Nothing is fetched."""

import random
import shutil
import tempfile
import time
from collections.abc import Iterator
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
from tests.support.browser import in_browser

BATCH = 1000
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
    small, page, large = 1000, max(1, int(100_000 * scale)), max(1, int(1_000_000 * scale))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_table(
            ["rows", "load, CPU s", "store with history, CPU s"], (_fill(folder, n) for n in (small, page, large))
        )
        jobs = [(kind, rows) for kind in MEDIA_TYPES for rows in (small, page if kind == "html" else large)]
        print_table(["format", "rows", "seconds", "peak MB", "file MB"], (_export(folder, *job) for job in jobs))
        if chromium := shutil.which("chromium"):
            headings = ["rows in Chromium", "load ms", "sort ms", "search ms", "filter ms"]
            print_table(headings, (_browse(chromium, folder, rows) for rows in (small, page)))
        else:
            print("\nChromium is not installed, so the report was not opened.")


def _link(n: int) -> str:
    return f"https://host{n // 200}.example/datasets/{n * 7919 % 1_000_003}/data.csv"


def _fill(folder: Path, rows: int) -> list[object]:
    links = (Link("list.csv", n + 2, _link(n), {"team": f"team {n % 40}", "title": f"Set {n}"}) for n in range(rows))
    with Store(folder / f"{rows}.db") as store:
        began = time.process_time()
        made = create_run(store, Options(), links)
        loading, storing = time.process_time() - began, 0.0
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


def _export(folder: Path, kind: str, rows: int) -> list[object]:
    path = folder / f"{rows}{file_ending(kind)}"
    took = timed([LINKCHECK, "report", "--db", f"{rows}.db", "-o", path], folder, allowed_exits=(0,))
    size = path.stat().st_size
    if kind != "html":
        path.unlink()
    return [kind, rows, took.seconds, took.peak_mb, size / 1e6]


def _browse(chromium: str, folder: Path, rows: int) -> list[object]:
    def visit(page):
        began = time.monotonic()
        page.goto((folder / f"{rows}.html").as_uri())
        page.wait_for_selector("tbody tr")
        loaded = (time.monotonic() - began) * 1000
        steps = (["th.input", ""], ["#search", "host1"], ["#verdict", "broken"])
        return [rows, loaded, *(float(page.evaluate(TIMED, step)) for step in steps)]

    return in_browser(chromium, visit)
