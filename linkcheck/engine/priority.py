"""Which request goes first when several wait for one host, or for room in the crawl."""

from enum import IntEnum
from typing import NamedTuple, Self


class Tier(IntEnum):
    WITNESS = -1  # It goes even while our own network is down or full.
    SINGLE_LINK = 0  # Someone is waiting for the answer.
    LEADING_WATCH = 1  # One watch for each host and application, so that a long list starves none.
    OTHER_REQUEST = 2  # Made by a user's own component.
    RUN = 3
    WATCH = 4


class Priority(NamedTuple):
    """The lesser goes first."""

    tier: Tier
    run_size: int = 0  # So a small run never waits for a large one.
    lightness: int = 0  # Minus the host's links in a run, minus a watch's rank, or minus a Request's priority.
    step: int = 0  # Below 0 for work on a link that has begun; above 0 for one that its host told to wait.

    def for_follow_up(self) -> Self:
        """A redirect or a retry goes ahead of links that have not started."""
        return self._replace(step=min(self.step, -1))

    def for_probe(self) -> Self:
        """A probe goes ahead of those too, since links are waiting for it."""
        return self._replace(step=-2)

    def behind_others(self) -> Self:
        return self._replace(step=max(self.step, 0) + 1)
