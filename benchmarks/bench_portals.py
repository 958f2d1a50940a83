"""A portal's resources on slow hosts: both commands, beside checking them one by one as the old cron job did."""

import json
import ssl
import time
from collections.abc import Iterator
from http.client import HTTPSConnection
from socket import create_connection
from urllib.parse import urlsplit

import trustme

from benchmarks.measure import LINKCHECK, print_table, timed
from benchmarks.web import Web, serve
from tests.support import web as stand_ins
from tests.support.portals import KEY, Ckan, DeadOrAlive, dataset

RESOURCES, PER_HOST, LATENCY_MS = 500, 5, 200
ONE_BY_ONE_SAMPLE = 50  # Each link takes as long as the next.


def run(scale: float) -> None:
    hosts = max(1, int(RESOURCES * scale) // PER_HOST)
    portals = stand_ins.Web(trustme.CA())
    try:
        with serve() as web:
            links = web.pages(hosts * PER_HOST, hosts, LATENCY_MS)
            print(f"\n{len(links):,} resources on {hosts:,} HTTPS hosts that answer after {LATENCY_MS} ms")
            print_table(["Checker", "Seconds", "Times as fast as one by one"], _rows(web, portals, links))
    finally:
        portals.close()


def _rows(web: Web, portals: stand_ins.Web, links: list[str]) -> Iterator[list[object]]:
    sample = links[:ONE_BY_ONE_SAMPLE]
    one_by_one = _one_by_one(sample) * len(links) / len(sample)
    yield [f"One by one, with no calls to a portal; scaled up from {len(sample)} links", one_by_one, 1.0]

    site = DeadOrAlive({f"id{n}": link for n, link in enumerate(links)})
    flags = ["--url", portals.site(site).url(), "--apikey", KEY, "--port", 0, "--allow-private"]
    took = timed([LINKCHECK, "deadoralive", *flags], web.folder, allowed_exits=[0])
    _expect(links, sum(post["alive"] for post in site.posts))
    yield ["linkcheck deadoralive", took.seconds, one_by_one / took.seconds]

    url = portals.site(Ckan([dataset(n, link) for n, link in enumerate(links)])).url()
    took = timed([LINKCHECK, "ckan", url, "--allow-private", "-o", "rows.json"], web.folder, allowed_exits=[0])
    _expect(links, sum(row["verdict"] == "ok" for row in json.loads((web.folder / "rows.json").read_text())))
    yield ["linkcheck ckan", took.seconds, one_by_one / took.seconds]


def _one_by_one(links: list[str]) -> float:
    context, began, alive = ssl.create_default_context(), time.monotonic(), 0
    for url in map(urlsplit, links):
        connection = HTTPSConnection(url.netloc, context=context)
        # Python would ask the system's resolver for the name.
        connection.sock = context.wrap_socket(create_connection(("127.0.0.1", url.port)), server_hostname=url.hostname)
        connection.request("GET", url.path)
        reply = connection.getresponse()
        alive += reply.status == 200 and bool(reply.read())
        connection.close()
    _expect(links, alive)
    return time.monotonic() - began


def _expect(links: list[str], alive: int) -> None:
    if alive != len(links):
        raise SystemExit(f"only {alive:,} of {len(links):,} resources were found alive")
