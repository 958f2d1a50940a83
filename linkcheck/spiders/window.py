"""Draws pending links from the store: a few for each host, and more hosts only when the crawl has room for them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from linkcheck.net.addresses import AddressRules
from linkcheck.store.database import Store
from linkcheck.store.queue import Pending, hosts_in_order, pending_links
from linkcheck.store.runs import Run

MAX_OPEN_LINKS = 20_000
MAX_RENDERED_LINKS = 500  # Of one run. Each may hold its page while it waits for the browser.
LINKS_PER_HOST = 32
HOSTS_PER_STEP = 16


@dataclass(eq=False)
class OpenRun:
    run: Run
    rules: AddressRules
    hosts: Iterator[tuple[str, int]]
    unstored: int  # Inputs whose results have not reached the store's pipeline.
    open_links: int = 0
    lanes: int = 0
    out_of_hosts: bool = False
    dropped: bool = False

    @property
    def room(self) -> int:
        return MAX_RENDERED_LINKS if self.run.options.render == "on" else MAX_OPEN_LINKS


@dataclass(slots=True, eq=False)
class Lane:
    """One run's links on one host."""

    of: OpenRun
    host: str
    priority: int
    after: str | None = None
    open_links: int = 0
    exhausted: bool = False


class Window:
    def __init__(self, store: Store, start: Callable[[Lane, Pending], None], links_per_host: int) -> None:
        self.runs: dict[int, OpenRun] = {}
        self._store = store
        self._start = start
        self._depth = max(LINKS_PER_HOST, links_per_host)

    @property
    def busy(self) -> bool:
        return any(of.lanes or not of.out_of_hosts for of in self.runs.values())

    @property
    def can_widen(self) -> bool:
        return bool(self._runs_with_room())

    def add(self, run: Run) -> None:
        rules = AddressRules.of(run.options, trusted=run.trusted)
        of = self.runs[run.id] = OpenRun(run, rules, hosts_in_order(self._store, run.id), run.total - run.done)
        self._open_lanes(of, HOSTS_PER_STEP)

    def drop(self, run_id: int) -> None:
        if of := self.runs.pop(run_id, None):
            of.dropped = True

    def widen(self) -> None:
        for of in self._runs_with_room():
            self._open_lanes(of, HOSTS_PER_STEP)

    def _runs_with_room(self) -> list[OpenRun]:
        """Runs share the window equally, so a new one never waits for an old one."""
        share = max(MAX_OPEN_LINKS // max(1, len(self.runs)), self._depth)
        return [of for of in self.runs.values() if not of.out_of_hosts and of.open_links < min(share, of.room)]

    def link_done(self, lane: Lane) -> None:
        lane.open_links -= 1
        lane.of.open_links -= 1
        if lane.of.dropped:
            return
        if not lane.exhausted and lane.open_links <= self._depth // 2:
            self._fill(lane)
        if not lane.open_links:
            lane.of.lanes -= 1
            if lane.of.lanes < HOSTS_PER_STEP:  # A crawl that other runs keep busy never asks to widen.
                self._open_lanes(lane.of, 1)

    def _open_lanes(self, of: OpenRun, wanted: int) -> None:
        while wanted:
            host, links = next(of.hosts, (None, 0))
            if host is None:
                of.out_of_hosts = True
                return
            # Small runs first; within a run, the hosts that will take longest. The gaps leave room for follow-ups.
            lane = Lane(of, host, links * 8 - (of.run.total << 40))
            self._fill(lane)
            if lane.open_links:
                of.lanes += 1
                wanted -= 1

    def _fill(self, lane: Lane) -> None:
        room = self._depth - lane.open_links
        links = pending_links(self._store, lane.of.run.id, lane.host, lane.after, room)
        lane.exhausted = len(links) < room
        lane.open_links += len(links)
        lane.of.open_links += len(links)
        for link in links:
            lane.after = link.target
            self._start(lane, link)
