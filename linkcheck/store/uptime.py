"""When a watch was up and down, its outages and its response times, in a bounded space."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Self

import orjson

HOUR = 3600
LONGEST_WINDOW = 30 * 24 * HOUR
MAX_SPANS = 100
MAX_OUTAGES = 50
MAX_TIMES = 50

_IS_UP = {"ok": True, "broken": False}  # Any other state says neither.


@dataclass(slots=True)
class Uptime:
    """Times are whole Unix seconds, and each list has the oldest first."""

    spans: list[list[Any]] = field(default_factory=list)  # [start, is it up]; None where that is not known.
    hours: list[list[int]] = field(default_factory=list)  # [start, seconds up, seconds down] of spans past the limit.
    outages: list[list[Any]] = field(default_factory=list)  # [start, end or None, what it began with].
    times: list[list[Any]] = field(default_factory=list)  # [moment, milliseconds or None, verdict].

    @classmethod
    def from_json(cls, stored: str) -> Self:
        return cls(**orjson.loads(stored))

    def to_json(self) -> str:
        return orjson.dumps(self).decode()

    def enter(self, moment: float, state: str, message: str) -> None:
        """A conclusive check found this state."""
        is_out = bool(self.outages) and self.outages[-1][1] is None
        if state == "broken" and not is_out:
            self.outages = [*self.outages[1 - MAX_OUTAGES :], [int(moment), None, message[:200]]]
        elif is_out and state != "broken":
            self.outages[-1][1] = int(moment)
        self._begin_span(int(moment), _IS_UP.get(state))

    def lose_sight(self, moment: float) -> None:
        """From then on the time counts as neither up nor down."""
        self._begin_span(int(moment), None)

    def add_time(self, moment: float, milliseconds: int | None, verdict: str) -> None:
        self.times = [*self.times[1 - MAX_TIMES :], [int(moment), milliseconds, verdict]]

    def share_up(self, start: float, end: float) -> float | None:
        """Of the time between the two for which the state is known; None if there is no such time."""
        seconds = {True: 0.0, False: 0.0, None: 0.0}
        for (began, is_up), (ended, _) in pairwise([*self.spans, [end, None]]):
            seconds[is_up] += max(0, min(ended, end) - max(began, start))
        for hour, up, down in self.hours:
            inside = min(1, max(0, (hour + HOUR - start) / HOUR))
            seconds[True] += up * inside
            seconds[False] += down * inside
        known = seconds[True] + seconds[False]
        return seconds[True] / known if known else None

    def _begin_span(self, moment: int, is_up: bool | None) -> None:
        spans = self.spans
        if is_up != (spans[-1][1] if spans else None):
            spans.append([max(moment, spans[-1][0]) if spans else moment, is_up])
        oldest = moment - LONGEST_WINDOW
        while len(spans) > 1 and (len(spans) > MAX_SPANS or spans[1][0] <= oldest):
            (began, was_up), ended = spans.pop(0), spans[0][0]
            if was_up is not None:
                self._sum_by_hour(max(began, oldest), ended, was_up)
        while self.hours and self.hours[0][0] + HOUR <= oldest:
            del self.hours[0]

    def _sum_by_hour(self, began: int, ended: int, is_up: bool) -> None:
        for hour in range(began - began % HOUR, ended if began < ended else 0, HOUR):
            if not self.hours or self.hours[-1][0] != hour:
                self.hours.append([hour, 0, 0])
            self.hours[-1][1 if is_up else 2] += min(ended, hour + HOUR) - max(began, hour)
