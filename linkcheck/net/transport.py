"""Runs many transfers at once on the asyncio loop."""

import asyncio
import time
from dataclasses import replace

import pycurl

from linkcheck.net.body import Receiver
from linkcheck.net.failures import translate
from linkcheck.net.fetch import Fetch
from linkcheck.net.handles import new_handle, prepare, reset, trust_store
from linkcheck.net.resolver import THREADS, Resolver
from linkcheck.net.route import Route, Router
from linkcheck.reasons import Reason
from linkcheck.verdicts.evidence import FetchError, Reply

CONNECTIONS = 1000  # With more than this open, idle ones are closed. Each costs about 100 kB.
_TICK = 0.05
_ABORTED = (pycurl.E_ABORTED_BY_CALLBACK, "the check was stopped")


class Transport:
    def __init__(self, connections: int = CONNECTIONS, resolver_threads: int = THREADS) -> None:
        self.resolver = Resolver(resolver_threads)
        self._router = Router(self.resolver)
        self._ca_file = trust_store()
        self._connections = connections
        self._pools: dict[tuple[bool, bool], pycurl.AsyncCurlMulti] = {}
        self._spare_handles: list[pycurl.Curl] = []
        self._running: dict[asyncio.Future[pycurl.Curl], Receiver] = {}
        self._ticker: asyncio.TimerHandle | None = None
        self._aborted = False
        self._lost_time = 0.0  # How long, in all, the loop has been too busy to look at its sockets.

    async def fetch(self, fetch: Fetch) -> Reply:
        """One request, with no redirect followed. Raises FetchError if no status came."""
        began = time.monotonic()
        route = await self._router.route(fetch)
        # A slow resolver is not the host's fault, so it cannot use up all of the host's time.
        timeout = max(fetch.timeout - (time.monotonic() - began), fetch.timeout / 2)
        try:
            reply = await self._transfer(fetch, route, timeout)
        except FetchError as error:
            url = fetch.url
            if error.finding.reason is not Reason.NOT_FOUND or url.path.endswith("/"):
                raise
            # FTP has different commands for a file and a folder, and a link need not say which it is.
            reply = await self._transfer(replace(fetch, url=url.at(f"{url.path}/")), route, timeout)
        reply.seconds = time.monotonic() - began
        return reply

    def abort(self) -> None:
        """End every transfer now, and refuse new ones."""
        self._aborted = True
        for transfer in self._running:
            if not transfer.done():
                transfer.set_exception(pycurl.error(*_ABORTED))

    async def close(self) -> None:
        self.abort()
        if self._ticker:
            self._ticker.cancel()
        self.resolver.close()
        for pool in self._pools.values():
            await pool.aclose()

    async def _transfer(self, fetch: Fetch, route: Route, timeout: float) -> Reply:
        curl = self._spare_handles.pop() if self._spare_handles else new_handle(self._ca_file)
        rare = prepare(curl, fetch, route, timeout)
        receiver = Receiver(curl, fetch)
        curl.setopt(pycurl.HEADERFUNCTION, receiver.lines.append)
        curl.setopt(pycurl.WRITEFUNCTION, receiver.write)
        if fetch.record_request:
            curl.setopt(pycurl.DEBUGFUNCTION, receiver.trace)
        began, lost_before = time.monotonic(), self._lost_time
        code, text = await self._perform(self._pool(fetch, route), curl, receiver)
        try:
            if receiver.disk_error:
                raise receiver.disk_error
            if not _gave_status(curl, fetch, receiver, code):
                raise translate(curl, code, text, fetch, proxied=bool(route.proxy))
            reply = _reply(curl, fetch, receiver, text if code and not receiver.cut else None)
            sent = curl.getinfo(pycurl.PRETRANSFER_TIME)
            reply.sent_at = began + sent
            waited = curl.getinfo(pycurl.STARTTRANSFER_TIME) - sent
            reply.latency = max(0.0, waited - (self._lost_time - lost_before))
            reply.address = None if route.proxy else curl.getinfo(pycurl.PRIMARY_IP) or None
            reply.spool, receiver.spool = receiver.spool, None
            return reply
        finally:
            if receiver.spool:
                receiver.spool.close()
            if reset(curl, rare):
                receiver.chunks.clear()  # The handle holds on to the receiver until its next request.
                self._spare_handles.append(curl)
            else:
                curl.close()

    async def _perform(self, pool: pycurl.AsyncCurlMulti, curl: pycurl.Curl, receiver: Receiver) -> tuple[int, str]:
        if self._aborted:
            return _ABORTED
        transfer = pool.add_handle(curl)
        self._running[transfer] = receiver
        if self._ticker is None:
            self._tick(time.monotonic())
        try:
            await transfer
        except pycurl.error as error:
            return error.args[0], error.args[1]
        except _Dawdled:
            return pycurl.E_WRITE_ERROR, ""
        finally:
            del self._running[transfer]
        return 0, ""

    def _pool(self, fetch: Fetch, route: Route) -> pycurl.AsyncCurlMulti:
        """libcurl reuses a connection by its host's name, so one to a private address is kept out of others' reach."""
        key = (fetch.rules.trusted, route.private)
        if key not in self._pools:
            pool = self._pools[key] = pycurl.AsyncCurlMulti()
            pool.setopt(pycurl.M_MAXCONNECTS, self._connections)
        return self._pools[key]

    def _tick(self, due: float) -> None:
        now = time.monotonic()
        self._lost_time += max(0.0, now - due)
        for transfer, receiver in self._running.items():
            if not transfer.done() and receiver.has_dawdled():
                receiver.cut = True
                transfer.set_exception(_Dawdled())  # The pool drops a transfer whose future is done.
        loop = asyncio.get_running_loop()
        self._ticker = loop.call_later(_TICK, self._tick, now + _TICK) if self._running else None


class _Dawdled(Exception):
    pass


def _gave_status(curl: pycurl.Curl, fetch: Fetch, receiver: Receiver, code: int) -> bool:
    """libcurl raises for much that browsers put up with, such as a short body. The status still stands."""
    if fetch.url.scheme == "ftp" and not (receiver.lines and receiver.lines[0].startswith(b"HTTP/")):
        return not code or receiver.size > 0
    return bool(curl.getinfo(pycurl.RESPONSE_CODE) >= 200)


def _reply(curl: pycurl.Curl, fetch: Fetch, receiver: Receiver, fault: str | None) -> Reply:
    body, complete = b"".join(receiver.chunks), not (fault or receiver.cut)
    head = receiver.head()
    if not head[0].startswith(b"HTTP/"):
        size = curl.getinfo(pycurl.CONTENT_LENGTH_DOWNLOAD_T)
        headers = {"content-type": "application/octet-stream"} | ({"content-length": str(size)} if size >= 0 else {})
        return Reply(200, headers, body, complete, fault=fault)
    reply = Reply(curl.getinfo(pycurl.RESPONSE_CODE), receiver.headers(), body, complete, head, fault)
    if fetch.record_request:
        reply.request_head = receiver.sent.splitlines(keepends=True)
    if fetch.cookies or "set-cookie" in reply.headers:
        reply.cookies = tuple(line.decode("latin-1") for line in curl.getinfo_raw(pycurl.INFO_COOKIELIST))
    return reply
