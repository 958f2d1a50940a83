import asyncio
import random
from collections import Counter

import pytest

from linkcheck.net.lookup import Answer, resolver_failed
from linkcheck.net.resolver import ResolverPace
from linkcheck.verdicts.evidence import Trouble
from tests.support.engine import on_fake_clock
from tests.support.simulation import TIMEOUT, Simulation, answer, fail, links_on, simulate


class Limit:
    def __init__(self, per_second):
        self.per_second, self.full_at, self.refusals = per_second, 0, 0

    def admits(self, now):
        if self.full_at > now + 1:
            self.refusals += 1
            return False
        self.full_at = max(self.full_at, now) + 1 / self.per_second
        return True


def test_a_good_line_opens_to_full_speed_at_once():
    reasons, simulation = simulate(lambda *_: answer(after=0.2), links_on("site", 3000))
    assert (reasons, simulation.troubles.seen) == ({"ok": 3000}, set())
    assert simulation.took < 2


def test_a_lossy_line_is_not_taken_for_a_full_one():
    rng = random.Random(1)
    _, simulation = simulate(lambda *_: answer(after=0.2, slow_connect=rng.random() < 0.05), links_on("site", 3000))
    assert simulation.took < 2.5


async def narrow_line(simulation, url):
    """It carries 16 requests a second, and loses packets with more than 12 at once."""
    load = simulation.in_flight - simulation.dead_in_flight
    if url.host.startswith("dead"):
        simulation.dead_in_flight += 1
        try:
            await fail()
        finally:
            simulation.dead_in_flight -= 1
    if load > 100:
        await fail()
    return await answer(after=max(0.2, load / 16), slow_connect=load > 12)


def test_a_narrow_line_is_not_flooded_and_the_dead_behind_it_are_still_broken(monkeypatch):
    monkeypatch.setattr(Simulation, "dead_in_flight", 0, raising=False)
    links = links_on("site", 1800) + links_on("dead", 200)
    random.Random(0).shuffle(links)
    reasons, simulation = simulate(narrow_line, links)
    assert (reasons, simulation.troubles.seen) == ({"ok": 1800, "timeout": 200}, {Trouble.SLOW_LINE})
    assert simulation.took < 1800 / 16 * 2.5 + 3 * TIMEOUT


def test_a_line_that_only_queues_is_not_given_the_whole_list_at_once():
    loads = []

    def web(simulation, _):
        loads.append(simulation.in_flight)
        return answer(after=max(0.2, simulation.in_flight / 16))

    reasons, _ = simulate(web, links_on("site", 300))
    assert reasons == {"ok": 300} and max(loads) < 200


def test_slow_servers_are_still_asked_many_at_once():
    reasons, simulation = simulate(lambda *_: answer(after=3), links_on("site", 3000))
    assert reasons == {"ok": 3000} and simulation.took < 30


@pytest.mark.parametrize("per_second", [10, 30, 100])
def test_an_address_slows_for_all_its_hosts_to_what_it_can_bear(per_second):
    limit = Limit(per_second)

    async def web(simulation, url):
        return await answer(200 if url.host.startswith("other") or limit.admits(simulation.now) else 429)

    links = links_on("shared", 500, 3) + links_on("other", 50)
    reasons, simulation = simulate(web, links, address_of=lambda host: host if "other" in host else "one")
    assert reasons == {"ok": 1550}
    assert limit.refusals < 400 and simulation.took < 1500 / per_second * 1.3 + 15
    assert max(sent.at for sent in simulation.sent if "other" in sent.host) < 3


def test_two_strict_hosts_do_not_slow_the_address_that_they_share_with_many():
    def web(_, url):
        return answer(429 if url.host.startswith("strict") else 200)

    _, simulation = simulate(web, links_on("strict", 2, 5) + links_on("site", 1000), address_of=lambda _: "one")
    assert max(sent.at for sent in simulation.sent if "site" in sent.host) < 2


@pytest.mark.parametrize("retry_after", [None, "30", "3600"])
def test_a_link_that_always_gets_429_runs_out_of_patience_alone(retry_after):
    def web(_, url):
        headers = {"retry-after": retry_after} if retry_after else {}
        return answer(429, headers=headers) if url.target == "/always" else answer()

    async def main(clock):
        simulation = Simulation(clock, web)
        refused, waits = asyncio.ensure_future(simulation.check("https://site.example/always")), []
        await asyncio.sleep(31)  # The first refusal may be meant for the whole host.
        for n in range(8):
            began = simulation.now
            assert await simulation.check(f"https://site.example/{n}") == "ok"
            waits.append(simulation.now - began)
            await asyncio.sleep(5)
        return refused.result(), max(waits), await simulation.check("https://site.example/always"), simulation.now

    first, longest_wait, second, took = on_fake_clock(main)
    assert (first, second) == ("rate_limited",) * 2 and longest_wait < 1 and took < 140


def test_a_link_that_was_told_to_wait_long_is_not_asked_for_again_meanwhile():
    async def main(clock):
        simulation, sent = Simulation(clock, lambda *_: answer(429, headers={"retry-after": "300"})), []
        for pause in (0, 290, 20):
            await asyncio.sleep(pause)
            assert await simulation.check("https://site.example/") == "rate_limited"
            sent.append(len(simulation.sent))
        return sent

    assert on_fake_clock(main) == [1, 1, 2]


def test_a_host_that_refuses_everything_is_left_alone():
    reasons, simulation = simulate(lambda *_: answer(429), links_on("site", 1, 200))
    assert reasons == {"rate_limited": 200} and len(simulation.sent) < 20 and simulation.took < 130


def test_connections_are_closed_once_a_host_has_nothing_left_to_ask():
    async def main(clock):
        simulation, closed = Simulation(clock, lambda *_: answer()), {}
        simulation.scheduler.hang_up = lambda names: closed.update(dict.fromkeys(names, simulation.now))
        await simulation.check_all(links_on("short", 1, 2) + links_on("long", 1, 60))
        await asyncio.sleep(1)
        return closed

    closed = on_fake_clock(main)
    assert closed["short0.example"] < 1 and 3 < closed["long0.example"] < 4


def resolve_all(names, is_lame, per_second):
    async def main(clock):
        pace, limit, began, room = ResolverPace(clock), Limit(per_second), clock(), asyncio.Semaphore(64)

        async def once(name):
            works = limit.admits(clock()) and not is_lame(name)
            await asyncio.sleep(0.03)
            return Answer(("192.0.2.1",)) if works else resolver_failed("name", "refused", overload=True)

        async def resolve(name):
            for _ in range(3):
                async with room:
                    if (await pace.ask(lambda: once(name))).addresses:
                        return True
                await asyncio.sleep(1)
            return False

        return Counter(await asyncio.gather(*map(resolve, range(names)))), clock() - began, pace.is_slowed

    return on_fake_clock(main)


def test_a_weak_resolver_is_asked_as_fast_as_it_can_answer():
    resolved, took, was_slowed = resolve_all(2000, lambda _: False, 60)
    assert resolved == {True: 2000} and was_slowed and took < 2000 / 60 * 1.5


def test_names_whose_own_servers_fail_do_not_slow_the_resolver():
    resolved, _, was_slowed = resolve_all(2000, lambda name: name % 3 == 0, 1_000_000)
    assert resolved == {True: 1333, False: 667} and not was_slowed
