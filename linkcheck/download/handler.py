"""The libcurl download handler."""

from dataclasses import replace
from typing import Self
from urllib.parse import quote

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import Response

from linkcheck.download.check import Check, check_of
from linkcheck.download.gate import Gate
from linkcheck.download.response import CurlResponse
from linkcheck.download.shared import shared
from linkcheck.net.addresses import AddressRules
from linkcheck.net.client import MAX_REPLY_BYTES, header_line
from linkcheck.net.fetch import Fetch
from linkcheck.net.spread import SpreadTransport
from linkcheck.options import Options
from linkcheck.options.declare import with_secret
from linkcheck.signals import crawl_stopping
from linkcheck.urls import parse_url
from linkcheck.verdicts.page import MAX_TEXT_BYTES


class CurlHandler:
    lazy = True

    def __init__(self, crawler: Crawler) -> None:
        self._stats = crawler.stats
        defaults = crawler.settings.getdict("DEFAULT_REQUEST_HEADERS")
        self._headers = tuple(header_line(name, value) for name, value in defaults.items())
        self.transport = SpreadTransport(crawler.settings.getint("LINKCHECK_WORKERS"))
        Gate.of(crawler).lag = self.transport.lag
        crawler.signals.connect(self.transport.abort, crawl_stopping)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        """Scrapy asks for a handler for each scheme; they share one, and with it the limits on connections."""
        return shared(crawler, cls)

    async def download_request(self, request: Request) -> Response:
        self._stats.inc_value("downloader/request_count")
        reply = await self.transport.fetch(self._fetch_for(request))
        self._stats.inc_value(f"downloader/response_status_count/{reply.status}")
        request.meta["download_latency"] = reply.latency
        return CurlResponse.of(request, reply)

    async def close(self) -> None:
        await self.transport.close()

    def _fetch_for(self, request: Request) -> Fetch:
        check, meta = check_of(request), request.meta
        if check:
            fetch = self._fetch_for_check(check)
        else:
            headers = (*self._headers, f"User-Agent: {Options.user_agent}")
            fetch = Fetch(parse_url(request.url), AddressRules(), Options.timeout, headers, body_limit=MAX_REPLY_BYTES)
        # What follows is whatever a user's own middleware did to the request.
        if check and request.url != check.url.wire:
            fetch.url = parse_url(request.url)
        if request.headers:
            own = request.headers.to_tuple_list()
            fetch.headers = _overlaid(fetch.headers, {name.lower(): header_line(name, value) for name, value in own})
        fetch.method, fetch.body = request.method, request.body or None
        fetch.proxy, fetch.timeout = meta.get("proxy", fetch.proxy), meta.get("download_timeout", fetch.timeout)
        return fetch

    def _fetch_for_check(self, check: Check) -> Fetch:
        options = check.options_here
        fetch = Fetch(
            check.url,
            check.rules,
            options.timeout,
            (f"User-Agent: {options.user_agent}", *self._headers),
            cookies=check.cookies,
            came_from=check.came_from,
            http1=check.last_failure is not None,  # Some servers' HTTP/2 is faulty, and browsers fall back too.
            text_limit=MAX_TEXT_BYTES if check.options.has_text_rules and not check.is_probe else None,
            proxy=options.proxy_address,
            verify=not options.insecure,
        )
        if check.render_mode == "on" or (check.options.anchors and check.url.fragment):
            fetch.page_limit = MAX_TEXT_BYTES
        if options.header and check.at_home:
            fetch.headers = _overlaid(fetch.headers, options.header_lines)
        if options.auth and check.at_home and not fetch.url.userinfo:
            fetch.url = fetch.url._replace(userinfo=quote(with_secret(options.auth), safe=":"))
        return replace(fetch, **check.fetch_options) if check.fetch_options else fetch


def _overlaid(lines: tuple[str, ...], by_name: dict[str, str]) -> tuple[str, ...]:
    return (*(line for line in lines if line.partition(":")[0].lower() not in by_name), *by_name.values())
