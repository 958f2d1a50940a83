"""linkcheck beside lychee and stock Scrapy. `python -m benchmarks race` needs unshare and iproute2 as well as nginx."""

import random
import socket
import sys
import tempfile
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from benchmarks import peers, sealed
from benchmarks.measure import bytes_received, print_table, timed
from benchmarks.web import Web, serve

DOMAIN = "bench.internal"
HEADINGS = [
    *("List", "Links", "Checker", "Seconds", "CPU ms a link", "kB a link", "Peak MB", "Wrong"),
    "Most a second on a host",
]
Truth = dict[str, str]  # Each link's right verdict.


def portal(web: Web, rng: random.Random, scale: float) -> Truth:
    """Sorted by site: a few large hosts and a long tail, a tenth dead, with moved and missing pages and files."""
    truth = {}
    for rank in range(1, int(1200 * scale) + 1):
        state = "live" if rank < 3 else rng.choices(["live", "gone", "shut", "mute"], [36, 2, 1, 1])[0]
        host, latency = f"{state}{rng.getrandbits(32):x}", rng.randint(40, 300)
        for n in range(max(1, int(200 / (rank / scale + 1) ** 0.68))):
            folder = rng.choices(["page", "moved", "lost", "file"], [78, 12, 7, 3])[0]
            works = state == "live" and folder != "lost"
            truth[web.url(host, f"/{folder}/{n}", latency)] = "ok" if works else "broken"
    return dict(sorted(truth.items()))


def healthy(web: Web, rng: random.Random, scale: float) -> Truth:
    links = portal(web, rng, scale)
    return {link: verdict for link, verdict in links.items() if "//live" in link and "/file/" not in link}


def wide(web: Web, _: random.Random, scale: float) -> Truth:
    return dict.fromkeys(web.pages(int(10_000 * scale), int(2000 * scale)), "ok")


def realistic(web: Web, rng: random.Random, scale: float) -> Truth:
    links = (web.url(f"site{n // 5}", f"{web.realistic_path(rng)}?{n}") for n in range(int(5000 * scale)))
    return dict.fromkeys(links, "ok")


def strict(web: Web, _: random.Random, scale: float) -> Truth:
    return {web.url("strict", f"/page/{n}", 50): "ok" for n in range(int(100 * scale))}


def small(web: Web, _: random.Random, scale: float) -> Truth:
    return dict.fromkeys(web.pages(10, 10, latency_ms=100), "ok")


def address_of(name: str) -> str | None:
    if name.partition(".")[2] != DOMAIN or name.startswith("gone"):
        return None
    return {"mute": "127.0.0.2", "shut": "127.0.0.3"}.get(name[:4], "127.0.0.1")


def busiest_second(log: Path) -> int:
    """The most requests that began on one host within a second, by the server's own log."""
    starts = defaultdict(list)
    for host, end, length in map(str.split, log.read_text().splitlines()):
        starts[host].append(float(end) - float(length))
    ordered = map(sorted, starts.values())
    return max(bisect_left(times, start + 1) - at for times in ordered for at, start in enumerate(times))


def race(web: Web, scale: float) -> Iterator[tuple[object, ...]]:
    for make in (portal, healthy, wide, realistic, strict, small):
        truth = make(web, random.Random(2027), scale)
        for checker, command in peers.COMMANDS.items():
            if "1,024" in checker and make not in (healthy, wide, realistic):  # Elsewhere more at once changes nothing.
                continue
            folder = Path(tempfile.mkdtemp(dir=web.folder))
            (folder / "list.txt").write_text("\n".join(truth))
            (web.folder / "access.log").write_text("")
            bytes_before = bytes_received("lo")
            run = timed(command, folder, allowed_exits=(0, 1, 2))
            each = 1000 * run.cpu_seconds / len(truth), round((bytes_received("lo") - bytes_before) / 1000 / len(truth))
            time.sleep(1.5)  # For the rate limiter to forget this checker.
            said = peers.verdicts_by_line(checker, folder / "out.jsonl")
            wrong = sum(said.get(line) != verdict for line, verdict in enumerate(truth.values(), 1))
            load = busiest_second(web.folder / "access.log")
            yield make.__name__, len(truth), checker, run.seconds, *each, round(run.peak_mb), wrong, load


def run(scale: float) -> None:
    peers.install()
    sealed.rerun_sealed(__name__, scale)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sealed.set_up(Path(scratch), address_of)
        with serve(DOMAIN, 443, log=True) as site, socket.create_server(("127.0.0.2", 443), backlog=4096):
            print_table(HEADINGS, race(site, float(sys.argv[1])))
