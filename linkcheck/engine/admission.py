"""Draws links from the store: a few for each host, and more hosts only when the crawl has room for them.

So a list that is sorted by host starves nobody, and a busy machine does not mistake its own lag for slow servers.
Runs and watches are backlogs alike, and share the room equally.
"""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from linkcheck.engine.scheduler import Scheduler
from linkcheck.errors import StoreError

MAX_OPEN_LINKS = 20_000
HOSTS_PER_STEP = 16
STEP_SECONDS = 0.004
TOLERABLE_LAG = 0.04


@dataclass(slots=True, eq=False)
class OpenHost:
    """One backlog's links on one host. A link is *open* from when it is drawn until `Admission.link_done`."""

    backlog: Backlog
    name: str
    open_links: int = 0
    exhausted: bool = False


class Backlog(ABC):
    def __init__(self, most_open: int, per_host: int, refill_at: int) -> None:
        """A host is topped up to `per_host` open links when it has no more than `refill_at`."""
        self.most_open, self.per_host, self.refill_at = most_open, per_host, refill_at
        self.hosts: dict[str, OpenHost] = {}
        self.open_links = 0
        self.out_of_hosts = False
        self.dropped = False

    @property
    def is_busy(self) -> bool:
        return bool(self.hosts) or not self.out_of_hosts

    @abstractmethod
    def next_host(self) -> OpenHost | None:
        """One that is not open, and may have links waiting."""

    @abstractmethod
    def start_links(self, host: OpenHost, most: int) -> int:
        """Returns how many it started. Fewer than `most` means that the host has no more for now."""


class Admission:
    def __init__(self, scheduler: Scheduler, lag: Callable[[], float], on_error: Callable[[StoreError], None]) -> None:
        """`lag` says how far behind the processes that download are."""
        self.on_drained: Callable[[], None] = lambda: None  # Some backlog has no link left.
        self._scheduler = scheduler
        self._lag = lag
        self._on_error = on_error
        self._backlogs: list[Backlog] = []
        self._is_stepping = False
        scheduler.on_idle = self._plan_step

    def add(self, backlog: Backlog) -> None:
        self._backlogs.append(backlog)
        self.notice(backlog, ())

    def drop(self, backlog: Backlog) -> None:
        backlog.dropped = True
        self._backlogs = [other for other in self._backlogs if other is not backlog]
        self.on_drained()

    def notice(self, backlog: Backlog, host_names: Iterable[str]) -> None:
        """The backlog has got more links. Those of its open hosts that are not named have not."""
        backlog.out_of_hosts = False
        for host in [backlog.hosts[name] for name in host_names if name in backlog.hosts]:
            self._fill(host)
        self._open_hosts(backlog, HOSTS_PER_STEP - len(backlog.hosts))

    def link_done(self, host: OpenHost) -> None:
        backlog = host.backlog
        host.open_links -= 1
        backlog.open_links -= 1
        if backlog.dropped:
            return
        if not host.exhausted and host.open_links <= backlog.refill_at:
            self._fill(host)
        if not host.open_links:
            del backlog.hosts[host.name]
            # A crawl that other backlogs keep busy is never idle, so each keeps a few hosts open by itself.
            self._open_hosts(backlog, min(1, HOSTS_PER_STEP - len(backlog.hosts)))

    def _with_room(self) -> list[Backlog]:
        share = MAX_OPEN_LINKS // max(1, sum(backlog.is_busy for backlog in self._backlogs))
        return [
            backlog
            for backlog in self._backlogs
            if not backlog.out_of_hosts and backlog.open_links < min(max(share, backlog.per_host), backlog.most_open)
        ]

    def _plan_step(self) -> None:
        if not self._is_stepping and self._with_room():
            self._is_stepping = True
            asyncio.get_running_loop().call_later(STEP_SECONDS, self._step, self._scheduler.clock() + STEP_SECONDS)

    def _step(self, due: float) -> None:
        """A timer that fires late shows that the CPU is the limit, and more hosts would only make all of them wait."""
        self._is_stepping = False
        if self._scheduler.closed:
            return
        if max(self._scheduler.clock() - due, self._lag()) > TOLERABLE_LAG:
            self._plan_step()
            return
        try:
            for backlog in self._with_room():
                self._open_hosts(backlog, HOSTS_PER_STEP)
        except StoreError as error:
            self._on_error(error)

    def _open_hosts(self, backlog: Backlog, wanted: int) -> None:
        while wanted > 0 and not backlog.out_of_hosts and backlog.open_links < backlog.most_open:
            if (host := backlog.next_host()) is None:
                backlog.out_of_hosts = True
                break
            self._fill(host)
            if host.open_links:
                backlog.hosts[host.name] = host
                wanted -= 1
        if backlog.is_busy:
            self._scheduler.wake()
        else:
            self.on_drained()

    def _fill(self, host: OpenHost) -> None:
        room = host.backlog.per_host - host.open_links
        started = host.backlog.start_links(host, room) if room else 0
        host.exhausted = started < room
        host.open_links += started
        host.backlog.open_links += started
