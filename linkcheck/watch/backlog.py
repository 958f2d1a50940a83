"""Queued watches, as backlogs that the crawl draws on just as it does on runs."""

from collections.abc import Callable

from linkcheck.engine.admission import Backlog, OpenHost
from linkcheck.store import watches
from linkcheck.store.database import Store
from linkcheck.store.watches import Watch

BY_POPULARITY = tuple(range(watches.ASKED_FOR - 1, 0, -1))
LEAST_POPULAR_EVERY = 8  # One choice in so many starts from the least popular, which would otherwise wait for ever.


class WatchBacklog(Backlog):
    """The watches that are queued at some ranks. Each application's watches on a host count as a host of their own."""

    def __init__(
        self,
        store: Store,
        ranks: tuple[int, ...],
        most_open: int,
        per_host: int,
        under_way: dict[int, OpenHost],
        start: Callable[[Watch], None],
    ) -> None:
        """`under_way` is shared by all backlogs. A watch stays in it until its outcome is stored."""
        super().__init__(most_open, per_host, per_host - 1)
        self.has_left_some = False  # For lack of room.
        self._store, self._ranks, self._under_way, self._start = store, ranks, under_way, start
        self._cursors = dict.fromkeys(ranks, "")  # Of the ranks whose hosts are being gone through.
        self._go_round_again: set[int] = set()
        self._hosts_chosen = self._draws = 0

    def look_again(self) -> None:
        """More watches have been queued."""
        self.has_left_some = False
        self._go_round_again = set(self._cursors)
        self._cursors = dict.fromkeys(self._ranks, "") | self._cursors

    def next_host(self) -> OpenHost | None:
        self._hosts_chosen += 1
        for rank in self._in_order(self._hosts_chosen):
            while rank in self._cursors:
                if name := watches.next_queue(self._store, rank, self._cursors[rank]):
                    self._cursors[rank] = name
                    if name not in self.hosts:
                        return OpenHost(self, name)
                elif rank in self._go_round_again:
                    self._go_round_again.remove(rank)
                    self._cursors[rank] = ""
                else:
                    del self._cursors[rank]
        return None

    def start_links(self, host: OpenHost, most: int) -> int:
        # Half of the room is kept for hosts that have none, so it takes hundreds of slow hosts to fill it all.
        room = min(most, max(self.most_open // 2 - self.open_links, host.name not in self.hosts))
        chosen: list[Watch] = []
        for rank in self._in_order(self._draws + 1):
            if len(chosen) < room:
                queued = watches.queued(self._store, rank, host.name, 2 * self.per_host + room)
                chosen += [watch for watch in queued if watch.id not in self._under_way][: room - len(chosen)]
        self._draws += bool(chosen)
        self.has_left_some |= len(chosen) == room < most
        for watch in chosen:
            self._under_way[watch.id] = host
            self._start(watch)
        return len(chosen)

    def _in_order(self, choice: int) -> tuple[int, ...]:
        return self._ranks if choice % LEAST_POPULAR_EVERY else self._ranks[::-1]
