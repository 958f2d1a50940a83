"""Fetches what a page in the browser asks for. It goes the way of any probe, so the guard and the pace hold for it."""

from collections import OrderedDict
from collections.abc import Hashable
from time import monotonic
from typing import NamedTuple

from scrapy.crawler import Crawler

from linkcheck.download.check import Check
from linkcheck.download.downloader import follow
from linkcheck.download.response import page_of
from linkcheck.urls import Url, parse_url
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.page import MAX_TEXT_BYTES

CACHE_BYTES = 64_000_000
CACHE_SECONDS = 60

_NOWHERE = parse_url("http://nowhere.invalid")
_SET_BY_LIBCURL = frozenset({"host", "connection", "content-length", "accept-encoding", "user-agent"})


class Asked(NamedTuple):
    url: Url
    method: str
    headers: dict[str, str]
    body: bytes | None
    is_static: bool  # A script or a style sheet, which the pages of a site share.


class Resources:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._cache: OrderedDict[Hashable, tuple[float, Reply, Url]] = OrderedDict()
        self._cached_bytes = 0

    async def fetch(self, asked: Asked, page: Check, page_address: str) -> tuple[Reply, Url]:
        """The reply, and where it came from in the end. Raises FetchError."""
        key = (
            asked.url,
            asked.headers.get("cookie"),
            page.url.origin,
            page_address,
            page.at_home,
            page.rules,
            page.options,
        )
        if asked.is_static and (kept := self._cache.get(key)) and kept[0] > monotonic():
            return kept[1:]
        is_get = asked.method == "GET"
        probe = page.probe(asked.url, retries=int(is_get), came_from=page_address, follow_redirects=is_get)
        probe.fetch_options = {"body_limit": MAX_TEXT_BYTES}
        if not page.at_home:
            probe.home = _NOWHERE  # A page on another origin must not act with the link's credentials.
        ours = _SET_BY_LIBCURL | (probe.options.header_lines.keys() if probe.at_home else set())
        headers = {name: value for name, value in asked.headers.items() if name not in ours}
        outcome = await follow(self._crawler, probe, method=asked.method, headers=headers, body=asked.body)
        if isinstance(outcome, FetchError):
            raise outcome
        reply = page_of(outcome).reply
        if asked.is_static and reply.status == 200 and reply.complete and "set-cookie" not in reply.headers:
            self._keep(key, reply, probe.url)
        return reply, probe.url

    def _keep(self, key: Hashable, reply: Reply, url: Url) -> None:
        if stale := self._cache.pop(key, None):
            self._cached_bytes -= _weight(stale[1])
        self._cache[key] = (monotonic() + CACHE_SECONDS, reply, url)
        self._cached_bytes += _weight(reply)
        while self._cached_bytes > CACHE_BYTES:
            self._cached_bytes -= _weight(self._cache.popitem(last=False)[1][1])


def _weight(reply: Reply) -> int:
    return len(reply.body) + 2 * sum(map(len, reply.head)) + 2000
