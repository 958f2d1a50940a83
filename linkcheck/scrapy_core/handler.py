"""Hands Scrapy's requests to libcurl. Scrapy's own handlers would let a list read local files and sign S3 requests."""

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import NotSupported

from linkcheck.engine.fetches import fetch_for
from linkcheck.engine.link_check import Check
from linkcheck.net.client import MAX_REPLY_BYTES, header_line, routed
from linkcheck.net.fetch import Fetch, overlaid
from linkcheck.net.guard import AddressRules
from linkcheck.net.spools import PACK_KEY
from linkcheck.net.workers import Workers
from linkcheck.options import Options
from linkcheck.scrapy_core.requests import check_of
from linkcheck.urls import parse_url
from linkcheck.verdicts.evidence import Reply


class CurlHandler:
    def __init__(self, crawler: Crawler, *, keeps_bodies: bool, options: Options | None = None) -> None:
        """`keeps_bodies` is for users' components, which may read any response. `options` are for their requests."""
        self._options = options or Options()
        self.workers = Workers(crawler.settings.getint("LINKCHECK_WORKERS"))
        self._crawler = crawler
        self._keeps_bodies = keeps_bodies
        defaults = crawler.settings.getdict("DEFAULT_REQUEST_HEADERS")
        self._headers = tuple(header_line(name, value) for name, value in defaults.items())
        crawler.signals.connect(self.workers.close, signals.engine_stopped)

    async def download(self, request: Request, slowed_addresses: tuple[str, ...], *, line_is_full: bool) -> Reply:
        stats = self._crawler.stats
        stats.inc_value("downloader/request_count")
        fetch = self._fetch_for(request)
        fetch.slowed_addresses, fetch.line_is_full = slowed_addresses, line_is_full
        reply = await self.workers.fetch(fetch)
        stats.inc_value(f"downloader/response_status_count/{reply.status}")
        request.meta["download_latency"] = reply.latency
        return reply

    async def fetch_plainly(self, check: Check) -> Reply:
        """One request that passes no middleware."""
        return await self.workers.fetch(fetch_for(check, self._headers))

    def _fetch_for(self, request: Request) -> Fetch:
        check, meta = check_of(request), request.meta
        if meta.get("download_handler"):
            raise NotSupported("linkcheck's spiders use no other download handler")
        if check:
            fetch = fetch_for(check, self._headers)
            fetch.keep_body |= self._keeps_bodies
            fetch.pack = meta.get(PACK_KEY)
        else:
            options = self._options
            headers, rules = (
                (*self._headers, f"User-Agent: {options.user_agent}"),
                AddressRules.of(options, trusted=True),
            )
            fetch = routed(Fetch(parse_url(request.url), rules, options.timeout, headers), options)
            fetch.body_limit = MAX_REPLY_BYTES
        # What follows is whatever a user's own middleware did to the request.
        if check and request.url != check.url.wire:
            fetch.url = parse_url(request.url)
        if request.headers:
            own = request.headers.to_tuple_list()
            fetch.headers = overlaid(fetch.headers, {name.lower(): header_line(name, value) for name, value in own})
        fetch.method, fetch.body = request.method, request.body or None
        fetch.proxy, fetch.timeout = meta.get("proxy", fetch.proxy), meta.get("download_timeout", fetch.timeout)
        return fetch
