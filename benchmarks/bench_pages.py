"""Each screen's first view with 100,000 watches and a run of a million rows, beside the same with 100 of each."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from benchmarks.measure import print_table
from linkcheck.items import Link
from linkcheck.options import Options
from linkcheck.store import submissions, watches
from linkcheck.store.database import Store
from linkcheck.store.results import count_done
from linkcheck.store.runs import create_run
from linkcheck.store.uptime import MAX_TIMES, Uptime
from tests.support.service import Service

FEW, WATCHES, ROWS = 100, 100_000, 1_000_000
LIMIT = 3
SCREENS = (
    *("/", "/watches", "/watches?state=broken", "/watches/1", "/watches/remove?id=1", "/changes", "/alerts"),
    *("/alerts/waiting", "/runs", "/runs/1", "/runs/1?verdict=broken", "/runs/1?verdict=ok", "/new"),
)
REPEATS = 15


def run(scale: float) -> None:
    with _service(FEW, FEW) as small, _service(int(WATCHES * scale), int(ROWS * scale)) as large:
        rows = []
        for screen in SCREENS:
            # In turns, so that both meet the same load. The very first view also compiles the screen's template.
            firsts, *later = ([_milliseconds(client, screen) for client in (small, large)] for _ in range(REPEATS))
            few, many = (statistics.median(times) for times in zip(*later, strict=True))
            rows.append((f"`{screen}`", *firsts, few, many, many / few))
        headings = ("Screen", "Very first, small, ms", "large, ms", "Median, small, ms", "large, ms", "Ratio")
        print_table(headings, rows)
        searches = ("/watches?containing=page/777", "/runs/1?containing=page/777")
        print_table(("Search, large", "ms"), ((f"`{each}`", _milliseconds(large, each)) for each in searches))
    if slow := [row[0] for row in rows if row[-1] > LIMIT]:
        raise SystemExit(f"more than {LIMIT} times as slow with many: {', '.join(slow)}")


def _milliseconds(client: httpx.Client, screen: str) -> float:
    return client.get(screen).raise_for_status().elapsed.total_seconds() * 1000


@contextmanager
def _service(watched: int, rows: int) -> Iterator[httpx.Client]:
    with tempfile.TemporaryDirectory() as folder:
        with Store(Path(folder, "linkcheck.db")) as store:
            _add_watches(store, watched)
            _add_run(store, rows)
        with Service(Path(folder)) as service:
            client = service.client()
            client.post("/signin", data={"key": service.key("bench")})
            yield client


def _links(count: int) -> Iterator[str]:
    return (f"https://h{n % 1000}.invalid/page/{n}" for n in range(count))


def _add_watches(store: Store, count: int) -> None:
    """Half are down and have sent an alert, so that even the small store fills each screen. None is due."""
    now, uptime = time.time(), Uptime()
    uptime.enter(now - 3600, "ok", "")
    for _ in range(MAX_TIMES):
        uptime.add_time(now, 120, "ok")
    watches.add(store, "bench", list(_links(count)), now, None, "")
    store.execute("DELETE FROM watch_apps")  # The service would otherwise put them on its schedule.
    store.execute(
        "UPDATE watches SET state = iif(id % 2, 'broken', 'ok'), message = 'It answered.', since = ?1, checked = ?1,"
        " uptime = ?2",
        (now, uptime.to_json()),
    )
    for event, is_news in (("broken", True), ("alert: broken", False)):
        store.execute(
            "INSERT INTO watch_events (app, watch, at, event, detail, is_news)"
            " SELECT app, id, since, ?, message, ? FROM watches WHERE state = 'broken'",
            (event, is_news),
        )


def _add_run(store: Store, count: int) -> None:
    links = (Link("list.csv", line, link, {"Campaign": "Spring"}) for line, link in enumerate(_links(count), 1))
    stored = create_run(store, Options(), links, trusted=False, app="bench")
    stored.release()
    submissions.accept(store, stored.id, "bench", None, None)
    with store.transaction():
        store.execute(
            "UPDATE links SET verdict = iif(id % 2, 'broken', 'ok'), reason = iif(id % 2, 'not_found', 'ok'),"
            " url = input, message = 'It answered.', response_ms = 120, checked_at = ?",
            (stored.created_at,),
        )
        count_done(store, stored.id, count)
