"""A small guarded client for everything that is not a link check: lists, APIs and deliveries."""

import asyncio
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Self

from linkcheck.net.chain import fetch_to_the_end
from linkcheck.net.fetch import Fetch
from linkcheck.net.guard import AddressRules
from linkcheck.net.transport import Transport
from linkcheck.options import Options
from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url, parse_url
from linkcheck.verdicts.evidence import FetchError, Reply

MAX_REPLY_BYTES = 64_000_000


class Client:
    def __init__(self) -> None:
        self._transport = Transport(connections=8, resolver_threads=4)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._transport.close()

    async def request(
        self,
        address: str,
        rules: AddressRules,
        *,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        body: bytes | None = None,
        timeout: float = 30,
        limit: int = MAX_REPLY_BYTES,
        user_agent: str = Options.user_agent,
        vet_redirect: Callable[[Url], None] | None = None,
        via: Options | None = None,
        **fetch_options: Any,
    ) -> Reply:
        """The reply, whatever its status; check `complete` before trusting its body. Raises FetchError if none came.

        A GET follows redirects, and so does any request with `vet_redirect`, which may raise to refuse one. `headers`
        never go to another origin. Each hop takes the route that `via` gives a link.
        `fetch_options` are fields of Fetch.
        """
        try:
            url = parse_url(address)
        except ValueError:
            raise FetchError(Finding(Reason.NOT_A_LINK, "The address is not a valid web address.")) from None
        common = (f"User-Agent: {user_agent}", "Expect:")
        own = tuple(header_line(name, value) for name, value in (headers or {}).items())
        fetch = Fetch(url, rules, timeout, common, method, body, body_limit=limit, **fetch_options)

        async def send(hop: Fetch) -> Reply:
            return await self._transport.fetch(routed(hop, via) if via else hop)

        if method == "GET" or vet_redirect:
            return await fetch_to_the_end(send, fetch, own, vet_redirect)
        return await send(replace(fetch, headers=common + own))


def routed(fetch: Fetch, options: Options) -> Fetch:
    """With the proxy and the certificate checks that the options and their rules set for its address."""
    here = options.for_link(fetch.url)
    try:
        return replace(fetch, proxy=here.proxy_address, verify=not here.insecure)
    except ValueError as error:  # Stored options may name a variable that this process lacks.
        raise FetchError(Finding(Reason.PROXY_FAILURE, f"The proxy is not known: {error}.")) from None


def request(address: str, rules: AddressRules, **arguments: Any) -> Reply:
    """`Client.request` for code that may block. It works whether or not this thread runs an event loop."""

    async def once() -> Reply:
        async with Client() as client:
            return await client.request(address, rules, **arguments)

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        # A loop of its own, not `asyncio.run`, which would unset a loop that Twisted has installed but not started.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            return runner.run(once())
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(request, address, rules, **arguments).result()


def header_line(name: str, value: str) -> str:
    """A header as libcurl takes it. A line break in it could start another header, so it becomes a space."""
    return " ".join(f"{name}: {value}".replace("\0", "").splitlines())
