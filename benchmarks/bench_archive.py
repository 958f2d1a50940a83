"""What archiving costs beside checking, and the memory that one large download takes."""

import os
import random
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from benchmarks.measure import LINKCHECK, print_table, timed
from benchmarks.web import Web, serve

PAGES, LINKS_PER_HOST = 5000, 5
LARGE_MB = 2000
JOBS = {
    "check": ["check"],
    "archive --to FOLDER": ["archive", "--to", "out"],
    "check --warc": ["check", "--warc", "out/run.warc.gz"],
}


def run(scale: float) -> None:
    with serve() as web:
        pages = max(LINKS_PER_HOST, int(PAGES * scale))
        print(f"\n{pages:,} HTTPS pages of 30 kB, {LINKS_PER_HOST} to a host")
        headings = [
            "Command",
            "Seconds",
            "Links/s",
            "Times check's time",
            "CPU ms a link",
            "Peak MB",
            "Stored kB a link",
        ]
        print_table(headings, _pages(web, pages))
        megabytes = max(1, int(LARGE_MB * scale))
        print(f"\nOne download of {megabytes:,} MB that does not compress")
        print_table(["Command", "Seconds", "Peak MB", "Stored MB"], [_large(web.folder, megabytes)])


def _pages(web: Web, pages: int) -> Iterator[list[object]]:
    listed, checking = web.write_list(web.pages(pages, pages // LINKS_PER_HOST)), 0.0
    for number, (name, job) in enumerate(JOBS.items()):
        took = timed([LINKCHECK, *job, listed, "--db", f"{number}.db"], web.folder, allowed_exits=[0])
        checking = checking or took.seconds
        rates = [pages / took.seconds, took.seconds / checking, 1000 * took.cpu_seconds / pages]
        yield [name, took.seconds, *rates, took.peak_mb, _take_stored_bytes(web.folder) / pages / 1000]


def _large(folder: Path, megabytes: int) -> list[object]:
    with _large_file(megabytes) as link:
        took = timed([LINKCHECK, "archive", link, "--to", "out"], folder, allowed_exits=[0])
    return ["archive --to FOLDER", took.seconds, took.peak_mb, _take_stored_bytes(folder) / 10**6]


def _take_stored_bytes(folder: Path) -> int:
    size = sum(map(os.path.getsize, folder.glob("out/*")))
    shutil.rmtree(folder / "out", ignore_errors=True)
    return size


@contextmanager
def _large_file(megabytes: int) -> Iterator[str]:
    megabyte = random.Random(0).randbytes(10**6)  # Longer than gzip's window, so repeating it gains nothing.

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response_only(200)
            self.send_header("Content-Type", "application/octet-stream")
            self.send_header("Content-Length", str(megabytes * len(megabyte)))
            self.end_headers()
            for _ in range(megabytes):
                self.wfile.write(megabyte)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/large.bin"
        finally:
            server.shutdown()
