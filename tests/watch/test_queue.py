"""The order of checks, and the cost of finding them."""

import asyncio
import random
from collections import Counter

import pytest

from linkcheck.engine.admission import Admission
from linkcheck.engine.scheduler import Scheduler
from linkcheck.net.guard import AddressRules
from linkcheck.store import outbox, watch_lists, watches
from linkcheck.store.database import Store
from linkcheck.watch.backlog import BY_POPULARITY, LEAST_POPULAR_EVERY, WatchBacklog
from linkcheck.watch.outcome import rank_of
from tests.support.engine import allowance, on_fake_clock


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "linkcheck.db") as store:
        yield store


def add(store, links, popularity=0, due=100):
    watches.add(store, "app", links, 0, due, "")
    store.execute_values(
        f"UPDATE watches SET rank = {rank_of(popularity)} WHERE url IN (VALUES {{values}})", [(link,) for link in links]
    )


class Watching:
    """The two backlogs of a service, on the admission that runs use too."""

    def __init__(self, store, clock, most_open, per_host):
        self.store, self.under_way, self.started, self._hosts = store, [], [], {}
        self.admission = Admission(Scheduler(allowance(), 1000, clock=clock), float, pytest.fail)
        self.backlogs = [
            WatchBacklog(store, ranks, most_open, per_host, self._hosts, self._start)
            for ranks in ((watches.ASKED_FOR,), BY_POPULARITY)
        ]
        for backlog in self.backlogs:
            self.admission.add(backlog)

    async def look(self):
        for backlog in self.backlogs:
            backlog.look_again()
            self.admission.notice(backlog, backlog.hosts)
        await asyncio.sleep(1)

    def finish(self, ended, due=None):
        self.under_way = [watch for watch in self.under_way if watch not in ended]
        watches.save_checked(self.store, [watch._replace(due=due) for watch in ended])
        for watch in ended:
            self.admission.link_done(self._hosts.pop(watch.id))

    def _start(self, watch):
        self.under_way.append(watch)
        self.started.append(watch.url)


def steps_of(store, query):
    """The instructions that SQLite runs for it, which unlike time do not depend on the machine."""
    steps = []
    store.db.conn.set_progress_handler(lambda: steps.append(1), 1)
    query()
    store.db.conn.set_progress_handler(None, 1)
    return len(steps)


def test_popular_links_go_first_and_one_that_is_asked_for_before_them(store):
    for popularity in (0, 9, 100, 10):
        add(store, [f"http://x.invalid/{popularity}"], popularity)
    add(store, ["http://x.invalid/asked"], due=None)
    watches.queue_due(store, 100, 1000)
    watches.ask_for_check(store, "app", 5)

    async def main(clock):
        return Watching(store, clock, 100, 8).started

    assert [link.rpartition("/")[2] for link in on_fake_clock(main)] == ["asked", "100", "10", "9", "0"]


def test_popular_links_that_are_always_due_do_not_starve_the_rest(store):
    add(store, ["http://x.invalid/popular"], 1000)
    add(store, ["http://x.invalid/plain"])

    async def main(clock):
        watching = Watching(store, clock, 100, 1)
        while len(watching.started) < LEAST_POPULAR_EVERY:
            watches.queue_due(store, 100, 1000)
            await watching.look()
            ended, watching.under_way = watching.under_way, []
            watches.save_checked(store, [watch._replace(due=100) for watch in ended])
            watches.queue_due(store, 100, 1000)
            for watch in ended:
                watching.admission.link_done(watching._hosts.pop(watch.id))
        return watching.started[:LEAST_POPULAR_EVERY]

    assert on_fake_clock(main).count("http://x.invalid/plain") == 1


def test_a_check_that_is_asked_for_during_another_still_happens(store):
    add(store, ["http://x.invalid/"])
    watches.queue_due(store, 100, 1000)

    async def main(clock):
        watching = Watching(store, clock, 100, 8)
        watches.ask_for_check(store, "app", 1)
        await watching.look()
        at_first = len(watching.started)
        watching.finish(watching.under_way)
        await watching.look()
        return at_first, len(watching.started)

    assert on_fake_clock(main) == (1, 2)


@pytest.mark.parametrize("seed", range(5))
def test_every_due_watch_is_checked_once_within_the_room_however_hosts_stall(store, seed):
    rng = random.Random(seed)
    links = [f"http://h{int(rng.paretovariate(0.6))}.invalid/{n}" for n in range(1500)]
    for at, popularity in enumerate((0, 5, 500)):
        add(store, links[at::3], popularity)
    add(store, ["http://h1.invalid/later"], due=101)
    watches.queue_due(store, 100, 5000)

    async def main(clock):
        watching = Watching(store, clock, 40, 4)
        while under_way := watching.under_way:
            assert len(under_way) <= 40 and max(Counter(watch.host_and_app for watch in under_way).values()) <= 4
            watching.finish(rng.sample(under_way, rng.randint(1, len(under_way))))
            await (watching.look() if watching.backlogs[1].has_left_some else asyncio.sleep(1))
        return watching.started

    assert sorted(on_fake_clock(main)) == sorted(links)


def test_looking_for_work_costs_the_same_however_much_is_stored(store):
    async def start(clock):
        assert len(Watching(store, clock, 100, 8).started) == 8

    def look():
        watches.any_due(store, 100)
        on_fake_clock(start)
        watch_lists.newest(store, "app", watch_lists.Filter(), 50)
        watch_lists.count(store, "app", watch_lists.Filter())
        assert outbox.receivers_due(store, outbox.Kind.WEBHOOK) == ["http://a.invalid/"]

    costs = []
    for size in (300, 6000):
        add(store, [f"http://backlog.invalid/{n}" for n in range(size)])
        watches.queue_due(store, 100, size)
        add(store, [f"http://h{n}.invalid/" for n in range(size)], due=101)
        with store.transaction():
            for n in range(size):
                outbox.enqueue(store, "http://a.invalid/", AddressRules(), {}, b"", kind=outbox.Kind.WEBHOOK, watch=n)
        costs.append(steps_of(store, look))
    assert costs[1] < 1.1 * costs[0]


@pytest.mark.parametrize(
    ("ticks", "expected"), [([(50, 160), (120, 200)], [None, 200, 160, 100]), ([], [None] * 3 + [100])]
)
def test_another_schedule_moves_each_watch_that_is_not_due_to_the_tick_for_its_age(store, ticks, expected):
    for number, (created, due) in enumerate([(0, 900), (100, None), (101, 900), (101, 100)]):
        watches.add(store, "app", [f"http://a.invalid/{number}"], created, due, "")
    watches.reschedule(store, "app", 150, ticks)
    assert [watches.get(store, "app", number).due for number in (1, 2, 3, 4)] == expected
