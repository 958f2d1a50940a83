"""A million links sorted by host, beside a run of a tenth the size. The first host is slow. Plain HTTP."""

import json
import os
import subprocess
import time
from collections.abc import Iterator

from benchmarks.measure import LINKCHECK, print_table
from benchmarks.web import Web, serve

SLOW_LINKS = 300


def measure(web: Web, links: int, hosts: int) -> tuple[object, ...]:
    with open(web.folder / "list.txt", "w") as file:
        file.writelines(web.url("a-slow", f"/page/{n}\n", 900) for n in range(SLOW_LINKS))
        file.writelines(web.url(f"site{n * hosts // links}", f"/page/{n}\n") for n in range(links - SLOW_LINKS))
    command = [LINKCHECK, "check", "list.txt", "-o", "-", "--db", f"{links}-{hosts}.db"]
    began, first, others_meanwhile, ok, rows = time.monotonic(), 0.0, 0, 0, 0
    process = subprocess.Popen(command, cwd=web.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    for rows, line in enumerate(process.stdout, 1):
        first = first or time.monotonic() - began
        ok += b'"verdict": "ok"' in line
        if b"a-slow" in line and json.loads(line)["line"] <= SLOW_LINKS:
            others_meanwhile = rows - SLOW_LINKS
    peak_mb = os.wait4(process.pid, 0)[2].ru_maxrss // 1024
    seconds = time.monotonic() - began
    return links, hosts, first, seconds, round(rows / seconds), peak_mb, links - ok, others_meanwhile


def rows(web: Web, scale: float) -> Iterator[tuple[object, ...]]:
    for links_per_host in (5, 100):
        for links in (int(100_000 * scale), int(1_000_000 * scale)):
            yield measure(web, links, links // links_per_host)


def run(scale: float) -> None:
    headings = [
        "Links",
        "Hosts",
        "First result, s",
        "Seconds",
        "Links/s",
        "Peak MB",
        "Not ok",
        "Done beside the slow host",
    ]
    with serve(tls=False) as web:
        print_table(headings, rows(web, scale))
