"""A table of ten columns given back with its answers, by the whole command. Nothing is fetched."""

import csv
import datetime
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import LINKCHECK, print_table, timed

HEADER = ["Campaign", "Ad group", "Status", "Final URL", "Mobile URL", "Clicks", "Cost", "Day", "Headline", "Note"]


def run(scale: float) -> None:
    jobs = [("xlsx", 1000), ("xlsx", 24_000), ("xlsx", 100_000), ("csv", 100_000)]
    rows = (_measure(kind, max(1, int(size * scale))) for kind, size in jobs)
    print_table(["list", "rows", "formatting", "seconds", "CPU s", "peak MB"], rows)


def _measure(kind: str, size: int) -> list[object]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # In another process, whose memory is then not counted.
        program = f"from benchmarks.bench_sheets import store_run; store_run({name!r}, {kind!r}, {size})"
        subprocess.run([sys.executable, "-c", program], check=True)
        took = timed([LINKCHECK, "report", "-o", "answers.xlsx"], folder, allowed_exits=(0,))
        log = (folder / "log").read_text()
        assert "could not be copied" not in log, log
        kept = "" if kind == "csv" else "not kept" if "Formatting is not kept" in log else "kept"
        return [kind, size, kept, took.seconds, took.cpu_seconds, took.peak_mb]


def store_run(folder: str, kind: str, size: int) -> None:
    import xlsxwriter

    from linkcheck.lists import Lists
    from linkcheck.options import Options
    from linkcheck.reasons import Finding, Reason
    from linkcheck.store.database import Store
    from linkcheck.store.results import read_rows, record
    from linkcheck.store.runs import create_run

    path = Path(folder, f"ads.{kind}")
    if kind == "csv":
        with open(path, "w", newline="") as file:
            csv.writer(file).writerows(_rows(size))
    else:
        with xlsxwriter.Workbook(path, {"strings_to_urls": False, "default_date_format": "yyyy-mm-dd"}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(_rows(size)):
                sheet.write_row(number, 0, row)
    options = Options(file=(str(path),))
    with Store(Path(folder, "linkcheck.db")) as store:
        made = create_run(store, options, Lists(options))
        results = list(read_rows(store, made.id))
        for result in results:
            result.overrule(Finding(Reason.OK, "The link works."))
            result.url, result.final_url, result.checked_at = result.input, result.input, made.created_at
            result.status, result.content_type, result.size, result.response_ms = 200, "text/html", 20_000, 120
        record(store, results)
        made.release()


def _rows(size: int) -> Iterator[list[object]]:
    yield [*HEADER]
    for n in range(size):
        link, day = f"https://shop{n % 3000}.example/items/{n}", datetime.date(2026, 1, 1 + n % 28)
        yield [f"Campaign {n % 50}", f"Group {n % 999}", "Enabled", link, "", n, n / 4, day, f"Buy item {n}", "Seen"]
