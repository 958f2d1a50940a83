import random
from itertools import pairwise

import pytest

from linkcheck.store.search import fingerprint, phrases, slices
from linkcheck.store.uptime import HOUR, LONGEST_WINDOW, MAX_SPANS, Uptime


@pytest.mark.parametrize("seed", range(6))
def test_uptime_agrees_with_the_whole_record_and_stays_small(seed):
    rng, uptime, record, now = random.Random(seed), Uptime(), [], 0
    longest_gap = rng.choice([900, 6 * HOUR]) if seed else 100 * HOUR
    while now < 35 * 24 * HOUR:
        state = rng.choice(["ok", "ok", "ok", "broken", None])
        uptime.enter(now, state, "why") if state else uptime.lose_sight(now)
        uptime.add_time(now, 10, "ok")
        record.append((now, state))
        now += rng.randint(1, longest_gap)
    uptime = Uptime.from_json(uptime.to_json())
    for start in (now - 24 * HOUR, now - LONGEST_WINDOW):
        seconds = dict.fromkeys(("ok", "broken", None), 0)
        for (began, state), (ended, _) in pairwise([*record, (now, None)]):
            seconds[state] += max(0, ended - max(began, start))
        known = seconds["ok"] + seconds["broken"]
        within = 1e-9 if len(record) < MAX_SPANS else 0.02
        assert uptime.share_up(start, now) == (pytest.approx(seconds["ok"] / known, abs=within) if known else None)
    assert len(uptime.to_json()) < 20_000


def test_an_outage_lasts_through_checks_that_say_nothing():
    uptime = Uptime()
    uptime.enter(10, "broken", "first")
    uptime.lose_sight(20)
    uptime.enter(30, "broken", "second")
    uptime.enter(40, "ok", "")
    assert (uptime.outages, uptime.share_up(0, 60)) == ([[10, 40, "first"]], 0.5)


@pytest.mark.parametrize("seed", range(5))
def test_the_pages_of_a_list_in_parts_hold_each_row_once(seed):
    rng = random.Random(seed)
    sizes = {part: rng.choice([0, 1, 7, 30]) for part in "abcde"}
    pages = (slices(sizes, offset, 7) for offset in range(0, 200, 7))
    rows = [(part, row) for page in pages for part, skip, take in page for row in range(skip, skip + take)]
    assert rows == [(part, row) for part, size in sizes.items() for row in range(size)]


def test_what_is_typed_is_a_phrase_unless_quotes_divide_it():
    assert phrases(" Summer\u00a0 SALE ") == ["summer sale"]
    assert phrases('“U\u0308nï” 404 ""') == ["ünï", "404"]


def test_spellings_share_a_fingerprint_unless_their_fragments_choose_what_is_watched():
    same = ["http://a.invalid", "HTTP://A.invalid:80/#top"]
    others = ["http://a.invalid/#/cart", *(f"http://a.invalid/spreadsheets/d/S/edit#gid={n}" for n in range(2))]
    assert len({fingerprint("app", link) for link in same}) == 1
    assert len({fingerprint("app", link) for link in same + others} | {fingerprint("other", same[0])}) == 5
