"""A running `linkcheck serve`, and the batch API's calls."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.web import Web
from tests.service.clients import Batches
from tests.support.service import Service


@contextmanager
def service_for(web: Web, *flags: object) -> Iterator[Service]:
    (folder := web.folder / f"service-{time.monotonic_ns()}").mkdir()
    with Service(folder, "--allow-private", *flags) as service:
        yield service


def poll(batches: Batches, batch: str, pause: float) -> list[float]:
    """Until the batch is complete. Returns the seconds that each status call took."""
    calls = []
    while True:
        began = time.monotonic()
        status = batches.get(batch)["status"]
        calls.append(time.monotonic() - began)
        if status == "COMPLETE":
            return calls
        time.sleep(pause)
