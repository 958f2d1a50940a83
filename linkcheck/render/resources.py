"""Fetches what a page in the browser asks for. It goes the way of any probe, so the guard and the pace hold for it."""

from collections.abc import Awaitable, Callable, Hashable
from typing import NamedTuple

from cachetools import TTLCache

from linkcheck.engine.link_check import Check, Outcome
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
    def __init__(self, follow: Callable[..., Awaitable[Outcome]]) -> None:
        self._follow = follow
        self._cache: TTLCache[Hashable, tuple[Reply, Url]] = TTLCache(CACHE_BYTES, CACHE_SECONDS, getsizeof=_weight)

    async def fetch(self, asked: Asked, page: Check, page_address: str) -> tuple[Reply, Url]:
        """The reply, and where it came from in the end. Raises FetchError."""
        rights = (page.url.origin, page_address, page.at_own_origin, page.rules, page.options)
        key = (asked.url, asked.headers.get("cookie"), *rights)
        if asked.is_static and (kept := self._cache.get(key)):
            return kept
        is_get = asked.method == "GET"
        # A page on another origin must not act with the link's credentials.
        owner = {} if page.at_own_origin else {"probe_for": _NOWHERE}
        probe = page.probe(asked.url, retries=int(is_get), follows_redirects=is_get, body_limit=MAX_TEXT_BYTES, **owner)
        probe.chain.came_from = page_address
        ours = _SET_BY_LIBCURL | (probe.options.header_lines.keys() if probe.at_own_origin else set())
        headers = {name: value for name, value in asked.headers.items() if name not in ours}
        reply = await self._follow(probe, method=asked.method, headers=headers, body=asked.body)
        if isinstance(reply, FetchError):
            raise reply
        if asked.is_static and reply.status == 200 and reply.complete and "set-cookie" not in reply.headers:
            self._cache[key] = (reply, probe.url)
        return reply, probe.url


def _weight(kept: tuple[Reply, Url]) -> int:
    reply = kept[0]
    return len(reply.body) + 2 * sum(map(len, reply.head)) + 2000
