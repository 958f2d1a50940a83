"""The scheduler by itself, on a fake clock."""

import asyncio
import random
from collections import Counter, defaultdict
from itertools import pairwise

import pytest

from linkcheck.engine.backpressure import Backpressure
from linkcheck.engine.priority import Priority, Tier
from linkcheck.engine.robots import Robots
from linkcheck.engine.scheduler import IDLE_SECONDS, Interrupted, Scheduler, Ticket
from linkcheck.verdicts.evidence import Reply
from tests.support.engine import allowance, new_check, on_fake_clock


async def request(scheduler, check, seconds=0.0):
    """Returns when it was sent."""
    ticket = Ticket(check.url.host, check.priority, check)
    await scheduler.take_turn(ticket)
    sent_at = scheduler.clock()
    await asyncio.sleep(seconds)
    scheduler.finish(ticket, sent_at)
    return sent_at


@pytest.mark.parametrize("seed", range(5))
def test_no_limit_is_passed_and_no_turn_is_lost_whatever_is_cancelled(seed):
    rng, sent, open_now = random.Random(seed), defaultdict(list), Counter()

    async def one(scheduler, check):
        ticket, host = Ticket(check.url.host, check.priority, check), check.url.host
        await scheduler.take_turn(ticket)
        sent[host].append(at := scheduler.clock())
        open_now[host] += 1
        assert open_now[host] <= 8 and open_now.total() <= 12
        try:
            await asyncio.sleep(rng.choice([0, 0.01, 2]))
        finally:
            open_now[host] -= 1
            scheduler.finish(ticket, at)

    async def main(clock):
        scheduler = Scheduler(allowance(), 12, clock=clock)
        checks = [new_check(f"http://h{int(rng.paretovariate(1))}.invalid/") for _ in range(400)]
        tasks = [asyncio.create_task(one(scheduler, check)) for check in checks]
        for task in rng.sample(tasks, 50):
            await asyncio.sleep(rng.random() / 10)
            task.cancel()
        outcomes = await asyncio.gather(*tasks, return_exceptions=True)
        await asyncio.sleep(5)
        return outcomes, scheduler

    outcomes, scheduler = on_fake_clock(main)
    assert {type(outcome) for outcome in outcomes} == {type(None), asyncio.CancelledError}
    assert (scheduler.turns, scheduler.waiting) == (0, 0)
    assert min(b - a for times in sent.values() for a, b in zip(times, times[20:], strict=False)) >= 1 - 1e-6


def test_the_order_of_requests_that_wait_for_one_host():
    small, large = Priority(Tier.RUN, 10), Priority(Tier.RUN, 1000)
    expected = [Priority(Tier.SINGLE_LINK), Priority(Tier.LEADING_WATCH), small, large.for_probe()]
    expected += [large.for_follow_up(), large, large.behind_others(), Priority(Tier.WATCH, lightness=-4)]

    async def main(clock):
        scheduler = Scheduler(allowance(), 100, clock=clock)
        return await asyncio.gather(*(request(scheduler, new_check("http://a.invalid/", p)) for p in expected[::-1]))

    assert all(earlier > later for earlier, later in pairwise(on_fake_clock(main)))


def test_backpressure_holds_new_links_back_but_not_those_under_way():
    async def main(clock):
        scheduler, started = Scheduler(allowance(), 100, clock=clock), []
        with Backpressure(scheduler, 1):
            scheduler.add_link(new_check("http://a.invalid/"), lambda: started.append(clock()))
            await request(scheduler, new_check("http://b.invalid/", Priority(Tier.RUN).for_follow_up()), 30)
            eased_at = clock()
        await asyncio.sleep(1)
        return started, eased_at

    started, eased_at = on_fake_clock(main)
    assert started == [eased_at]


def test_closing_interrupts_those_that_wait():
    async def main(clock):
        scheduler = Scheduler(allowance(), 1, clock=clock)
        asyncio.get_running_loop().call_later(1, scheduler.close)
        requests = (request(scheduler, new_check("http://a.invalid/"), 5) for _ in range(2))
        return await asyncio.gather(*requests, return_exceptions=True)

    assert [type(outcome) for outcome in on_fake_clock(main)] == [float, Interrupted]


def test_a_crawl_delay_still_holds_after_its_host_was_forgotten():
    async def robots_txt(_):
        return Reply(200, {}, b"User-agent: *\nCrawl-delay: 7")

    async def main(clock):
        scheduler = Scheduler(allowance(), 100, clock=clock)
        robots, sent = Robots(scheduler, robots_txt), asyncio.Queue()

        async def obey_and_send(check):
            assert await robots.objection(check) is None
            sent.put_nowait(await request(scheduler, check))

        for _ in range(2):
            for check in [new_check("http://a.invalid/") for _ in range(3)]:
                scheduler.add_link(check, lambda check=check: asyncio.create_task(obey_and_send(check)))
            times = [await sent.get() for _ in range(3)]
            assert [round(b - a) for a, b in pairwise(times)] == [7, 7]
            await asyncio.sleep(2 * IDLE_SECONDS)
            scheduler.host(f"other{clock()}.invalid")
            assert "a.invalid" not in scheduler.hosts

    on_fake_clock(main)
