import asyncio
import random
from itertools import pairwise

import pytest

from linkcheck.reasons import Reason
from linkcheck.verdicts.evidence import Trouble
from tests.support.engine import on_fake_clock
from tests.support.simulation import Simulation, answer, fail, links_on, simulate


async def some_dead(simulation, url):
    if url.host.startswith("silent"):
        await fail()
    if url.host.startswith("unreachable"):
        await fail(Reason.UNREACHABLE, after=0.01)
    if url.host.startswith("refusing"):
        await fail(Reason.REFUSED, after=0.01)
    if url.host.startswith("hanging"):
        await fail(connected=True, reached=True, slow_connect=False)
    return await answer(local=url.host.startswith("local"), after=15 if url.target == "/slow" else 0.1)


@pytest.mark.parametrize("retries", [0, 2])
@pytest.mark.parametrize("hosts, each", [(1, 1), (3, 10), (300, 1)])
@pytest.mark.parametrize("kind", ["silent", "unreachable"])
def test_silence_is_broken_only_with_a_witness(kind, hosts, each, retries):
    dead, reason = links_on(kind, hosts, each), "timeout" if kind == "silent" else "unreachable"
    alone, simulation = simulate(some_dead, dead, retries=retries)
    assert (alone, simulation.troubles.seen) == ({"our_network": len(dead)}, {Trouble.NO_WITNESS})
    assert simulate(some_dead, [*dead, "https://live.example/a"], retries=retries)[0] == {reason: len(dead), "ok": 1}
    assert simulate(some_dead, dead, retries=retries, witness=("https://live.example/a",))[0] == {reason: len(dead)}


def test_a_named_witness_that_is_silent_proves_nothing():
    assert simulate(some_dead, links_on("silent", 2), witness=("https://silent.example/",))[0] == {"our_network": 2}


def test_a_private_address_is_no_witness_for_a_public_one():
    assert simulate(some_dead, ["https://local.example/", "https://silent.example/"])[0] == {"ok": 1, "our_network": 1}


def test_a_refusal_or_an_accepted_connection_proves_the_path():
    assert simulate(some_dead, links_on("refusing", 1))[0] == {"refused": 1}
    assert simulate(some_dead, links_on("hanging", 1))[0] == {"timeout": 1}
    assert simulate(some_dead, links_on("refusing", 1) + links_on("silent", 1))[0] == {"refused": 1, "timeout": 1}


def test_a_quick_failure_waits_for_a_witness_that_is_slow_to_come():
    assert simulate(some_dead, [*links_on("unreachable", 1), "https://live.example/slow"])[0] == {
        "unreachable": 1,
        "ok": 1,
    }


def test_a_witness_is_asked_rarely_and_only_for_its_root():
    _, simulation = simulate(some_dead, ["https://live.example/click", *links_on("silent", 200, 3)])
    first, *knocks = (sent for sent in simulation.sent if sent.host == "live.example")
    assert first.target == "/click" and {knock.target for knock in knocks} == {"/"}
    assert all(later.at - earlier.at >= 0.99 for earlier, later in pairwise(knocks))
    assert len(knocks) < simulation.took / 2


def with_gap(start, end):
    async def web(simulation, url):
        began = simulation.now
        reply = await some_dead(simulation, url)
        return await fail() if began < end and simulation.now > start else reply

    return web


@pytest.mark.parametrize("seed", range(25))
def test_no_gap_in_the_network_breaks_a_good_link(seed):
    rng = random.Random(seed)
    links, start = links_on("live", rng.choice([2, 4, 30, 150]), rng.choice([1, 4, 12])), rng.uniform(0, 0.5)
    reasons, _ = simulate(with_gap(start, start + rng.uniform(3, 45)), links, retries=rng.choice([0, 2]))
    assert {reason.verdict for reason in reasons} <= {"ok", "unsure"}


def test_after_a_gap_the_dead_are_broken_and_the_rest_ok():
    reasons, simulation = simulate(with_gap(0.25, 40), links_on("live", 200, 4) + links_on("silent", 20))
    assert (reasons, simulation.problems) == ({"ok": 800, "timeout": 20}, [])


def test_attempts_that_span_a_gap_in_our_own_clock_do_not_count():
    async def web(simulation, url):
        if url.host == "sleeper.example" and simulation.now < 1:
            await asyncio.sleep(0.5)
            asyncio.get_running_loop().now += 6
            await fail(Reason.CONNECTION_DROPPED, after=0)
        return await answer()

    assert simulate(web, ["https://sleeper.example/"], retries=0)[0] == {"ok": 1}


def test_a_service_waits_an_outage_out_and_then_says_that_the_fault_may_be_ours():
    async def main(clock):
        service = Simulation(clock, with_gap(5, 10_000), patience=None)
        assert await service.check("https://live.example/") == "ok"
        await asyncio.sleep(10)
        return await service.check("https://other.example/"), service.now

    reason, took = on_fake_clock(main)
    assert reason == "our_network" and 600 < took < 800
