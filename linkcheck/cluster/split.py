"""Cuts a run into parts, by host. A host is in one part at a time, so its allowance holds across the cluster."""

from collections import deque
from itertools import islice
from math import ceil
from typing import NamedTuple

from linkcheck.items import Link
from linkcheck.store.database import Store
from linkcheck.store.frontier import hosts_in_order
from linkcheck.store.parts import Position, read_slice

# A part takes a slice from each of many hosts: one host alone would keep a worker all but idle.
LINKS_PER_PART = 20_000
LINKS_PER_HOST = 500


class Share(NamedTuple):
    links: dict[int, Link]  # By id.
    unfinished: list[Position]  # The hosts that may have more.


class Splitter:
    def __init__(self, store: Store, run_id: int, per_part: int, per_host: int) -> None:
        self._store = store
        self._run_id = run_id
        self._per_part = per_part
        self._per_host = per_host
        self._untouched = hosts_in_order(store, run_id)
        self._free: deque[Position] = deque()  # Begun, and in no part now. They have the most links, so they go first.

    def fit_to(self, slots: int) -> None:
        """Make the parts of a small run small enough to give every slot one."""
        counts = islice(hosts_in_order(self._store, self._run_id), self._per_part * slots)
        at_once = 0
        for _, count in counts:
            at_once += min(count, self._per_host)
            if at_once >= self._per_part * slots:
                return
        self._per_part = max(1, ceil(at_once / slots))

    def take(self) -> Share | None:
        """None if every host that has links left is in a part."""
        share = Share({}, [])
        while len(share.links) < self._per_part and (position := self._next_host()):
            links, rest = read_slice(self._store, self._run_id, position, self._per_host, LINKS_PER_PART)
            share.links.update(links)
            share.unfinished.extend([rest] if rest else [])
        return share if share.links else None

    def give_back(self, hosts: list[Position]) -> None:
        self._free.extend(hosts)

    def _next_host(self) -> Position | None:
        if self._free:
            return self._free.popleft()
        host, _ = next(self._untouched, (None, 0))
        return None if host is None else Position(host)
