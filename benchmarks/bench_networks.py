"""linkcheck beside lychee on bad networks, both with their default options. It needs what `race` does, and TUN."""

import os
import random
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks import peers, sealed
from benchmarks.line import BLACK_HOLE, SERVED, Bucket, Line, our_end, their_end
from benchmarks.measure import LINKCHECK, print_row, print_table
from benchmarks.web import Web, serve

DOMAIN = "bench.internal"
LIMIT_SECONDS = 180
HUNG_PORT, SHUT_PORT = 8443, 9443
FIVE_MBIT = 625_000
COMMANDS = {
    "linkcheck": f"{LINKCHECK} check list.txt -o out.jsonl".split(),
    "lychee": f"{peers.ENVIRONMENT}/bin/lychee list.txt -n -v -f json -o out.jsonl".split(),
}


@dataclass
class Network:
    line: Line = field(default_factory=Line)
    hosts: int = 500
    links_per_host: int = 3
    folder: str | None = "page"  # None for realistic pages.
    dead_share: float = 0  # Of the hosts: with no name, silent, hanging and refusing in equal parts.
    name: str = "live"  # "crowded" hosts answer 429 above 30 requests a second to their address.
    one_address: bool = False
    queries_per_second: int = 0  # Above which the resolver refuses.
    is_trusted: bool = True
    down_between: tuple[float, float] | None = None


NETWORKS = {
    "good": Network(),
    "5 Mbit/s": Network(Line(FIVE_MBIT), 900, 1, "large"),
    "5 Mbit/s, a tenth dead": Network(Line(FIVE_MBIT), 900, 1, "large", dead_share=0.1),
    "5 Mbit/s, realistic pages": Network(Line(FIVE_MBIT), 900, 1, None),
    "NAT of 256": Network(Line(table_size=256)),
    "NAT of 256, a tenth dead": Network(Line(table_size=256), dead_share=0.1),
    "one address, 429 above 30/s": Network(name="crowded", one_address=True),
    "one address, 30 connections/s": Network(Line(connections_per_second=30), one_address=True),
    "resolver refuses above 120/s": Network(hosts=900, links_per_host=1, queries_per_second=120),
    "20 s without a network": Network(down_between=(1.5, 21.5)),
    "inspected TLS": Network(is_trusted=False),
    "offline": Network(Line(is_down=True), 30, 1),
}


def make_list(network: Network, web: Web, scale: float, addresses: dict[str, str]) -> dict[str, bool]:
    """Whether each link works."""
    rng, works = random.Random(2027), {}
    for n in range(int(network.hosts * scale)):
        state = rng.choice(["gone", "mute", "hung", "shut"]) if rng.random() < network.dead_share else network.name
        name = f"{state}{n}-{rng.randint(40, 300):03}ms.{web.domain}"
        if state != "gone":
            place = "0.1" if network.one_address else f"{1 + n // 200}.{1 + n % 200}"
            addresses[name] = f"{BLACK_HOLE if state == 'mute' else SERVED}.{place}"
        port = {"hung": f":{HUNG_PORT}", "shut": f":{SHUT_PORT}"}.get(state, "")
        for link in range(network.links_per_host):
            path = f"/{network.folder}/{link}" if network.folder else web.realistic_path(rng)
            works[f"https://{name}{port}{path}"] = state == network.name
    return works


def measure(network: Network, checker: str, scale: float, stack: ExitStack) -> list[object]:
    scratch, addresses = Path(stack.enter_context(tempfile.TemporaryDirectory())), dict[str, str]()
    sealed.set_up(scratch, addresses.get, Bucket(network.queries_per_second).take)
    line, mtu = network.line, 1500 if network.line.bytes_per_second else 16_000

    def open_web() -> tuple[int, Web]:
        device = their_end(mtu)
        stack.enter_context(socket.create_server(("0.0.0.0", HUNG_PORT), backlog=4096))
        return device, stack.enter_context(serve(DOMAIN, 443, address="0.0.0.0"))

    with ThreadPoolExecutor(1) as thread:
        theirs, web = thread.submit(open_web).result()
    line.relay(our_end(mtu), theirs)
    works = make_list(network, web, scale, addresses)
    (scratch / "list.txt").write_text("\n".join(works))
    if not network.is_trusted:
        del os.environ["SSL_CERT_FILE"]
    for at, is_down in zip(network.down_between or (), (True, False), strict=False):
        timer = threading.Timer(at, setattr, (line, "is_down", is_down))
        timer.daemon = True
        timer.start()
    began = time.monotonic()
    with suppress(subprocess.TimeoutExpired):
        subprocess.run(COMMANDS[checker], cwd=scratch, capture_output=True, timeout=LIMIT_SECONDS)
    seconds, output = time.monotonic() - began, scratch / "out.jsonl"
    said = peers.verdicts_by_line(checker, output) if seconds < LIMIT_SECONDS else {}
    counts = Counter((does_work, said.get(number)) for number, does_work in enumerate(works.values(), 1))
    dead = sum(not does_work for does_work in works.values())
    unsure = counts[True, "unsure"] + counts[False, "unsure"]
    found = f"{counts[False, 'broken']} of {dead}" if dead else ""
    return [len(works), checker, *((seconds, counts[True, "broken"], unsure, found) if said else ("unfinished",) * 4)]


def run(scale: float) -> None:
    peers.install()
    print_table(["Network", "Links", "Checker", "Seconds", "Falsely broken", "Unsure", "Dead links found"], ())
    for name in NETWORKS:
        for checker in COMMANDS:
            sealed.rerun_sealed(__name__, name, checker, scale)


if __name__ == "__main__":
    with ExitStack() as resources:
        print_row([sys.argv[1], *measure(NETWORKS[sys.argv[1]], sys.argv[2], float(sys.argv[3]), resources)])
