"""Obeys robots.txt (RFC 9309) for runs that ask for it."""

import asyncio
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from dataclasses import replace
from time import monotonic
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from linkcheck.download.check import Check, unsettled_check_of
from linkcheck.download.downloader import follow
from linkcheck.download.gate import Gate
from linkcheck.reasons import Finding, Reason
from linkcheck.verdicts.evidence import FetchError

MAX_ROBOTS_BYTES = 512_000
MAX_CRAWL_DELAY = 60
CACHED_FILES = 5000
CACHE_SECONDS = 3600

Rule = Callable[[Check], Finding | None]


class RobotsMiddleware:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._rules: OrderedDict[str, tuple[float, asyncio.Future[Rule]]] = OrderedDict()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> Awaitable[None] | None:
        check = unsettled_check_of(request)
        if (
            check is None
            or not check.options.robots
            or check.is_probe
            or check.other_forms
            or check.url.scheme == "ftp"
        ):
            return None
        return self._obey(check)

    async def _obey(self, check: Check) -> None:
        origin = check.url.origin
        if origin not in self._rules or self._rules[origin][0] < monotonic():
            self._rules[origin] = (monotonic() + CACHE_SECONDS, asyncio.ensure_future(self._read(check)))
            if len(self._rules) > CACHED_FILES:
                self._rules.popitem(last=False)
        self._rules.move_to_end(origin)
        rule = await asyncio.shield(self._rules[origin][1])
        if finding := rule(check):
            raise FetchError(finding, fetched=False)

    async def _read(self, check: Check) -> Rule:
        from protego import Protego

        probe = check.probe(check.url.at("/robots.txt"), fetch_options={"body_limit": MAX_ROBOTS_BYTES})
        outcome = await follow(self._crawler, probe)
        if isinstance(outcome, FetchError) or 300 <= outcome.status < 500:
            return lambda _: None  # Where the host cannot be reached, the link's own request says so.
        if outcome.status >= 500:
            failed = Finding(Reason.ROBOTS, f"The site's robots.txt gives {outcome.status}, which forbids everything.")
            return lambda _: failed
        robots = Protego.parse(outcome.body.decode("utf-8-sig", "replace"))
        if delay := robots.crawl_delay(_product(check)):
            pace = Gate.of(self._crawler).host(check.url.host).pace
            pace.delay = max(pace.manners.delay, min(delay, MAX_CRAWL_DELAY))
            pace.manners = replace(pace.manners, delay=pace.delay)
        forbidden = Finding(Reason.ROBOTS, "The site's robots.txt forbids this link.")
        return lambda asked: None if robots.can_fetch(asked.url.wire, _product(asked)) else forbidden


def _product(check: Check) -> str:
    """The name that robots.txt knows us by: in "Mozilla/5.0 (compatible; name/1.0)" it is not the first word."""
    agent = check.options.user_agent
    return agent.partition("compatible; ")[2] or agent
