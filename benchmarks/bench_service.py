"""A full batch through the service, beside `linkcheck check` on the same list."""

import statistics
import time

from benchmarks.measure import LINKCHECK, print_table, timed
from benchmarks.serving import poll, service_for
from benchmarks.web import serve
from tests.service.clients import Batches
from tests.support.doors import wait_until

POLL_SECONDS = 0.04


def run(scale: float) -> None:
    count = min(15_000, int(15_000 * scale))
    with serve() as web:
        links = web.pages(count, max(10, count // 5))
        links[::20] = [link.replace("/page/", "/gone/") for link in links[::20]]
        command = timed([LINKCHECK, "check", web.write_list(links)], web.folder).seconds

        with service_for(web) as service:
            api = service.client("bench")
            batches = Batches(api)
            began = time.monotonic()
            batch = batches.add(links)
            accepted = time.monotonic() - began
            calls = poll(batches, batch, POLL_SECONDS)
            complete = time.monotonic() - began
            if len(batches.get(batch)["errors"]) != len(links[::20]):
                raise SystemExit("the batch did not report exactly the links that are broken")

            batches.add(links)
            wait_until(lambda: api.get("/api/v1/runs").json()["runs"][0]["done"])
            began = time.monotonic()
            poll(batches, batches.add(links[:10]), POLL_SECONDS)
            small = time.monotonic() - began
            one = api.post("/api/v1/check", json={"url": links[1]}).raise_for_status().elapsed.total_seconds()

    percentiles = statistics.quantiles(calls, n=100, method="inclusive")
    rows = [
        ("Accepted after, s", accepted, "1"),
        ("Complete after, s", complete, ""),
        ("`linkcheck check` on the same list, s", command, ""),
        ("The batch's time over the command's", complete / command, "1.25"),
        (f"Status call, median of {len(calls)}, ms", percentiles[49] * 1000, ""),
        ("Status call, 99th percentile, ms", percentiles[98] * 1000, "100"),
        ("A batch of 10 sent behind it, s", small, ""),
        ("One link checked meanwhile, s", one, ""),
    ]
    print_table([f"A batch of {count:,} links", "Measured", "Target, at most"], rows)
