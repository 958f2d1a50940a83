"""Moves downloading and reading pages, which is most of a crawl's CPU, to other cores once there is enough of it.

The one scheduler stays in the crawl, so a host's allowance holds across processes with nothing to agree on. A host
goes to the process that has its connections, unless its pages are read for their links.
"""

import asyncio
from collections import deque
from contextlib import suppress
from time import monotonic

from linkcheck.net.fetch import Fetch
from linkcheck.net.limits import worker_count
from linkcheck.net.spools import fetch_spooled
from linkcheck.net.worker import Worker
from linkcheck.processes.channel import GATHER_SECONDS
from linkcheck.processes.parent import Child, ChildEnded
from linkcheck.processes.spawn import Spawned, spawn
from linkcheck.verdicts.evidence import Reply

BUSY_REQUESTS, BUSY_SECONDS = 200, 1.0  # So many within so long are worth the start of the workers.
LARGE_RUN = 2000  # Links.

_MODULE = "linkcheck.net.worker"
_SITE_READERS = ("linkcheck.sites.reading", "linkcheck.documents.html")  # Importing them would hold up the first pages.
_started_early: list[Spawned] = []


def start_early(links: int, *, for_site: bool = False) -> None:
    """For a crawl that will surely be busy: its workers start on the idle cores while this one imports Scrapy."""
    count, modules = worker_count() if links >= LARGE_RUN else 0, _SITE_READERS if for_site else ()
    if for_site and count == 2:
        count = 1  # A site's links keep one of the two cores busy in this process.
    with suppress(OSError):
        _started_early.extend(spawn(_MODULE, *modules) for _ in range(count))


class _WorkerProcess:
    def __init__(self) -> None:
        self._has_started = bool(_started_early)  # Or soon will have.
        self.child = Child(_started_early.pop() if _started_early else spawn(_MODULE))
        self._last_lag = 0.0
        self._pinged_at = monotonic()
        self._pinging = asyncio.ensure_future(self._ping())

    @property
    def ready(self) -> bool:
        return self._has_started and self.child.alive

    def lag(self, now: float) -> float:
        """How long it is taking to notice a message."""
        if self._pinging.done():
            self._pinged_at, self._pinging = now, asyncio.ensure_future(self._ping())
        return max(now - self._pinged_at, self._last_lag) - 2 * GATHER_SECONDS

    async def _ping(self) -> None:
        with suppress(ChildEnded):
            await self.child.call("ping")
        self._last_lag = monotonic() - self._pinged_at if self._has_started else 0.0
        self._has_started = True


class Workers:
    """Until the processes are up, and if one dies, the work is done in this process."""

    def __init__(self, processes: int) -> None:
        self._here = Worker()
        self.reader = self._here.reader
        self._unstarted = processes
        self._processes: list[_WorkerProcess] = []
        self._recent: deque[float] = deque(maxlen=BUSY_REQUESTS)
        self._hosts_here: set[str] = set()  # Begun before their worker was ready, and so connected from here.

    async def fetch(self, fetch: Fetch) -> Reply:
        if (process := self._process_for(fetch)) is not None:
            with suppress(ChildEnded):
                reply: Reply = await (
                    fetch_spooled(process.child, fetch) if fetch.spool else process.child.call("fetch", fetch)
                )
                return reply
        return await self._here.fetch(fetch)

    def forget_names(self) -> None:
        self._tell_all("forget_names")

    def hang_up(self, hosts: list[str]) -> None:
        self._hosts_here.difference_update(hosts)
        self._tell_all("hang_up", hosts)

    def _tell_all(self, method: str, *arguments: object) -> None:
        getattr(self._here, method)(*arguments)
        for process in self._processes:
            process.child.tell(method, *arguments)

    def lag(self) -> float:
        now = monotonic()
        return max((process.lag(now) for process in self._processes if process.ready), default=0.0)

    def abort(self) -> None:
        self._unstarted = 0
        self._here.abort()
        for process in self._processes:
            process.child.stop()

    async def close(self) -> None:
        self.abort()
        await self._here.close()

    def _process_for(self, fetch: Fetch) -> _WorkerProcess | None:
        if self._unstarted:
            self._start_if_busy()
        if fetch.question and fetch.question.extract:  # Reading a site's pages costs far more than a connection does.
            return min((each for each in self._processes if each.ready), key=lambda each: len(each.child), default=None)
        if (host := fetch.url.host) in self._hosts_here:
            return None
        if self._processes and (process := self._processes[hash(host) % len(self._processes)]).ready:
            return process
        if len(self._hosts_here) < 10 * BUSY_REQUESTS:
            self._hosts_here.add(host)
        return None

    def _start_if_busy(self) -> None:
        self._recent.append(now := monotonic())
        if _started_early or (len(self._recent) == BUSY_REQUESTS and now - self._recent[0] < BUSY_SECONDS):
            wanted, self._unstarted = len(_started_early) or self._unstarted, 0
            with suppress(OSError):  # Out of processes or files: the work stays here.
                self._processes.extend(_WorkerProcess() for _ in range(wanted))
