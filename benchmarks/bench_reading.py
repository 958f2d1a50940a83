"""Reading a list of each format, in a process of its own. No link is fetched or stored."""

import csv
import gzip
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import xlsxwriter

from benchmarks.measure import print_table, timed

NAMES = (
    "list.txt",
    "list.txt.gz",
    "domains.txt",
    "list.csv",
    "utf16.tsv",
    "list.xlsx",
    "list.json",
    "list.jsonl",
    "sitemap.xml",
)
HEADER = ("Campaign", "Final URL", "Clicks")
READ = """
import sys
from linkcheck.options import Options
from linkcheck.lists import Lists
sys.exit(sum(1 for _ in Lists(Options(file=(sys.argv[1],)))) != int(sys.argv[2]))
"""


def run(scale: float) -> None:
    sizes = (1000, max(1000, int(1_000_000 * scale)))
    headings = ("List", "Rows", "File MB", "Seconds, with start-up", "Peak MB")
    print_table(headings, (_measure(name, size) for name in NAMES for size in sizes))


def _measure(name: str, size: int) -> tuple[object, ...]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        _write(path, ((f"Café {n % 97}", f"https://site{n % 2000}.example/items/{n}", n) for n in range(size)))
        measured = timed([sys.executable, "-c", READ, name, size], Path(folder), allowed_exits=(0,))
        return name, size, path.stat().st_size / 1e6, measured.seconds, measured.peak_mb


def _write(path: Path, rows: Iterator[tuple[str, str, int]]) -> None:
    if path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"constant_memory": True, "strings_to_urls": False}) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, HEADER)
            for number, row in enumerate(rows, 1):
                sheet.write_row(number, 0, row)
        return
    records = (json.dumps(dict(zip(HEADER, row, strict=True))) for row in rows)
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "wt", encoding="utf-16" if path.stem == "utf16" else "utf-8", newline="") as file:
        match path.suffix:
            case ".csv" | ".tsv":
                writer = csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t")
                writer.writerow(HEADER)
                writer.writerows(rows)
            case ".json":
                file.writelines(("," if number else "[") + record for number, record in enumerate(records))
                file.write("]")
            case ".jsonl":
                file.writelines(f"{record}\n" for record in records)
            case ".xml":
                file.write('<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n')
                file.writelines(f"<url><loc>{row[1]}</loc><lastmod>2026-03-01</lastmod></url>\n" for row in rows)
                file.write("</urlset>")
            case _ if path.stem == "domains":
                file.writelines(f"site{row[2]}.example\n" for row in rows)
            case _:
                file.writelines(f"{row[1]}\n" for row in rows)
