"""Obeys robots.txt (RFC 9309)."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from linkcheck.engine.link_check import Check, Follow
from linkcheck.engine.scheduler import Scheduler
from linkcheck.memo import Memo
from linkcheck.reasons import Finding, Reason
from linkcheck.verdicts.evidence import FetchError

MAX_ROBOTS_BYTES = 512_000
MAX_CRAWL_DELAY = 60
CACHED_FILES = 5000
CACHE_SECONDS = 3600

_AGENT_LINE = re.compile(r"^[ \t]*user[ -]?agent[: \t][: \t]*\*?([\w-]+).*", re.IGNORECASE | re.MULTILINE)


class _File(NamedTuple):
    objection: Callable[[Check], Finding | None] = lambda _: None
    crawl_delay: Callable[[Check], float | None] = lambda _: None
    sitemaps: tuple[str, ...] = ()


class Robots:
    def __init__(self, scheduler: Scheduler, follow: Follow) -> None:
        self._scheduler = scheduler
        self._follow = follow
        self._files: Memo[_File] = Memo(CACHED_FILES, lambda _: CACHE_SECONDS, scheduler.clock)

    async def objection(self, check: Check) -> Finding | None:
        """Why the check's next request may not be made."""
        file = await self._files.get(check.url.origin, lambda: self._read(check))
        # At each request, since the scheduler forgets a host that has been idle.
        if delay := file.crawl_delay(check):
            self._scheduler.host(check.url.host).pace.keep_apart(min(delay, MAX_CRAWL_DELAY))
        return file.objection(check)

    async def sitemaps(self, check: Check) -> tuple[str, ...]:
        """Those that the robots.txt of the check's origin names."""
        return (await self._files.get(check.url.origin, lambda: self._read(check))).sitemaps

    async def _read(self, check: Check) -> _File:
        from protego import Protego

        outcome = await self._follow(check.probe(check.url.at("/robots.txt"), body_limit=MAX_ROBOTS_BYTES))
        if isinstance(outcome, FetchError) or 300 <= outcome.status < 500:
            return _File()  # Where the host cannot be reached, the link's own request says so.
        if outcome.status >= 500:
            failed = Finding(Reason.ROBOTS, f"The site's robots.txt gives {outcome.status}, which forbids everything.")
            return _File(lambda _: failed)
        text = "\n".join(outcome.body.decode("utf-8-sig", "replace").splitlines())
        # Protego takes the start of a name for the name, so that "link" would bind us. It gets whole names to compare.
        robots = Protego.parse(_AGENT_LINE.sub(r"User-agent: \1/", text))
        forbidden = Finding(Reason.ROBOTS, "The site's robots.txt forbids this link.")
        return _File(
            lambda asked: None if robots.can_fetch(asked.url.wire, _product(asked.options.user_agent)) else forbidden,
            lambda asked: robots.crawl_delay(_product(asked.options.user_agent)),
            tuple(robots.sitemaps),
        )


@lru_cache(maxsize=100)
def _product(user_agent: str) -> str:
    """The name that robots.txt knows us by: in "Mozilla/5.0 (compatible; name/1.0)" it is not the first word."""
    return re.split(r"[^\w-]", user_agent.partition("compatible; ")[2] or user_agent, maxsplit=1)[0] + "/"
