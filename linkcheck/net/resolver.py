"""Names to addresses, through the system's resolver.

libcurl could do this, but it reports "no such name" and "the resolver failed" alike, and those are different verdicts.
"""

import asyncio
import errno
import socket
from concurrent.futures import ThreadPoolExecutor

from linkcheck.memo import Memo
from linkcheck.net.nameservers import NameServers
from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import FetchError

CACHE_SECONDS = 60
CACHE_NAMES = 10_000
THREADS = 128

_NO_SUCH_NAME = {socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME)}
Answer = tuple[str, ...] | Finding


class Resolver:
    def __init__(self, threads: int = THREADS) -> None:
        self._threads = ThreadPoolExecutor(threads, "resolver")
        self._servers = NameServers()
        self._answers: Memo[Answer] = Memo(CACHE_NAMES, _lasts)

    async def resolve(self, url: Url, timeout: float) -> tuple[str, ...]:
        host = url.host
        if url.host_is_address:
            return (host.strip("[]"),)
        answer = _reserved_name(host) or await self._answers.get(host, lambda: self._ask(host, timeout))
        if isinstance(answer, Finding):
            raise FetchError(answer)
        return answer

    def forget(self) -> None:
        self._answers.clear()

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _ask(self, host: str, timeout: float) -> Answer:
        try:
            async with asyncio.timeout(timeout):
                return await asyncio.wrap_future(self._threads.submit(_look_up, host, self._servers))
        except TimeoutError:
            return _resolver_failed(host, "it did not answer in time")


def _lasts(answer: Answer) -> float:
    return 0 if isinstance(answer, Finding) and answer.reason is not Reason.NO_SUCH_HOST else CACHE_SECONDS


def _reserved_name(host: str) -> Answer | None:
    """RFC 6761 gives these two domains fixed answers, with no question to a server."""
    top = host.rstrip(".").rpartition(".")[2]
    return ("127.0.0.1", "::1") if top == "localhost" else _no_such_host(host) if top == "invalid" else None


def is_reserved(host: str) -> bool:
    return _reserved_name(host) is not None


def _addresses_of(host: str) -> list[str]:
    try:
        return [str(entry[4][0]) for entry in socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)]
    except socket.gaierror as error:
        if error.errno not in _NO_SUCH_NAME:
            raise
        return []


def _look_up(host: str, servers: NameServers) -> Answer:
    try:
        if not (found := _addresses_of(host)):
            if not servers.are_up(host):
                return _resolver_failed(host, "no name server answers")
            if not servers.still_know_others(host, _addresses_of):
                return _resolver_failed(host, "it also denies names that it knew a moment ago")
            # The first answer may date from a moment when a file handle or the network was lacking.
            if not (found := _addresses_of(host)):
                return _no_such_host(host)
    except OSError as error:
        return _resolver_failed(host, error.strerror)
    servers.knew(host)
    addresses = tuple(dict.fromkeys(found))
    if usable := tuple(address for address in addresses if ":" not in address or _has_ipv6_route(address)):
        return usable
    return Finding(Reason.OUR_NETWORK, f"{host} has only IPv6 addresses, and this machine has no route to them.")


def _has_ipv6_route(address: str) -> bool:
    """Without this, our own lack of IPv6 would hide what the host's IPv4 address said. No packet is sent."""
    try:
        with socket.socket(socket.AF_INET6, socket.SOCK_DGRAM) as probe:
            probe.connect((address, 9))
    except OSError as error:
        return error.errno in (errno.EMFILE, errno.ENFILE)
    return True


def _no_such_host(host: str) -> Finding:
    return Finding(Reason.NO_SUCH_HOST, f"The name {host} does not exist.")


def _resolver_failed(host: str, why: str | None) -> Finding:
    return Finding(Reason.RESOLVER_FAILURE, f"The DNS resolver could not look up {host}: {(why or 'failed').lower()}.")
