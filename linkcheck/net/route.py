"""Decides how a request may leave this machine: to which addresses, or through which proxy."""

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from linkcheck.net.fetch import Fetch
from linkcheck.net.lookup import Answer
from linkcheck.net.resolver import Resolver
from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import FetchError, Reply, Trouble


class Route(NamedTuple):
    addresses: tuple[str, ...]  # Empty behind a proxy, which looks the name up itself.
    proxy: str | None
    guarded: bool  # Only public addresses may be connected to.
    private: bool  # One of the addresses is not public.
    invented: bool = False  # The resolver gives the same address to a made-up name.
    single_use: bool = False  # A connection to this proxy serves one http request only.


class Router:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._proxies: dict[str, str] = getproxies_environment()
        self._single_use: set[str] = set()

    async def route(self, fetch: Fetch) -> Route:
        if proxy := self._proxy_for(fetch):
            await self._vet_behind_proxy(fetch)
            return Route((), proxy, False, False, single_use=proxy in self._single_use)
        answer = await self._look_up(fetch, fetch.url)
        addresses, invented = answer.addresses, answer.trouble is Trouble.INVENTED_ADDRESS
        public = tuple(filter(fetch.rules.is_public, addresses))
        if not await self._is_guarded(fetch):
            return Route(addresses, None, False, public != addresses, invented)
        if not public:
            raise refusal(fetch)
        return Route(public, None, True, False, invented)

    def learn_from(self, route: Route, reply: Reply) -> None:
        """tinyproxy hands all that follows on a connection to the first site asked for, unless that site hangs up."""
        if route.proxy and "(tinyproxy" in reply.headers.get("via", ""):
            self._single_use.add(route.proxy)

    def _proxy_for(self, fetch: Fetch) -> str | None:
        if fetch.proxy is not None or not self._proxies:
            return fetch.proxy
        url = fetch.url
        if proxy_bypass_environment(f"{url.host.strip('[]')}:{url.port}", self._proxies):
            return None
        return self._proxies.get(url.scheme) or self._proxies.get("all")

    async def _addresses(self, fetch: Fetch, url: Url) -> tuple[str, ...]:
        return (await self._look_up(fetch, url)).addresses

    async def _look_up(self, fetch: Fetch, url: Url) -> Answer:
        if pinned := fetch.rules.pinned_addresses(url.host):
            return Answer(pinned)
        return await self._resolver.resolve(url, fetch.timeout, fetch.witnesses)

    async def _is_guarded(self, fetch: Fetch) -> bool:
        rules = fetch.rules
        if rules.allow_private or (rules.open_origins and fetch.url.origin in rules.open_origins):
            return False
        if not rules.trusted or fetch.came_from is None:
            return not rules.trusted
        with suppress(FetchError):
            return any(map(rules.is_public, await self._addresses(fetch, _url_of(fetch.came_from))))
        return True  # A name that only the proxy knows is taken to be public.

    async def _vet_behind_proxy(self, fetch: Fetch) -> None:
        if fetch.rules.trusted and fetch.came_from in (None, fetch.url.host):
            return  # Nothing to vet, so the local resolver learns nothing of the link.
        if not await self._is_guarded(fetch):
            return
        try:
            addresses = await self._addresses(fetch, fetch.url)
        except FetchError:
            if fetch.rules.trusted:
                return  # Many networks with a proxy cannot look up outside names.
            raise
        # The proxy picks the address, so all of them must be public.
        if not all(map(fetch.rules.is_public, addresses)):
            raise refusal(fetch)


@lru_cache(maxsize=1024)
def _url_of(host: str) -> Url:
    return Url("http", "", f"[{host.strip('[]')}]" if ":" in host else host, 80, "/", None)


def refusal(fetch: Fetch) -> FetchError:
    message = f"{fetch.url.host} is a private address, which is not fetched without --allow-private."
    return FetchError(Finding(Reason.PRIVATE_ADDRESS, message))
