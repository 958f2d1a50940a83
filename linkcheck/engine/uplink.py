"""How many requests our own line can carry at once.

The sign of a full line, or of a NAT with no room, is that connections to many hosts are slow to be made.
"""

from collections import OrderedDict
from collections.abc import Hashable
from typing import NamedTuple

from linkcheck.net.feedback import Share

FIRST_WINDOW, LEAST_WINDOW = 64, 4
# A request that is older is most likely waiting for its server, and takes nothing from the line. On a line so narrow
# that answers take longer, it counts for longer.
COUNTS_FOR = 2.0
CONGESTED_SHARE = 0.25  # A line that loses 2% of its packets, however few it carries, stays below this.
CONGESTED_HOSTS = 5
# A line fills before it drops anything, and then most answers are late. So are those of slow servers, which is why
# this only holds the window's growth back.
LATE_AFTER, LATE_SHARE = 1.5, 0.4
GROWTH, GROWTH_WHEN_LATE, GROWTH_AFTER_CUT = 2.0, 0.5, 0.1  # For each answer.
FULL_FOR = 60.0  # Seconds after a cut.
CALM_AFTER = 10.0  # Seconds without a cut, after which the window opens as quickly as at the start.


class Samples(NamedTuple):
    """Connections so far."""

    made: int = 0
    slow: int = 0


class Uplink:
    def __init__(self) -> None:
        self.window = float(FIRST_WINDOW)
        self.cut_at = -float("inf")
        self.samples = Samples()
        self._young: OrderedDict[Hashable, float] = OrderedDict()  # Requests that count, and when they began.
        self._slow = Share(16)
        self._late = Share(8)
        self._usual_seconds = 0.0  # That a request on a new connection takes.
        self._answered_at = -float("inf")
        self._slow_hosts: set[str] = set()

    def room_at(self, now: float) -> float:
        """When a request may start, unless one ends before."""
        while len(self._young) >= self.window:
            is_quiet = now - self._answered_at > CALM_AFTER
            is_calm = not self._has_been_cut or (now - self.cut_at > CALM_AFTER and not is_quiet)
            is_calm &= is_quiet or not self._is_sluggish
            oldest, began = next(iter(self._young.items()))
            if (ends := began + (COUNTS_FOR if is_calm else max(COUNTS_FOR, 2 * self._usual_seconds))) > now:
                return ends
            del self._young[oldest]
            if is_calm and self._slow.value < CONGESTED_SHARE:
                self.window += 1  # Silent hosts must not hold up the others on a line that shows no strain.
        return now

    def start(self, request: Hashable, now: float) -> None:
        self._young[request] = now

    def end(self, request: Hashable) -> None:
        self._young.pop(request, None)

    def answered(self, began: float, now: float) -> None:
        """Call it before `end`."""
        self._answered_at = now
        self._late.add(now - began > LATE_AFTER)
        if self._slow.value < CONGESTED_SHARE / 2 and 2 * len(self._young) >= self.window:
            is_recovering = now - self.cut_at <= CALM_AFTER
            self.window += GROWTH_AFTER_CUT if is_recovering else GROWTH_WHEN_LATE if self._is_sluggish else GROWTH

    def connected(self, host: str, is_slow: bool, began: float, now: float) -> bool:
        """Returns whether the window was cut."""
        self.samples = Samples(self.samples.made + 1, self.samples.slow + is_slow)
        share = self._slow.add(is_slow)
        self._usual_seconds += (now - began - self._usual_seconds) / 8
        if share < CONGESTED_SHARE / 4 and not is_slow:
            self._slow_hosts.clear()
        if not is_slow or began < self.cut_at:
            return False
        self._slow_hosts.add(host)
        if share < CONGESTED_SHARE or len(self._slow_hosts) < CONGESTED_HOSTS:
            return False
        self._slow_hosts.clear()
        # Requests that took long show that the window has outgrown the line by more than a few cuts would mend.
        window = min(self.window, FIRST_WINDOW) if self._usual_seconds > 2 * COUNTS_FOR else self.window
        self.window, self.cut_at = max(LEAST_WINDOW, window * max(0.3, 0.9 - share)), now
        return True

    def is_full(self, now: float) -> bool:
        return now - self.cut_at < FULL_FOR or self._is_sluggish

    def start_again(self) -> None:
        """After an outage, which we may have caused ourselves."""
        self.window = max(LEAST_WINDOW, min(self.window / 2, FIRST_WINDOW))

    @property
    def _is_sluggish(self) -> bool:
        return self._late.value > LATE_SHARE

    @property
    def _has_been_cut(self) -> bool:
        return self.cut_at > -float("inf")

    def slow_share_since(self, then: Samples) -> float:
        """0 unless there have been enough slow connections to mean something."""
        made, slow = self.samples.made - then.made, self.samples.slow - then.slow
        return slow / made if slow >= CONGESTED_HOSTS else 0.0
