"""Runs many transfers at once on the asyncio loop."""

import asyncio
import time

import pycurl

from linkcheck.net.body import Receiver
from linkcheck.net.fetch import Fetch
from linkcheck.net.route import Route

IDLE_CONNECTIONS = 400
_TICK = 0.05
_ABORTED = (pycurl.E_ABORTED_BY_CALLBACK, "the check was stopped")


class Pools:
    def __init__(self, connections: int) -> None:
        self.aborted = False
        self.lost_time = 0.0  # How long, in all, the loop has been too busy to look at its sockets.
        self._connections = connections
        self._pools: dict[tuple[bool, bool], pycurl.AsyncCurlMulti] = {}
        self._running: dict[asyncio.Future[pycurl.Curl], Receiver] = {}
        self._ticker: asyncio.TimerHandle | None = None

    async def perform(self, curl: pycurl.Curl, fetch: Fetch, route: Route, receiver: Receiver) -> tuple[int, str]:
        """libcurl's error code and text."""
        if self.aborted:
            return _ABORTED
        transfer = self._pool(fetch, route).add_handle(curl)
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

    def abort(self) -> None:
        self.aborted = True
        for transfer in self._running:
            if not transfer.done():
                transfer.set_exception(pycurl.error(*_ABORTED))

    async def close(self) -> None:
        self.abort()
        if self._ticker:
            self._ticker.cancel()
        for pool in self._pools.values():
            await pool.aclose()

    def _pool(self, fetch: Fetch, route: Route) -> pycurl.AsyncCurlMulti:
        """libcurl reuses a connection by its host's name, so one to a private address is kept out of others' reach."""
        key = (fetch.rules.trusted, route.private)
        if key not in self._pools:
            self._pools[key] = pycurl.AsyncCurlMulti()
            self._limit_connections()
        return self._pools[key]

    def _limit_connections(self) -> None:
        """libcurl's limit counts busy connections too, so a fixed one would either close every idle one or hoard."""
        most = min(self._connections * 2 // max(2, len(self._pools)), len(self._running) + IDLE_CONNECTIONS)
        for pool in self._pools.values():
            pool.setopt(pycurl.M_MAXCONNECTS, max(1, most))

    def _tick(self, due: float) -> None:
        now = time.monotonic()
        self.lost_time += max(0.0, now - due)
        for transfer, receiver in self._running.items():
            if not transfer.done() and receiver.has_dawdled():
                receiver.cut = True
                transfer.set_exception(_Dawdled())  # The pool drops a transfer whose future is done.
        self._limit_connections()
        loop = asyncio.get_running_loop()
        self._ticker = loop.call_later(_TICK, self._tick, now + _TICK) if self._running else None


class _Dawdled(Exception):
    pass
