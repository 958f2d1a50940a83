"""Steady batches, single checks and watches for 20 minutes. Memory, open files and the store should level off."""

import itertools
import time
from collections import deque
from collections.abc import Iterator

import psutil

from benchmarks.measure import print_table
from benchmarks.serving import poll, service_for
from benchmarks.web import Web, serve
from tests.service.clients import Batches
from tests.support.service import Service

SAMPLES = 10
BATCH_LINKS = 500
BATCH_EVERY = 2
BATCHES_KEPT = 10
WATCHES = 300
WATCH_FILE = """
schedule: [{interval: '*/10 * * * * *'}]
conditions: [{condition: broken}, {condition: recovered}, {condition: changed}]
"""


def batch_links(web: Web, number: int) -> list[str]:
    """Half of the hosts are new each time, so that whatever is kept for a host has to be let go."""
    kinds = itertools.cycle(["page"] * 7 + ["moved", "moved", "gone"])
    hosts = [f"usual{n}" for n in range(50)] + [f"new{number}x{n}" for n in range(50)]
    return [web.url(hosts[n // 5 % 100], f"/{next(kinds)}/{number}-{n}") for n in range(BATCH_LINKS)]


def figures(service: Service) -> list[float]:
    """The crawl's include those of its download workers."""
    api, each = psutil.Process(service.process.pid), []
    for group in ([api], api.children(recursive=True)):
        each += [sum(one.memory_info().rss for one in group) / 1e6, sum(one.num_fds() for one in group)]
    return [*each, sum(file.stat().st_size for file in service.folder.glob("linkcheck.db*")) / 1e6]


def rows(web: Web, service: Service, seconds: float) -> Iterator[tuple[float, ...]]:
    api = service.client("soak")
    batches, kept, numbers = Batches(api), deque[str](), itertools.count(1)
    api.post("/api/v1/watches", json={"links": web.pages(WATCHES, 60)}).raise_for_status()
    began, [crawl], number = time.monotonic(), service.crawls, 0
    for sample in range(1, SAMPLES + 1):
        while time.monotonic() - began < seconds * sample / SAMPLES:
            number = next(numbers)
            links = batch_links(web, number)
            kept.append(batches.add(links))
            api.post("/api/v1/check", json={"url": links[-2]}).raise_for_status()
            poll(batches, kept[-1], 0.2)
            if len(batches.get(kept[-1])["errors"]) != BATCH_LINKS // 10:
                raise SystemExit("a batch did not report exactly the links that are broken")
            if len(kept) > BATCHES_KEPT:
                api.delete(f"{batches.path}/{kept.popleft()}").raise_for_status()
            time.sleep(max(0, began + number * BATCH_EVERY - time.monotonic()))
        if service.crawls != [crawl]:
            raise SystemExit(f"the crawl was restarted:\n{service.log}")
        yield (time.monotonic() - began) / 60, number * BATCH_LINKS, *figures(service)
    print(f"\nWatches by state: {api.get('/api/v1/watches').json()['counts']}")


def run(scale: float) -> None:
    with serve() as web:
        (apps := web.folder / "apps").mkdir()
        (apps / "soak.yml").write_text(WATCH_FILE)
        with service_for(web, "--apps", apps) as service:
            headings = ["Minutes", "Batch links", "API, MB", "API, files", "Crawl, MB", "Crawl, files", "Store, MB"]
            print_table(headings, rows(web, service, 20 * 60 * scale))
