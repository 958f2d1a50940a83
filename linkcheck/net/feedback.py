"""Finding the pace that something can bear from how it answers, as TCP does."""

from collections import deque

GROWTH = 0.08  # For each success, so a rate that is used in full grows by this share of itself a second.
CUT = 0.8
LIMIT_LASTS = 60.0  # Seconds without a cut, after which there is no limit any more.
MEASURED_OVER = 2.0
CATCH_UP = 0.01  # Timers fire late.


class Share:
    """The share of the latest samples that were bad."""

    __slots__ = ("_weight", "value")

    def __init__(self, samples: int) -> None:
        self.value = 0.0
        self._weight = 1 / samples

    def add(self, is_bad: bool) -> float:
        self.value += (is_bad - self.value) * self._weight
        return self.value


class Rate:
    """Requests a second. There is no limit until the first cut."""

    __slots__ = ("_first", "_least", "_successes", "cut_at", "next_at", "per_second")

    def __init__(self, first: float, least: float) -> None:
        self.per_second = self._first = first
        self.cut_at = -float("inf")
        self.next_at = 0.0
        self._least = least
        self._successes: deque[float] = deque()

    def is_limited(self, now: float) -> bool:
        return now - self.cut_at < LIMIT_LASTS

    def take(self, now: float) -> None:
        self.next_at = max(self.next_at, now - CATCH_UP) + 1 / self.per_second

    def succeeded(self, now: float) -> None:
        if self.is_limited(now):
            self._successes.append(now)
            while self._successes[0] < now - MEASURED_OVER:
                self._successes.popleft()
            if self.next_at > now - MEASURED_OVER:
                self.per_second += GROWTH

    def cut(self, began: float, now: float) -> None:
        """A request that began at `began` was too much."""
        if not self.is_limited(now):
            self.per_second = self._first
        elif began >= self.cut_at and self._successes:
            # Bad news can be seconds old, and the rate has grown since. What was served is the better guide.
            served = len(self._successes) / max(0.1, min(MEASURED_OVER, now - self.cut_at))
            self.per_second = max(self._least, CUT * min(self.per_second, max(served, self.per_second / 2)))
        else:
            return  # It tells of the excess that caused the last cut, or of something that no pace would help.
        self.cut_at = now
        self._successes.clear()
