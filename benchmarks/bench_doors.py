"""The same list through each door that takes one, and with each option that costs CPU."""

import os
import sys
from collections.abc import Iterator

from benchmarks.measure import LINKCHECK, print_table, timed
from benchmarks.web import Web, serve

COMMAND = [LINKCHECK, "check", "list.txt", "-o", "out.jsonl"]
DOORS = {
    "`linkcheck check`": COMMAND,
    "`scrapy crawl check`": [
        sys.executable,
        "-m",
        "scrapy",
        "crawl",
        "check",
        "-a",
        "file=list.txt",
        "-O",
        "out.jsonl",
    ],
    "`linkcheck.check()`": [sys.executable, "-c", "import linkcheck; linkcheck.check(file='list.txt')"],
    "`linkcheck url-checker`": [LINKCHECK, "url-checker", "list.txt"],
    "`--failure-text`": [*COMMAND, "--failure-text", "out of stock"],
    "`--failure-regex`": [*COMMAND, "--failure-regex", "out of (stock|print)"],
    "`--robots`": [*COMMAND, "--robots"],
    "`--render auto`": [*COMMAND, "--render", "auto"],
    "`--warc`": [*COMMAND, "--warc", "out.warc.gz"],
}


def seconds(web: Web, command: list[str], links: int) -> float:
    web.write_list(web.pages(links, max(10, links // 5)))
    for file in web.folder.glob("linkcheck.db*"):
        file.unlink()
    return timed(command, web.folder, allowed_exits=[0]).seconds


def rows(web: Web, large: int) -> Iterator[tuple[object, ...]]:
    plain = 0.0
    for door, command in DOORS.items():
        taken = seconds(web, command, large)
        plain = plain or taken
        yield door, seconds(web, command, 10), taken, taken / plain
    yield "`linkcheck --help`", min(timed([LINKCHECK, "--help"], web.folder).seconds for _ in range(3)), "", ""


def run(scale: float) -> None:
    large = int(5000 * scale)
    os.environ["SCRAPY_SETTINGS_MODULE"] = "linkcheck.settings"
    with serve() as web:
        print_table(["Door or option", "10 links, s", f"{large:,} links, s", "Times `check`'s time"], rows(web, large))
