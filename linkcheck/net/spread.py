"""Moves libcurl's work, which is most of a crawl's CPU, to other cores once there is enough of it.

Only transfers move. The one scheduler stays in the crawl, and so do middlewares, pipelines and feeds; a host's
allowance therefore holds across processes with nothing to agree on. A host always goes to the same process, which
has its connections.
"""

import asyncio
import socket
import subprocess
from collections import deque
from contextlib import suppress
from itertools import count
from time import monotonic

from linkcheck.children import python_module
from linkcheck.net.channel import GATHER_SECONDS, Channel
from linkcheck.net.fetch import Fetch
from linkcheck.net.limits import worker_count
from linkcheck.net.worker import FORGET, PING, crawl_transport
from linkcheck.verdicts.evidence import Reply

BUSY_REQUESTS, BUSY_SECONDS = 200, 1.0  # So many within so long are worth the start of the workers.
LARGE_RUN = 2000  # Links.
PING_EVERY = 0.005
SOCKET_BYTES = 4_000_000


_started_early: list[tuple["subprocess.Popen[bytes]", socket.socket]] = []


def start_early(links: int) -> None:
    """For a crawl that will surely be busy: its workers start on the idle cores while this one imports Scrapy."""
    with suppress(OSError):
        _started_early.extend(_start_process() for _ in range(worker_count() if links >= LARGE_RUN else 0))


def _start_process() -> tuple["subprocess.Popen[bytes]", socket.socket]:
    ours, theirs = socket.socketpair()
    with theirs:
        theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BYTES)
        process = subprocess.Popen(
            **python_module("linkcheck.net.worker"),
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the crawl. The worker ends when its socket closes.
        )
    return process, ours


class WorkerLost(Exception):
    pass


class Worker:
    def __init__(self) -> None:
        self.ready = False
        self._channel = Channel(self._receive, self.stop)
        self._replies: dict[int, asyncio.Future[Reply]] = {}
        self._numbers = count(PING + 1)
        self._pinged_at: float | None = None
        self._next_ping = 0.0
        self._last_lag = 0.0
        self._process, ours = _started_early.pop() if _started_early else _start_process()
        self._connecting = asyncio.ensure_future(self._connect(ours))

    async def fetch(self, fetch: Fetch) -> Reply:
        number = next(self._numbers)
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        self._replies[number] = reply
        self._channel.send(number, fetch)
        try:
            return await reply
        finally:
            if self._replies.pop(number, None):
                self._channel.send(number, None)  # Cancelled.

    def forget_names(self) -> None:
        self._channel.send(FORGET, None)

    def lag(self, now: float) -> float:
        """How long it is taking to notice a message."""
        if self._pinged_at is not None:
            return max(now - self._pinged_at, self._last_lag) - 2 * GATHER_SECONDS
        if now >= self._next_ping:
            self._ping(now)
        return self._last_lag - 2 * GATHER_SECONDS

    def stop(self) -> None:
        self.ready = False
        self._connecting.cancel()
        self._channel.close()
        self._process.kill()
        self._process.wait()
        while self._replies:
            if not (reply := self._replies.popitem()[1]).done():
                reply.set_exception(WorkerLost())

    async def _connect(self, ours: socket.socket) -> None:
        await asyncio.get_running_loop().connect_accepted_socket(lambda: self._channel, ours)
        self._ping(monotonic())

    def _ping(self, now: float) -> None:
        self._pinged_at, self._next_ping = now, now + PING_EVERY
        self._channel.send(PING, None)

    def _receive(self, number: int, outcome: Reply | Exception) -> None:
        if number == PING:
            self._last_lag = monotonic() - self._pinged_at if self.ready and self._pinged_at else 0.0
            self.ready, self._pinged_at = self._process.returncode is None, None
        elif (reply := self._replies.pop(number, None)) and not reply.done():
            reply.set_exception(outcome) if isinstance(outcome, Exception) else reply.set_result(outcome)


class SpreadTransport:
    def __init__(self, workers: int) -> None:
        self._here = crawl_transport()
        self._unstarted = workers
        self._workers: list[Worker] = []
        self._recent: deque[float] = deque(maxlen=BUSY_REQUESTS)
        self._hosts_here: set[str] = set()  # Begun before their worker was ready, and so connected from here.

    async def fetch(self, fetch: Fetch) -> Reply:
        if fetch.afresh:  # Whatever any resolver was told during an outage is suspect.
            self._here.resolver.forget()
            for each in self._workers:
                each.forget_names()
        # A spooled body is an open file, which cannot be handed over.
        if not fetch.spool and (worker := self._worker_for(fetch.url.host)):
            try:
                return await worker.fetch(fetch)
            except WorkerLost:
                pass
        return await self._here.fetch(fetch)

    def lag(self) -> float:
        now = monotonic()
        return max((worker.lag(now) for worker in self._workers if worker.ready), default=0.0)

    def abort(self) -> None:
        self._unstarted = 0
        self._here.abort()
        for worker in self._workers:
            worker.stop()

    async def close(self) -> None:
        self.abort()
        await self._here.close()

    def _worker_for(self, host: str) -> Worker | None:
        if self._unstarted:
            self._start_if_busy()
        if host in self._hosts_here:
            return None
        if self._workers and (worker := self._workers[hash(host) % len(self._workers)]).ready:
            return worker
        if len(self._hosts_here) < 10 * BUSY_REQUESTS:
            self._hosts_here.add(host)
        return None

    def _start_if_busy(self) -> None:
        self._recent.append(now := monotonic())
        if _started_early or (len(self._recent) == BUSY_REQUESTS and now - self._recent[0] < BUSY_SECONDS):
            wanted, self._unstarted = self._unstarted, 0
            try:
                self._workers.extend(Worker() for _ in range(wanted))
            except OSError:
                return  # Out of processes or files: the work stays here.
