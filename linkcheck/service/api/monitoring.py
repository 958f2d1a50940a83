"""`/healthz` and `/metrics`. Neither tells of any one application."""

from collections.abc import Iterator

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from linkcheck.reasons import Verdict
from linkcheck.service.context import TheService, TheStore
from linkcheck.service.crawl.supervisor import Supervisor
from linkcheck.service.routing import json_response, keyed_router, native_refusal
from linkcheck.store import submissions, watches
from linkcheck.store.database import Store
from linkcheck.store.watch_lists import LISTED_AS

open_router = APIRouter(include_in_schema=False)
router = keyed_router(native_refusal, include_in_schema=False)


@open_router.api_route("/healthz", methods=["GET", "HEAD"])
async def health(service: TheService) -> Response:
    return json_response({"status": "ok"}) if service.crawl.status else json_response({"status": "starting"}, 503)


@router.get("/metrics")
def metrics(service: TheService, store: TheStore) -> Response:
    registry = CollectorRegistry()
    registry.register(_Figures(service.crawl, store))
    ProcessCollector(registry=registry)
    if status := service.crawl.status:
        ProcessCollector("linkcheck_crawl", lambda: status.pid, registry=registry)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


class _Figures(Collector):
    def __init__(self, crawl: Supervisor, store: Store) -> None:
        self._crawl = crawl
        self._store = store

    def collect(self) -> Iterator[Metric]:
        status = self._crawl.status
        runs, links, deliveries = submissions.backlog(self._store)
        yield GaugeMetricFamily("linkcheck_crawl_up", "Whether the crawl is at work.", int(status is not None))
        is_offline = int(bool(status and status.is_offline))
        yield GaugeMetricFamily("linkcheck_offline", "Whether checks wait for this machine's network.", is_offline)
        yield CounterMetricFamily("linkcheck_crawl_restarts", "Crawls that were replaced.", self._crawl.restarts)
        yield GaugeMetricFamily("linkcheck_runs_running", "Batches and runs that are not complete.", runs)
        yield GaugeMetricFamily("linkcheck_links_waiting", "Their links that have no result yet.", links)
        yield GaugeMetricFamily("linkcheck_deliveries_waiting", "Callbacks and webhooks still to send.", deliveries)
        checked = CounterMetricFamily("linkcheck_links_checked", "Results since the crawl began.", labels=["verdict"])
        for verdict in Verdict:
            checked.add_metric([verdict.value], status.checked.get(verdict, 0) if status else 0)
        yield checked
        checks, listed = watches.totals(self._store)
        watch_checks = CounterMetricFamily("linkcheck_watch_checks", "Checks of watched links.", labels=["verdict"])
        for verdict in Verdict:
            watch_checks.add_metric([verdict.value], checks.get(verdict, 0))
        yield watch_checks
        watched = GaugeMetricFamily("linkcheck_watches", "Watched links.", labels=["state"])
        for state in LISTED_AS:
            watched.add_metric([state], listed.get(state, 0))
        yield watched
