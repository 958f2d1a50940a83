"""The pace of an address that many hosts share.

It has no fixed limit, since one of a CDN holds millions of sites. It slows for all of them when they refuse together.
"""

from typing import Any

from cachetools import LRUCache

from linkcheck.net.feedback import Rate, Share

FIRST_RATE, LEAST_RATE = 20, 2
TROUBLED_HOSTS, TROUBLED_SHARE = 3, 0.1
TOGETHER = 10.0  # Seconds. A host that complains again within them speaks only for itself.
KNOWN_ADDRESSES = 2_000


class SharedAddress:
    __slots__ = ("complaints", "is_timed", "parked", "rate", "troubled")

    def __init__(self) -> None:
        self.rate = Rate(FIRST_RATE, LEAST_RATE)
        self.troubled = Share(16)
        self.complaints: dict[str, float] = {}  # The oldest first.
        # The scheduler's: a heap of hosts that wait for this address, and whether a timer is set for them.
        self.parked: list[Any] = []
        self.is_timed = False


class Addresses:
    def __init__(self) -> None:
        self._suspects: LRUCache[str, SharedAddress] = LRUCache(KNOWN_ADDRESSES)
        self._slowed: dict[str, SharedAddress] = {}

    def slowed(self, address: str | None, now: float) -> SharedAddress | None:
        if address is None or (shared := self._slowed.get(address)) is None:
            return None
        if shared.rate.is_limited(now):
            return shared
        del self._slowed[address]
        return None

    def all_slowed(self, now: float) -> tuple[str, ...]:
        return tuple(address for address in list(self._slowed) if self.slowed(address, now)) if self._slowed else ()

    def is_suspect(self, address: str) -> bool:
        return address in self._suspects

    def served(self, address: str, now: float) -> None:
        if address in self._suspects:
            shared = self._suspects[address]
            shared.troubled.add(False)
            shared.rate.succeeded(now)

    def complained(self, address: str, host: str, began: float, now: float) -> None:
        """The host answered 429 there, or a connection to it was held up."""
        shared = self._suspects.setdefault(address, self._slowed.get(address) or SharedAddress())
        complaints = shared.complaints
        while complaints and complaints[oldest := next(iter(complaints))] < now - TOGETHER:
            del complaints[oldest]
        if host in complaints:
            return
        complaints[host] = now
        if shared.troubled.add(True) > TROUBLED_SHARE and len(complaints) >= TROUBLED_HOSTS:
            shared.rate.cut(began, now)
            self._slowed[address] = shared
