import random
import time
from datetime import datetime

import pytest

from linkcheck.watch import schedule as module
from linkcheck.watch.schedule import DEFAULT_TIERS, Schedule, Tier

DAY = 86_400


def at(text):
    return datetime.fromisoformat(text).timestamp()


def ticks(schedule, start, count, created=None):
    """The checks of a watch, each made at its tick."""
    now = at(start)
    created = now if created is None else created
    return [now := schedule.next_check(created, now) for _ in range(count)]


@pytest.fixture(params=["named in the file", "the server's"])
def in_berlin(request, monkeypatch):
    named = request.param == "named in the file"
    monkeypatch.setenv("TZ", "Asia/Tokyo" if named else "Europe/Berlin")
    time.tzset()
    module._next_tick.cache_clear()
    yield lambda cron: Schedule((Tier(cron),), "Europe/Berlin" if named else None)
    monkeypatch.undo()
    time.tzset()
    module._next_tick.cache_clear()


@pytest.mark.parametrize(
    ("age", "expected"),
    [(0, "12:05"), (DAY - 1, "12:05"), (DAY, "13:00"), (2 * DAY - 1, "13:00"), (2 * DAY, None)],
)
def test_the_first_tier_that_a_link_has_not_outgrown_applies(age, expected):
    schedule, now = Schedule((Tier("*/5 * * * *", DAY), Tier("0 * * * *", 2 * DAY)), "UTC"), at("2026-05-04T12:00Z")
    assert schedule.next_check(now - age, now) == (expected and at(f"2026-05-04T{expected}Z"))


def test_one_check_falls_past_each_boundary():
    schedule = Schedule((Tier("*/5 * * * *", 420), Tier("0 * * * *", 900)), "UTC")
    expected = [at(f"2026-05-04T{clock}Z") for clock in ("12:05", "12:10", "13:00")]
    assert ticks(schedule, "2026-05-04T12:00Z", 4) == [*expected, None]


def test_missed_ticks_are_not_made_up_for():
    hourly = Schedule((Tier("0 * * * *"),), "UTC")
    assert ticks(hourly, "2026-05-09T08:20Z", 1, created=at("2026-05-01T00:00Z")) == [at("2026-05-09T09:00Z")]


def test_a_time_in_the_skipped_hour_runs_once_just_after_it(in_berlin):
    expected = ["2026-03-28T02:30+01:00", "2026-03-29T03:00+02:00", "2026-03-30T02:30+02:00"]
    assert ticks(in_berlin("30 2 * * *"), "2026-03-28T00:00+01:00", 3) == list(map(at, expected))


def test_a_time_in_the_repeated_hour_runs_once(in_berlin):
    expected = ["2026-10-25T02:30+02:00", "2026-10-26T02:30+01:00"]
    assert ticks(in_berlin("30 2 * * *"), "2026-10-25T00:00+02:00", 2) == list(map(at, expected))
    assert ticks(in_berlin("30 2 * * *"), "2026-10-25T02:10+01:00", 1) == [at(expected[1])]


@pytest.mark.parametrize("start", ["2026-03-28T22:00Z", "2026-10-24T22:00Z"])
def test_an_hourly_schedule_keeps_its_step_when_clocks_change(in_berlin, start):
    assert ticks(in_berlin("0 * * * *"), start, 8) == [at(start) + 3600 * hours for hours in range(1, 9)]


def test_the_next_check_is_always_ahead_and_never_far():
    rng = random.Random(6)
    for _ in range(1500):
        zone = rng.choice(["America/Santiago", "Australia/Lord_Howe", "Europe/Dublin", "Asia/Kathmandu"])
        now = at(rng.choice(["2026-04-04", "2026-09-05", "2026-10-03", "2026-10-24"]) + "T00:00Z") + rng.uniform(
            0, 2 * DAY
        )
        tiers = rng.choice([DEFAULT_TIERS, (Tier(f"{rng.randrange(60)} {rng.choice([0, 1, 2, 23])} * * *"),)])
        assert now < Schedule(tiers, zone).next_check(now - rng.uniform(0, 9 * DAY), now) <= now + 25 * 3600
