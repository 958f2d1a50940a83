"""The order of checks, and the cost of finding them."""

import random
from collections import Counter

import pytest

from linkcheck.net.addresses import AddressRules
from linkcheck.store import outbox, watches
from linkcheck.store.database import Store
from linkcheck.watch.examine import rank_of
from linkcheck.watch.places import HUMBLE_EVERY, Places


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "linkcheck.db") as store:
        yield store


def add(store, links, popularity=0, due=100):
    watches.add(store, "app", links, 0, due, "")
    store.execute_values(
        f"UPDATE watches SET rank = {rank_of(popularity)} WHERE url IN (VALUES {{values}})", [(link,) for link in links]
    )


def finish(store, places, ids, due=None):
    done = [watch._replace(due=due) for watch in watches.by_ids(store, ids)]
    watches.save_checked(store, done)
    for watch in done:
        places.give_back(watch.id)
    return [watch.url for watch in done]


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
    places = Places(store, 100, 8)
    order = [finish(store, places, places.take(1))[0].rpartition("/")[2] for _ in range(5)]
    assert order == ["asked", "100", "10", "9", "0"]


def test_popular_links_that_are_always_due_do_not_starve_the_rest(store):
    add(store, ["http://x.invalid/popular"], 1000)
    add(store, ["http://x.invalid/plain"])
    places, checked = Places(store, 100, 1), []
    for _ in range(HUMBLE_EVERY):
        watches.queue_due(store, 100, 1000)
        checked += finish(store, places, places.take(10), due=100)
    assert checked.count("http://x.invalid/plain") == 1


def test_a_check_that_is_asked_for_during_another_still_happens(store):
    add(store, ["http://x.invalid/"])
    watches.queue_due(store, 100, 1000)
    under_way = watches.by_ids(store, [1])
    watches.ask_for_check(store, "app", 1)
    watches.save_checked(store, under_way)
    assert Places(store, 100, 8).take(10) == [1]


@pytest.mark.parametrize("seed", range(5))
def test_every_due_watch_is_checked_once_within_the_places_however_hosts_stall(store, seed):
    rng = random.Random(seed)
    links = [f"http://h{int(rng.paretovariate(0.6))}.invalid/{n}" for n in range(1500)]
    for at, popularity in enumerate((0, 5, 500)):
        add(store, links[at::3], popularity)
    add(store, ["http://h1.invalid/later"], due=101)
    watches.queue_due(store, 100, 5000)
    places, under_way, checked = Places(store, 40, 4), {}, []
    while True:
        under_way |= {watch.id: watch.lane for watch in watches.by_ids(store, places.take(rng.randint(1, 30)))}
        assert len(under_way) <= 40 and max(Counter(under_way.values()).values(), default=0) <= 4
        if not under_way:
            break
        ended = rng.sample(sorted(under_way), rng.randint(1, len(under_way)))
        checked += finish(store, places, ended)
        under_way = {number: lane for number, lane in under_way.items() if number not in ended}
    assert sorted(checked) == sorted(links)


def test_looking_for_work_costs_the_same_however_much_is_stored(store):
    def look():
        watches.any_due(store, 100)
        Places(store, 100, 8).take(128)
        watches.newest(store, "app", state=None, containing="", before=2**62, limit=50)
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
