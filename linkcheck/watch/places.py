"""Chooses which queued watches are checked next, so that no lane's backlog or slowness holds up the others."""

from collections import defaultdict

from linkcheck.store import watches
from linkcheck.store.database import Store

ROWS_PER_READ = 64
RANKS = range(watches.ASKED_FOR - 1, 0, -1)
HUMBLE_EVERY = 8  # One choice in so many starts from the least popular, which would otherwise wait for ever.


class Places:
    """A watch holds its place from the start of its check until the outcome is stored."""

    def __init__(self, store: Store, total: int, per_lane: int) -> None:
        self._store = store
        self._total, self._per_lane = total, per_lane
        self._lane_of: dict[int, str] = {}
        self._taken: defaultdict[str, int] = defaultdict(int)
        self._cursors = dict.fromkeys((watches.ASKED_FOR, *RANKS), "")
        self._choices = 0

    def __len__(self) -> int:
        return len(self._lane_of)

    def take(self, most: int) -> list[int]:
        ranks = reversed(RANKS) if self._choices % HUMBLE_EVERY == HUMBLE_EVERY - 1 else RANKS
        chosen: list[int] = []
        for rank in (watches.ASKED_FOR, *ranks):
            room = self._total * (2 if rank == watches.ASKED_FOR else 1) - len(self)
            chosen += self._take_of_rank(rank, min(most - len(chosen), room))
        self._choices += bool(chosen)
        return chosen

    def give_back(self, watch_id: int) -> None:
        lane = self._lane_of.pop(watch_id)
        self._taken[lane] -= 1
        if not self._taken[lane]:
            del self._taken[lane]

    def _take_of_rank(self, rank: int, most: int) -> list[int]:
        """Goes round the lanes, on from where it last stopped. Of a long lane only the first rows are read."""
        chosen: list[int] = []
        from_start = not self._cursors[rank]
        while len(chosen) < most:
            rows = watches.queued(self._store, rank, self._cursors[rank], ROWS_PER_READ + 2 * self._per_lane)
            for watch_id, lane in rows:
                if len(chosen) == most:
                    return chosen
                self._cursors[rank] = lane
                if watch_id not in self._lane_of and self._has_room(lane, rank):
                    self._lane_of[watch_id] = lane
                    self._taken[lane] += 1
                    chosen.append(watch_id)
            if not rows:
                self._cursors[rank] = ""
                if from_start:
                    break
                from_start = True
        return chosen

    def _has_room(self, lane: str, rank: int) -> bool:
        taken = self._taken.get(lane, 0)
        if rank == watches.ASKED_FOR:
            return taken < 2 * self._per_lane
        # Half of the places are kept for lanes that have none, so it takes hundreds of slow hosts to fill them all.
        return not taken or (taken < self._per_lane and len(self) < self._total // 2)
