"""What libcurl does not tell of a certificate, or do for it: its expiry, and the issuer that a server left out."""

import asyncio
import ssl
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

from linkcheck.net.addresses import AddressRules
from linkcheck.net.fetch import Fetch
from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url, parse_url
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.status import REDIRECT_KINDS, may_pass

if TYPE_CHECKING:
    from linkcheck.net.chains import Authorities

EXPIRY_WARNING_DAYS = 14
KNOWN_SERVERS = 20_000  # More than can have a connection open.
FRESH_SECONDS = 600
MAX_ISSUER_FETCHES = 5  # For one chain, redirects included.
MAX_ISSUER_BYTES = 100_000

_EXPIRY_LINE = b"expire date: "
K = TypeVar("K")
V = TypeVar("V")


def _keep(known: "OrderedDict[K, V]", key: K, value: V) -> None:
    known[key] = value
    known.move_to_end(key)
    if len(known) > KNOWN_SERVERS:
        known.popitem(last=False)


class Expiries:
    """Kept by server, since a request on a reused connection sees no certificate.

    The date is read from libcurl's trace of a server's first handshake. That costs what CERTINFO does for the
    smallest chain, and CERTINFO gives nothing for a resumed session.
    """

    def __init__(self) -> None:
        self._known: OrderedDict[tuple[str, int], tuple[float, float]] = OrderedDict()

    def should_look(self, url: Url) -> bool:
        expires, seen_at = self._known.get((url.host, url.port), (0, 0))
        return expires_soon(expires) or time.monotonic() - seen_at > FRESH_SECONDS  # It may have been renewed.

    def read(self, url: Url, line: bytes) -> None:
        if line.lstrip().startswith(_EXPIRY_LINE):
            with suppress(ValueError):
                expires = ssl.cert_time_to_seconds(line.strip().removeprefix(_EXPIRY_LINE).decode())
                _keep(self._known, (url.host, url.port), (expires, time.monotonic()))

    def of(self, url: Url) -> float | None:
        if (key := (url.host, url.port)) not in self._known:
            return None
        self._known.move_to_end(key)
        return self._known[key][0]


def expires_soon(expires: float) -> bool:
    return expires - time.time() < EXPIRY_WARNING_DAYS * 86400


class Issuers:
    """Completes a chain from the address in its certificate (AIA), as browsers do."""

    def __init__(self, ca_file: str, fetch: Callable[[Fetch], Awaitable[Reply]]) -> None:
        self._ca_file = ca_file
        self._fetch = fetch
        self._authorities: Authorities | None = None
        self._chains: OrderedDict[tuple[str, int], bytes] = OrderedDict()
        self._files: OrderedDict[tuple[Any, ...], tuple[float, asyncio.Future[Reply | FetchError]]] = OrderedDict()

    def known_chain(self, url: Url) -> bytes | None:
        return self._chains.get((url.host, url.port)) if self._chains else None

    def forget(self, url: Url) -> None:
        self._chains.pop((url.host, url.port), None)

    async def complete(self, fetch: Fetch, served: list[bytes], server: str) -> bytes | None:
        """The missing issuers and their root, in PEM. Raises FetchError where that could not be found out."""
        from linkcheck.net.chains import Authorities, issuer_addresses, read_certificates  # Few runs need them.

        self._authorities = self._authorities or Authorities(self._ca_file)
        pool = read_certificates(b"".join(served))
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
            if outcome.status in REDIRECT_KINDS:
                with suppress(ValueError):
                    wanted.insert(0, (parse_url(outcome.headers.get("location", ""), url.wire).wire, came_from))
            fetched = read_certificates(outcome.body) if outcome.status == 200 else []
            pool += fetched
            if fetched and (chain := self._authorities.issuers_of(pool[0], pool[1:])):
                _keep(self._chains, (fetch.url.host, fetch.url.port), chain)
                return chain
            wanted[:0] = [(address, came_from) for each in fetched for address in issuer_addresses(each)]
        if doubt:
            message = f"{fetch.url.host} leaves out its certificate's issuer, and {doubt} did not deliver it just now."
            raise FetchError(Finding(Reason.CHECK_FAILED, message))
        return None

    async def _file(self, url: Url, came_from: str, link: Fetch) -> Reply | FetchError:
        """Fetched once for all the servers that share an issuer, as far as the guard treats them alike."""
        key = (url, link.rules, link.proxy, _standing(came_from, link.rules))
        until, task = self._files.get(key, (0, None))
        if task is None or until < time.monotonic() or (task.done() and _may_pass(task.result())):
            fetch = Fetch(url, link.rules, link.timeout, came_from=came_from, proxy=link.proxy)
            fetch.body_limit, fetch.complete_chain = MAX_ISSUER_BYTES, False
            fetch.headers = tuple(line for line in link.headers if line.lower().startswith("user-agent:"))
            task = asyncio.ensure_future(self._outcome(fetch))
            _keep(self._files, key, (time.monotonic() + FRESH_SECONDS, task))
        return await asyncio.shield(task)

    async def _outcome(self, fetch: Fetch) -> Reply | FetchError:
        try:
            return await self._fetch(fetch)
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
