"""The one door to libcurl: a request, and the second try that a browser would make of it unseen."""

import asyncio
import re
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from typing import TypeVar

import pycurl

from linkcheck.net.body import Receiver
from linkcheck.net.certificates import Expiries, Issuers, expires_soon, served_certificates
from linkcheck.net.failures import HTTP2_FAULTS, MALFORMED, translate, was_slow_to_connect
from linkcheck.net.fetch import Fetch, Postponed
from linkcheck.net.handles import is_forwarded, new_handle, prepare, reset
from linkcheck.net.pools import Pools
from linkcheck.net.proxies import proxy_failure
from linkcheck.net.resolver import THREADS, Resolver
from linkcheck.net.route import Route, Router
from linkcheck.net.sockets import Sockets
from linkcheck.net.trust import trust_store
from linkcheck.reasons import Caveat, Finding, Reason
from linkcheck.urls import host_key
from linkcheck.verdicts.evidence import FetchError, Reply, Trouble
from linkcheck.verdicts.status import REDIRECT_KINDS

CONNECTIONS = 1000  # With more than this open, idle ones are closed. Each costs about 100 kB.
BARE_CONNECTIONS = 32  # Each has a thread.

T = TypeVar("T")
_BINARY = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_UNDECODABLE = (pycurl.E_BAD_CONTENT_ENCODING, pycurl.E_WRITE_ERROR)  # The second is for brotli.
_MAY_BE_ANOTHERS = (Reason.CERTIFICATE_UNTRUSTED, Reason.CERTIFICATE_WRONG_NAME, Reason.CERTIFICATE_SELF_SIGNED)
_BODY_CAVEATS = {
    pycurl.E_BAD_CONTENT_ENCODING: (Caveat.WRONG_ENCODING,),
    **dict.fromkeys((pycurl.E_PARTIAL_FILE, pycurl.E_RECV_ERROR, *HTTP2_FAULTS), (Caveat.SHORT_BODY,)),
}


class Transport:
    def __init__(self, connections: int = CONNECTIONS, resolver_threads: int = THREADS) -> None:
        self.resolver = Resolver(resolver_threads)
        self.sockets = Sockets()
        self._router = Router(self.resolver)
        self._ca_file = trust_store()
        self._pools = Pools(connections)
        self._spare_handles: list[pycurl.Curl] = []
        self._threads = ThreadPoolExecutor(BARE_CONNECTIONS, "connection")
        self._expiries = Expiries()
        self._issuers = Issuers(self._ca_file, self.fetch)

    async def fetch(self, fetch: Fetch) -> Reply:
        """One request, with no redirect followed. Raises FetchError if no status came."""
        began = time.monotonic()
        if fetch.afresh:
            self.resolver.forget(fetch.url.host)
        route = await self._router.route(fetch)
        if fetch.slowed_addresses and (slowed := set(route.addresses).intersection(fetch.slowed_addresses)):
            raise Postponed(slowed.pop())
        if was_slowed := self.resolver.pace.is_slowed:
            began = time.monotonic()
        # A slow resolver is not the host's fault, so it cannot use up all of the host's time.
        timeout = max(fetch.timeout - (time.monotonic() - began), fetch.timeout / 2)
        try:
            reply = await (self._transfer_if_real if route.invented else self._transfer_twice)(fetch, route, timeout)
        except FetchError as error:
            error.local, error.addresses, error.seconds = route.private, route.addresses, time.monotonic() - began
            raise
        reply.seconds, reply.local = time.monotonic() - began, route.private
        reply.trouble = Trouble.SLOW_RESOLVER if was_slowed else None
        self._router.learn_from(route, reply)
        return reply

    def abort(self) -> None:
        """End every transfer now, and refuse new ones."""
        self._pools.abort()
        self.resolver.pace.closed = True

    async def close(self) -> None:
        self.resolver.close()
        self._threads.shutdown(wait=False, cancel_futures=True)
        await self._pools.close()

    async def _transfer_twice(self, fetch: Fetch, route: Route, timeout: float) -> Reply:
        try:
            return await self._transfer(fetch, route, timeout)
        except FetchError as error:
            return await self._transfer(await self._mended(fetch, route, error), route, timeout)

    async def _transfer_if_real(self, fetch: Fetch, route: Route, timeout: float) -> Reply:
        """At an address that a made-up name gets too, only a valid certificate shows that the host is really there."""
        if fetch.url.scheme == "https" and fetch.verify:
            with suppress(FetchError):
                return await self._transfer_twice(fetch, route, timeout)
        message = f"The resolver gives {fetch.url.host} the same address as a made-up name, so it may not exist."
        error = FetchError(Finding(Reason.NETWORK_INTERCEPTED, message))
        error.trouble = Trouble.INVENTED_ADDRESS
        raise error

    async def _mended(self, fetch: Fetch, route: Route, error: FetchError) -> Fetch:
        """The request to make instead. Raises `error` if there is none."""
        url, reason = fetch.url, error.finding.reason
        if reason is Reason.NOT_FOUND and not url.path.endswith("/"):
            # FTP has different commands for a file and a folder, and a link need not say which it is.
            return replace(fetch, url=url.at(f"{url.path}/"))
        if reason not in _MAY_BE_ANOTHERS or not fetch.complete_chain:
            raise error
        self._issuers.forget(url)
        seen = await self._on_bare_connection(replace(fetch, verify=False), route, served_certificates)
        if reason is not Reason.CERTIFICATE_UNTRUSTED:
            error.certificate = sha256(seen.chain[0]).hexdigest() if seen and seen.chain else None
            raise error
        if seen is None:
            raise FetchError(Finding(Reason.CHECK_FAILED, f"The certificate of {url.host} could not be examined."))
        if not await self._issuers.complete(fetch, seen.chain, url.host if route.proxy else seen.address):
            error.certificate = seen.issuer
            raise error
        return fetch

    async def _transfer(self, fetch: Fetch, route: Route, timeout: float) -> Reply:
        curl = self._spare_handles.pop() if self._spare_handles else new_handle(self._ca_file)
        url = fetch.url
        # A connection to a proxy serves many hosts.
        host, narrow = "" if route.proxy else host_key(url.host), fetch.line_is_full and fetch.takes_sample
        opened = self.sockets.follow(curl, host, narrow=narrow and not route.proxy, is_ftp=url.scheme == "ftp")
        receiver = Receiver(curl, fetch, opened.widen)
        verified = url.scheme == "https" and fetch.verify
        chain = self._issuers.known_chain(url) if verified else None
        traced = fetch.record_request or (verified and self._expiries.should_look(url))
        rare = prepare(curl, fetch, route, timeout, chain, traced=traced)
        curl.setopt(pycurl.HEADERFUNCTION, receiver.lines.append)
        curl.setopt(pycurl.WRITEFUNCTION, receiver.write)
        if traced:
            curl.setopt(pycurl.DEBUGFUNCTION, self._tracer(fetch, receiver))
        lost_before = self._pools.lost_time
        try:
            code, text = await self._pools.perform(curl, fetch, route, receiver)
        finally:
            self.sockets.ended(curl, opened)
        ended = time.monotonic()
        slow_connect = None if route.proxy else was_slow_to_connect(curl, self._pools.lost_time - lost_before)
        try:
            if receiver.disk_error:
                raise receiver.disk_error
            if code and not receiver.cut:
                reply = await self._salvage(curl, fetch, route, receiver, code, text)
            else:
                reply = _reply(curl, fetch, route, receiver, code, "")
            sent = curl.getinfo(pycurl.PRETRANSFER_TIME)
            # Counted back from the end, so that our own lag can only make it later and the host's pace gentler.
            reply.sent_at = ended - (curl.getinfo(pycurl.TOTAL_TIME) - sent)
            reply.waited = curl.getinfo(pycurl.STARTTRANSFER_TIME) - sent
            reply.latency = max(0.0, reply.waited - (self._pools.lost_time - lost_before))
            reply.slow_connect = slow_connect
            if verified:
                if traced:
                    self._expiries.read_handle(url, curl)
                self._note_certificate(reply, fetch, chain)
            return reply
        except FetchError as error:
            error.slow_connect = slow_connect
            raise
        finally:
            if receiver.spool:
                receiver.spool.close()
            # A handle remembers why it refused a certificate, and would give that reason for the next one too.
            if code != pycurl.E_PEER_FAILED_VERIFICATION and reset(curl, rare):
                receiver.chunks.clear()  # The handle holds on to the receiver until its next request.
                self._spare_handles.append(curl)
            else:
                curl.close()

    def _tracer(self, fetch: Fetch, receiver: Receiver) -> Callable[[int, bytes], None]:
        def trace(kind: int, data: bytes) -> None:
            if kind == pycurl.INFOTYPE_TEXT:
                if b"expire" in data and fetch.verify:
                    self._expiries.read(fetch.url, data)
            elif kind == pycurl.INFOTYPE_HEADER_OUT:
                receiver.note_sent(data)

        return trace

    def _note_certificate(self, reply: Reply, fetch: Fetch, chain: bytes | None) -> None:
        reply.certificate_expires = expires = self._expiries.of(fetch.url)
        if expires is not None and expires_soon(expires):
            reply.warnings += (Caveat.CERTIFICATE_EXPIRES_SOON,)
        if chain:
            reply.warnings += (Caveat.INCOMPLETE_CHAIN,)

    async def _salvage(
        self, curl: pycurl.Curl, fetch: Fetch, route: Route, receiver: Receiver, code: int, text: str
    ) -> Reply:
        """libcurl fails for much that browsers put up with."""
        again = None
        if fetch.method == "GET" and fetch.url.scheme != "ftp":
            if code in HTTP2_FAULTS and not fetch.http1 and not receiver.has_head():
                again = await self._transfer(replace(fetch, http1=True), route, fetch.timeout)
            elif code in MALFORMED and not receiver.has_head():
                from linkcheck.net.lenient import read_leniently

                again = await self._on_bare_connection(
                    fetch, route, lambda bare: read_leniently(bare, fetch, route, lambda: self._pools.aborted)
                )
            elif (
                code in _UNDECODABLE
                and fetch.decompress
                and "content-encoding" in receiver.headers()
                and not receiver.size
            ):
                again = await self._undecoded(fetch, route)
        if again is None:
            return _reply(curl, fetch, route, receiver, code, text or "failed")
        again.requests += 1
        again.address = again.address or _address(curl, route)
        return again

    async def _undecoded(self, fetch: Fetch, route: Route) -> Reply | None:
        """The body as it is sent, unless it really is compressed."""
        try:
            reply = await self._transfer(replace(fetch, decompress=False), route, fetch.timeout)
        except FetchError:
            return None
        if _BINARY.search(reply.body[:1024]):
            reply.body, reply.complete, reply.fault = b"", False, "the body could not be decompressed"
        reply.warnings += (Caveat.WRONG_ENCODING,)
        return reply

    async def _on_bare_connection(self, fetch: Fetch, route: Route, use: Callable[[pycurl.Curl], T]) -> T | None:
        """Connects as for a request, guard and proxy included, but sends nothing. None if that fails."""
        chain = self._issuers.known_chain(fetch.url) if fetch.verify else None

        def connect() -> T | None:
            with new_handle(self._ca_file) as curl:
                prepare(curl, replace(fetch, http1=True), route, fetch.timeout, chain)
                curl.setopt(pycurl.CONNECT_ONLY, True)
                curl.setopt(pycurl.OPT_CERTINFO, True)
                curl.setopt(pycurl.NOPROGRESS, False)
                curl.setopt(pycurl.XFERINFOFUNCTION, lambda *_: int(self._pools.aborted))
                try:
                    curl.perform()
                except pycurl.error:
                    return None
                return use(curl)

        return None if self._pools.aborted else await asyncio.wrap_future(self._threads.submit(connect))


def _address(curl: pycurl.Curl, route: Route) -> str | None:
    return None if route.proxy else curl.getinfo(pycurl.PRIMARY_IP) or None


def _reply(curl: pycurl.Curl, fetch: Fetch, route: Route, receiver: Receiver, code: int, fault: str) -> Reply:
    """Raises FetchError if what came is too little to judge."""
    body, head = b"".join(receiver.chunks), receiver.head()
    complete = not (fault or receiver.cut)
    if fetch.url.scheme == "ftp" and not (head and head[0].startswith(b"HTTP/")):
        if code and not receiver.size:
            raise translate(curl, code, fault, fetch, proxied=bool(route.proxy))
        size = curl.getinfo(pycurl.CONTENT_LENGTH_DOWNLOAD_T)
        headers = {"content-type": "application/octet-stream"} | ({"content-length": str(size)} if size >= 0 else {})
        reply = Reply(200, headers, body, complete, fault=fault or None, from_ftp_server=True)
    else:
        status = curl.getinfo(pycurl.RESPONSE_CODE)
        headless = bool(fault) and not receiver.has_head()
        # A visitor sees nothing of a reply that stalls or breaks off among its headers.
        if status < 200 or (headless and code not in MALFORMED and code != pycurl.E_PARTIAL_FILE):
            raise translate(curl, code, fault, fetch, proxied=bool(route.proxy))
        reply = Reply(status, receiver.headers(), body, complete, head, fault or None)
        if headless and status in REDIRECT_KINDS and "location" not in reply.headers:
            message = f"{fetch.url.host} redirects, and its headers could not be read far enough to tell where."
            raise FetchError(Finding(Reason.CHECK_FAILED, message), connected=True)
        if is_forwarded(fetch.url, route) and (failure := proxy_failure(reply, fetch.url.host)):
            raise FetchError(failure, connected=True)
        if fault:
            reply.warnings = (Caveat.MALFORMED_HEADERS,) if headless else _BODY_CAVEATS.get(code, ())
        if fetch.record_request:
            reply.request_head = receiver.sent.splitlines(keepends=True)
        if fetch.cookies or "set-cookie" in reply.headers:
            reply.cookies = tuple(line.decode("latin-1") for line in curl.getinfo_raw(pycurl.INFO_COOKIELIST))
    reply.address = _address(curl, route)
    reply.spool, receiver.spool = receiver.spool, None
    return reply
