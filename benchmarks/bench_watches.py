"""A service with a million watches: what it costs at rest, how it finds those that are due, and how fast it checks."""

import time

import psutil

from benchmarks.measure import print_table
from benchmarks.web import serve
from linkcheck.store import watch_lists, watches
from linkcheck.store.database import Store
from tests.support.service import Service

STORED, DUE, HOSTS = 1_000_000, 20_000, 2000
LINKS_PER_REQUEST = 100_000
IDLE_SECONDS = 10
APPLICATION = "schedule: [{interval: '0 0 29 2 MON#5'}]\nconditions: [{condition: check404}, {condition: broken}]\n"


def run(scale: float) -> None:
    stored, due, hosts = (max(1, int(number * scale)) for number in (STORED, DUE, HOSTS))
    with serve() as web:
        (web.folder / "bench.yml").write_text(APPLICATION)
        with Service(web.folder, "--allow-private", "--apps", web.folder) as service, Store(service.db) as store:
            client, links = service.client("bench"), web.pages(stored, hosts)
            began = time.monotonic()
            for start in range(0, stored, LINKS_PER_REQUEST):
                part = links[start : start + LINKS_PER_REQUEST]
                client.post("/api/v1/watches", json={"links": part, "check_now": False}).raise_for_status()
            rows = [(f"Adding {stored:,} watches through the API", time.monotonic() - began, "s")]

            processes = [psutil.Process(service.process.pid), *service.crawls]
            rows.append(
                ("Idle CPU of the whole service", _idle_percent(processes, max(5, IDLE_SECONDS * scale)), "% of a core")
            )
            began = time.monotonic()
            client.get("/api/v1/watches").raise_for_status()
            rows.append(("The first page of watches, with counts", (time.monotonic() - began) * 1000, "ms"))

            rows.append(
                (f"Checking {due:,} due watches on {hosts:,} HTTPS hosts", due / _check(store, due), "a second")
            )
            rows.append(("Memory of the crawl afterwards", processes[-1].memory_info().rss / 1e6, "MB"))
            print_table(("Measure", "Value", "Unit"), rows)


def _idle_percent(processes: list[psutil.Process], seconds: float) -> float:
    def used() -> float:
        return sum(sum(process.cpu_times()[:2]) for process in processes)

    before, began = used(), time.monotonic()
    time.sleep(seconds)
    return 100 * (used() - before) / (time.monotonic() - began)


def _check(store: Store, count: int) -> float:
    """Seconds from the moment that so many watches fall due until the last outcome is stored."""
    store.execute("UPDATE watches SET due = 1 WHERE id <= ?", (count,))
    began = time.monotonic()
    while watches.any_due(store, 1) or watches.next_queue(store, 1, ""):
        time.sleep(0.05)
    seconds = time.monotonic() - began
    if (fine := watch_lists.count(store, "bench", watch_lists.Filter())["ok"]) != count:
        raise SystemExit(f"only {fine:,} of {count:,} watches came out ok")
    return seconds
