"""A million links sorted by host, beside a run of a tenth the size. The first host is slow. Plain HTTP.

Other sizes, and the first result alone:

    python -m benchmarks.bench_scale --links 100000 5000000 --per-host 100
    python -m benchmarks.bench_scale --links 1000000 --first-result
"""

import argparse
import json
import os
import subprocess
import time
from collections.abc import Sequence

from benchmarks.measure import LINKCHECK, print_table
from benchmarks.web import Web, serve

SLOW_LINKS = 300
SIZES = (100_000, 1_000_000)
PER_HOST = (5, 100)


def run(scale: float) -> None:
    compare([int(links * scale) for links in SIZES], PER_HOST)


def compare(sizes: Sequence[int], per_host: Sequence[int], *, whole: bool = True, program: str = LINKCHECK) -> None:
    of_whole = ["Seconds", "Links/s", "Peak MB", "Not ok", "Done beside the slow host"]
    headings = ["Links", "Hosts", "First result, s", *(of_whole if whole else ["CPU s", "Peak MB"])]
    measure = _whole_run if whole else _first_result
    with serve(tls=False) as web:
        shapes = ((links, links // each) for each in per_host for links in sizes)
        print_table(headings, ((*shape, *measure(_start(program, web, *shape))) for shape in shapes))


def _start(program: str, web: Web, links: int, hosts: int) -> subprocess.Popen[bytes]:
    with open(web.folder / "list.txt", "w") as file:
        file.writelines(web.url("a-slow", f"/page/{n}\n", 900) for n in range(SLOW_LINKS))
        file.writelines(web.url(f"site{n * hosts // links}", f"/page/{n}\n") for n in range(links - SLOW_LINKS))
    command = [program, "check", "list.txt", "-o", "-", "--db", f"{links}-{hosts}.db"]
    return subprocess.Popen(command, cwd=web.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)


def _first_result(process: subprocess.Popen[bytes]) -> tuple[object, ...]:
    began = time.monotonic()
    if not process.stdout.readline():
        raise SystemExit("the check ended without a result")
    seconds = time.monotonic() - began
    process.kill()
    usage = os.wait4(process.pid, 0)[2]
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss // 1024


def _whole_run(process: subprocess.Popen[bytes]) -> tuple[object, ...]:
    began, first, others_meanwhile, ok, rows = time.monotonic(), 0.0, 0, 0, 0
    for rows, line in enumerate(process.stdout, 1):
        first = first or time.monotonic() - began
        ok += b'"verdict": "ok"' in line
        if b"a-slow" in line and json.loads(line)["line"] <= SLOW_LINKS:
            others_meanwhile = rows - SLOW_LINKS
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - began
    if (code := os.waitstatus_to_exitcode(status)) not in (0, 1):
        raise SystemExit(f"the check exited with {code} after {rows:,} results")
    return first, seconds, round(rows / seconds), usage.ru_maxrss // 1024, rows - ok, others_meanwhile


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.bench_scale")
    parser.add_argument("--links", type=int, nargs="+", default=SIZES)
    parser.add_argument("--per-host", type=int, nargs="+", default=PER_HOST, help="links on each host")
    parser.add_argument("--first-result", action="store_true", help="stop each run at its first result")
    parser.add_argument("--program", default=LINKCHECK, help="another installation's linkcheck, to compare with")
    given = parser.parse_args()
    compare(given.links, given.per_host, whole=not given.first_result, program=given.program)
