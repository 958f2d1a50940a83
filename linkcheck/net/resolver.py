"""Names to addresses: remembered, asked no faster than the resolver can bear, and checked for inventions."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from time import monotonic

from linkcheck.memo import Memo
from linkcheck.net.feedback import Rate, Share
from linkcheck.net.lookup import Answer, Inventions, find_inventions, look_up, no_such_host, resolver_failed
from linkcheck.net.nameservers import NameServers
from linkcheck.reasons import Reason
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import FetchError, Trouble

CACHE_SECONDS = 60
CACHE_NAMES = 10_000
THREADS = 128
INVENTIONS_LAST, INVENTIONS_WAIT = 300, 2.0

FIRST_RATE, LEAST_RATE = 25, 4  # Names a second, once the resolver has shown that it is overloaded.
OVERLOADED_SHARE = 0.15
SECOND_QUERY_AFTER = (
    4.5  # The system asks again after 5 s, so an answer as late as this shows a query that was dropped.
)
TRIES, TRIES_WHEN_OVERLOADED = 2, 4


class ResolverPace:
    """A name whose own servers are broken fails every time. One that fails and then resolves shows an overload."""

    def __init__(self, clock: Callable[[], float] = monotonic) -> None:
        self._clock = clock
        self._rate = Rate(FIRST_RATE, LEAST_RATE)
        self._overloaded = Share(16)
        self._queue = asyncio.Lock()
        self.closed = False

    @property
    def is_slowed(self) -> bool:
        return self._rate.is_limited(self._clock()) and not self.closed

    async def ask(self, look_up_once: Callable[[], Awaitable[Answer]]) -> Answer:
        if self.is_slowed:
            async with self._queue:
                await self._wait_for_turn()
        tries, began = 1, self._clock()
        while (answer := await look_up_once()).may_be_overload:
            if tries >= (TRIES_WHEN_OVERLOADED if self.is_slowed else TRIES) or self.closed:
                return answer
            if self._clock() - began > SECOND_QUERY_AFTER and not self.is_slowed:
                return answer
            await asyncio.sleep(random.uniform(0.1, 0.4) * tries)
            await self._wait_for_turn()  # Ahead of the queue, or the news of an overload would come too late.
            tries += 1
        if answer.addresses:
            now = self._clock()
            if not (was_overloaded := tries > 1 or now - began > SECOND_QUERY_AFTER):
                self._rate.succeeded(now)
            if self._overloaded.add(was_overloaded) > OVERLOADED_SHARE and was_overloaded:
                self._rate.cut(began, now)
        return answer

    async def _wait_for_turn(self) -> None:
        if self.is_slowed:
            now = self._clock()
            wait = self._rate.next_at - now
            self._rate.take(now)
            await asyncio.sleep(wait)


class Resolver:
    def __init__(self, threads: int = THREADS) -> None:
        self.pace = ResolverPace()
        self._threads = ThreadPoolExecutor(threads, "resolver")
        self._servers = NameServers()
        self._answers: Memo[Answer] = Memo(CACHE_NAMES, _lasts)
        self._inventions: Memo[Inventions | None] = Memo(1, lambda found: INVENTIONS_LAST if found else INVENTIONS_WAIT)

    async def resolve(self, url: Url, timeout: float, witnesses: tuple[str, ...] = ()) -> Answer:
        """Raises FetchError if it has no address. `witnesses` are names that surely exist."""
        host = url.host
        if url.host_is_address:
            return Answer((host.strip("[]"),))
        answer = _reserved_name(host) or await self._answers.get(host, lambda: self._ask(host, timeout, witnesses))
        if answer.finding:
            error = FetchError(answer.finding)
            error.trouble = answer.trouble
            raise error
        return answer

    def forget(self, host: str | None = None) -> None:
        if host:
            self._answers.forget(host)
        else:
            self._answers.clear()
            self._inventions.clear()

    def close(self) -> None:
        self.pace.closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _ask(self, host: str, timeout: float, witnesses: tuple[str, ...]) -> Answer:
        is_short = "." not in host  # It needs the search domain, whatever else that matches.
        if not is_short:
            self._inventions.prefetch(None, self._find_inventions)
        answer = await self.pace.ask(lambda: self._look_up(host, timeout, witnesses))
        if is_short or not answer.addresses:
            return answer
        inventions = await self._inventions.get(None, self._find_inventions) or Inventions()
        if not inventions.by_resolver.isdisjoint(answer.addresses):
            return answer._replace(trouble=Trouble.INVENTED_ADDRESS)
        if not inventions.by_search_domain.isdisjoint(answer.addresses) and not host.endswith("."):
            answer = await self.pace.ask(lambda: self._look_up(f"{host}.", timeout, witnesses))
            return answer if answer.addresses else answer._replace(trouble=Trouble.SEARCH_DOMAIN)
        return answer

    async def _look_up(self, host: str, timeout: float, witnesses: tuple[str, ...]) -> Answer:
        with suppress(TimeoutError):
            if not self.pace.closed:
                async with asyncio.timeout(timeout):
                    return await asyncio.wrap_future(self._threads.submit(look_up, host, self._servers, witnesses))
        return resolver_failed(host, "it did not answer in time", overload=True)

    async def _find_inventions(self) -> Inventions | None:
        with suppress(TimeoutError):
            if not self.pace.closed:
                async with asyncio.timeout(INVENTIONS_WAIT):
                    return await asyncio.wrap_future(self._threads.submit(find_inventions))
        return None


def _lasts(answer: Answer) -> float:
    return 0 if answer.finding and answer.finding.reason is not Reason.NO_SUCH_HOST else CACHE_SECONDS


def _reserved_name(host: str) -> Answer | None:
    """RFC 6761 gives these two domains fixed answers, with no question to a server."""
    top = host.rstrip(".").rpartition(".")[2]
    return Answer(("127.0.0.1", "::1")) if top == "localhost" else no_such_host(host) if top == "invalid" else None
