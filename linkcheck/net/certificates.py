"""What libcurl does not tell of a certificate, or do for it: its expiry, and the issuer that a server left out."""

import ssl
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

import pycurl
from cachetools import LRUCache

from linkcheck.memo import Memo
from linkcheck.net.chain import fetch_to_the_end
from linkcheck.net.failures import certificate_fault
from linkcheck.net.fetch import Fetch
from linkcheck.net.guard import AddressRules
from linkcheck.net.trust import SCHANNEL
from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url, parse_url
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.status import may_pass

if TYPE_CHECKING:
    from linkcheck.net.authorities import Authorities

EXPIRY_WARNING_DAYS = 14
KNOWN_SERVERS = 20_000  # More than can have a connection open.
FRESH_SECONDS = 600
KNOWN_ISSUERS = 500
MAX_ISSUER_FETCHES = 5  # For one chain.
MAX_ISSUER_BYTES = 100_000

_EXPIRY_LINE = b"expire date: "


_expiry = lru_cache(maxsize=1024)(ssl.cert_time_to_seconds)  # The sites of one host or CDN often share a certificate.


class Expiries:
    """Kept by server, since a request on a reused connection sees no certificate.

    The date is read from libcurl's trace of a server's first handshake. That costs what CERTINFO does for the
    smallest chain, and CERTINFO gives nothing for a resumed session.
    """

    def __init__(self) -> None:
        self._known: LRUCache[tuple[str, int], tuple[float, float]] = LRUCache(KNOWN_SERVERS)

    def should_look(self, url: Url) -> bool:
        expires, seen_at = self._known.get((url.host, url.port), (0, 0))
        return expires_soon(expires) or time.monotonic() - seen_at > FRESH_SECONDS  # It may have been renewed.

    def read(self, url: Url, line: bytes) -> None:
        if line.lstrip().startswith(_EXPIRY_LINE):
            with suppress(ValueError):
                expires = _expiry(line.strip().removeprefix(_EXPIRY_LINE).decode())
                self._known[url.host, url.port] = (expires, time.monotonic())

    def read_handle(self, url: Url, curl: pycurl.Curl) -> None:
        """After a traced request, for Schannel, whose trace has no date."""
        for fields in curl.getinfo_raw(pycurl.INFO_CERTINFO)[:1] if SCHANNEL else ():
            with suppress(KeyError, ValueError):
                moment = datetime.fromisoformat(dict(fields)[b"Expire Date"].decode().removesuffix(" GMT"))
                self._known[url.host, url.port] = (moment.replace(tzinfo=UTC).timestamp(), time.monotonic())

    def of(self, url: Url) -> float | None:
        return self._known.get((url.host, url.port), (None,))[0]


def expires_soon(expires: float) -> bool:
    return expires - time.time() < EXPIRY_WARNING_DAYS * 86400


class Served(NamedTuple):
    chain: list[bytes]  # In PEM.
    issuer: str  # Of the first.
    address: str


def served_certificates(curl: pycurl.Curl) -> Served:
    chain = [dict(fields) for fields in curl.getinfo_raw(pycurl.INFO_CERTINFO)]
    issuer = chain[0].get(b"Issuer", b"").decode(errors="replace") if chain else ""
    return Served([fields[b"Cert"] for fields in chain], issuer, curl.getinfo(pycurl.PRIMARY_IP))


class Issuers:
    """Completes a chain from the address in its certificate (AIA), as browsers do."""

    def __init__(self, ca_file: str, fetch: Callable[[Fetch], Awaitable[Reply]]) -> None:
        self._ca_file = ca_file
        self._fetch = fetch
        self._authorities: Authorities | None = None
        self._chains: LRUCache[tuple[str, int], bytes] = LRUCache(KNOWN_SERVERS)
        self._files: Memo[Reply | FetchError] = Memo(KNOWN_ISSUERS, lambda got: 0 if _may_pass(got) else FRESH_SECONDS)

    def known_chain(self, url: Url) -> bytes | None:
        return self._chains.get((url.host, url.port)) if self._chains else None

    def forget(self, url: Url) -> None:
        self._chains.pop((url.host, url.port), None)

    async def complete(self, fetch: Fetch, served: list[bytes], server: str) -> bytes | None:
        """The missing issuers and their root, in PEM. Raises FetchError where there is more to say than None."""
        from linkcheck.net.authorities import Authorities, issuer_addresses, plain_fault, read_certificates  # Rare.

        self._authorities = self._authorities or Authorities(self._ca_file)
        pool = read_certificates(b"".join(served))
        if SCHANNEL and pool and (reason := plain_fault(pool[0])):
            error = FetchError(certificate_fault(reason, fetch.url.host))
            error.reached = True
            raise error
        wanted = [(address, server) for certificate in pool for address in issuer_addresses(certificate)]
        doubt = None
        for _ in range(MAX_ISSUER_FETCHES):
            if not wanted:
                break
            address, came_from = wanted.pop(0)
            try:
                url = parse_url(address)._replace(userinfo="")
            except ValueError:
                continue
            outcome = await self._file(url, came_from, fetch)
            if _may_pass(outcome):
                doubt = url.host
            if isinstance(outcome, FetchError):
                continue
            came_from = outcome.address or url.host
            fetched = read_certificates(outcome.body) if outcome.status == 200 else []
            pool += fetched
            if fetched and (chain := self._authorities.issuers_of(pool[0], pool[1:])):
                self._chains[fetch.url.host, fetch.url.port] = chain
                return chain
            wanted[:0] = [(address, came_from) for each in fetched for address in issuer_addresses(each)]
        if doubt:
            message = f"{fetch.url.host} leaves out its certificate's issuer, and {doubt} did not deliver it just now."
            raise FetchError(Finding(Reason.CHECK_FAILED, message))
        return None

    async def _file(self, url: Url, came_from: str, link: Fetch) -> Reply | FetchError:
        agent = tuple(line for line in link.headers if line.lower().startswith("user-agent:"))
        fetch = Fetch(url, link.rules, link.timeout, agent, came_from=came_from, proxy=link.proxy)
        fetch.body_limit, fetch.complete_chain = MAX_ISSUER_BYTES, False
        return await _outcome(fetch_to_the_end(self._fetch_once, fetch))

    async def _fetch_once(self, fetch: Fetch) -> Reply:
        """For all the servers that share an issuer, as far as the guard treats them alike."""
        key = (fetch.url, fetch.rules, fetch.proxy, _standing(fetch.came_from or "", fetch.rules))
        outcome = await self._files.get(key, lambda: _outcome(self._fetch(fetch)))
        if isinstance(outcome, FetchError):
            raise FetchError(outcome.finding)
        return outcome


async def _outcome(fetching: Awaitable[Reply]) -> Reply | FetchError:
    try:
        return await fetching
    except FetchError as error:
        return error


def _may_pass(outcome: Reply | FetchError) -> bool:
    if isinstance(outcome, Reply):
        return may_pass(outcome) or outcome.status == 429
    return outcome.finding.reason.inconclusive or outcome.finding.reason in (Reason.TIMEOUT, Reason.CONNECTION_DROPPED)


def _standing(came_from: str, rules: AddressRules) -> bool | str:
    try:
        return rules.is_public(came_from)
    except ValueError:
        return came_from  # A name, behind a proxy.
