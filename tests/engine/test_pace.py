"""A host's allowance. Of real time only lower bounds are asserted, which a busy machine cannot break."""

import random
import threading
from itertools import pairwise

import pytest

from linkcheck.engine.pace import NEVER, Pace
from linkcheck.verdicts.evidence import Reply
from tests.support.doors import wait_until
from tests.support.engine import allowance
from tests.support.web import page, redirect


@pytest.mark.parametrize("seed", range(10))
def test_no_second_holds_more_than_twenty_requests_however_late_they_leave(seed):
    rng, pace, now, running, sent = random.Random(seed), Pace(allowance()), 100.0, [], []
    while len(sent) < 300:
        now += rng.choice([0.001, 0.001, 0.01, 0.08])
        for request in [request for request in running if request[1] <= now]:
            running.remove(request)
            pace.end(request[0])
        if pace.ready_at(now) <= now:
            pace.start(now)
            sent.append(now + rng.choice([0, 0, 0, rng.random() / 2]))
            running.append((sent[-1], sent[-1] + rng.random() / 10))
            assert len(running) <= 8
    sent.sort()
    assert min(later - earlier for earlier, later in zip(sent, sent[20:], strict=False)) >= 1 - 1e-9


def test_autothrottle_slows_to_the_servers_latency_and_recovers_on_any_ordinary_answer():
    pace = Pace(allowance())
    pace.adapt(Reply(200, {}, latency=4.0))
    assert pace.delay == 0.5
    pace.adapt(Reply(503, {}, latency=0.0))
    assert pace.delay == 0.5
    for _ in range(5):
        pace.adapt(Reply(404, {}, latency=0.0))
    assert pace.delay == 0.05


def test_autothrottle_can_be_turned_off():
    pace = Pace(allowance(AUTOTHROTTLE_ENABLED=False))
    pace.adapt(Reply(200, {}, latency=4.0))
    assert pace.delay == 0.05


def test_a_full_host_waits_for_a_request_to_end():
    pace = Pace(allowance(CONCURRENT_REQUESTS_PER_DOMAIN=1))
    pace.start(10.0)
    assert pace.ready_at(99.0) == NEVER


def test_redirect_hops_count_towards_the_allowance_of_their_target(web, check):
    target = web.site(lambda _: page())
    senders = [web.site({"/": redirect(target.url(f"/{n}"))}) for n in range(45)]
    assert {result.verdict for result in check(*(site.url() for site in senders))} == {"ok"}
    assert target.requests[-1].at - min(site.requests[0].at for site in senders) >= 2


def test_a_stalled_host_gets_eight_requests_and_holds_up_no_other(web, check):
    go_on = threading.Event()
    stalled, others = web.site(lambda _: [go_on, page()]), [web.site() for _ in range(30)]

    def release():
        try:
            wait_until(lambda: all(site.requests for site in others) and len(stalled.requests) >= 8)
        finally:
            go_on.set()

    threading.Thread(target=release).start()
    links = [stalled.url(f"/{n}") for n in range(20)] + [site.url() for site in others]
    results = check(*links, timeout=120, set=["CONCURRENT_REQUESTS=12", "AUTOTHROTTLE_ENABLED=0"])
    assert {result.verdict for result in results} == {"ok"}
    assert stalled.most_at_once == 8
    assert max(site.requests[0].at for site in others) < stalled.requests[8].at


def test_download_slots_set_one_hosts_pace(web, check):
    site = web.site(lambda _: [0.05, page()])
    slots = f'DOWNLOAD_SLOTS={{"{site.host}": {{"concurrency": 1, "delay": 0.5}}}}'
    check(*(site.url(f"/{n}") for n in range(5)), set=slots)
    assert site.most_at_once == 1
    assert sum(b.at - a.at for a, b in pairwise(site.requests)) >= 1.2


def test_the_host_with_most_links_starts_first(web, check):
    small, large = web.site(), web.site(lambda _: page())
    check(small.url(), *(large.url(f"/{n}") for n in range(3)), set="CONCURRENT_REQUESTS=1")
    assert large.requests[0].at < small.requests[0].at
