import threading
from email.utils import formatdate

import pytest

from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.status import retry_after
from tests.support.web import HANG, in_turn, page, reply


def test_a_passing_fault_is_tried_again_a_second_later(web, check):
    site = web.site({"/a": in_turn([], reply(502), page())})
    assert check(site.url("/a"))[0].verdict == "ok"
    first, _, last = (seen.at for seen in site.requests if seen.target == "/a")
    assert last - first >= 2


def test_only_faults_that_may_pass_are_retried(web, check):
    attempts = {500: 3, 408: 3, 404: 1, 410: 1, 400: 1, 403: 1, 501: 1}
    sites = {status: web.site({"/a": reply(status)}) for status in attempts}
    results = check(*(site.url("/a") for site in sites.values()), no_second_look=True)
    assert [result.status for result in results] == list(attempts)
    assert {status: site.targets.count("/a") for status, site in sites.items()} == attempts


def test_retry_after_pauses_the_whole_host_and_costs_no_retry(web, check):
    site = web.site(in_turn(reply(429, headers={"Retry-After": "2"}), page()))
    results = check(*(site.url(f"/{n}") for n in range(3)), retries=0, set="CONCURRENT_REQUESTS_PER_DOMAIN=1")
    assert [result.verdict for result in results] == ["ok"] * 3
    assert site.requests[1].at - site.requests[0].at >= 2


def test_without_retry_after_the_pause_doubles(web, check):
    site = web.site(in_turn(reply(429), reply(429), page()))
    assert check(site.url(), retries=0)[0].verdict == "ok"
    first, second, third = (seen.at for seen in site.requests)
    assert (second - first >= 1, third - second >= 2) == (True, True)


@pytest.mark.parametrize("status", [429, 503])
def test_a_host_that_asks_for_a_long_wait_is_left_alone(web, check, status):
    site = web.site(lambda _: reply(status, headers={"Retry-After": "3600"}))
    results = check(*(site.url(f"/{n}") for n in range(100)))
    assert {(result.verdict, result.reason) for result in results} == {("unsure", "rate_limited")}
    assert len(site.requests) <= 8


def test_one_link_that_always_gets_429_does_not_spoil_the_others(web, check):
    site = web.site({"/0": reply(429, headers={"Retry-After": "1"}), "*": page()})
    results = check(*(site.url(f"/{n}") for n in range(4)), set="LINKCHECK_RATE_LIMIT_PATIENCE=2")
    assert [result.reason for result in results] == ["rate_limited", "ok", "ok", "ok"]


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after": formatdate(1030, usegmt=True)}, 30),
        ({"retry-after": formatdate(530, usegmt=True), "date": formatdate(500, usegmt=True)}, 30),
        ({"retry-after": formatdate(10, usegmt=True)}, 0),
        ({"retry-after": "-5"}, None),
        ({"retry-after": "soon"}, None),
    ],
)
def test_retry_after_is_seconds_or_a_date(headers, seconds):
    assert retry_after(Reply(429, headers), now=1000) == seconds


def test_the_links_of_a_host_that_is_down_are_answered_without_fetching(web, check):
    port = web.refusing_port()
    results = check(*(f"http://down.localhost:{port}/{n}" for n in range(2000)), set="LINKCHECK_HOST_DOWN_AFTER=1")
    assert {(result.verdict, result.reason) for result in results} == {("broken", "refused")}
    assert sum("was not fetched" in result.message for result in results) > 1900


def test_a_port_that_is_down_says_nothing_of_the_hosts_other_ports(web, check):
    site = web.site(lambda _: page())
    port = web.refusing_port()
    dead = [f"http://{site.host}:{port}/{n}" for n in range(31)]
    results = check(*dead, *(site.url(f"/{n}") for n in range(5)), set="LINKCHECK_HOST_DOWN_AFTER=0.5")
    assert [result.reason for result in results] == ["refused"] * 31 + ["ok"] * 5


def test_a_link_that_hangs_on_a_healthy_host_is_broken(web, check):
    site = web.site({"/hangs": HANG, "*": page()})
    results = check(site.url("/fine"), site.url("/hangs"), timeout=4, retries=0)
    assert [result.reason for result in results] == ["ok", "timeout"]


def stops_after(web, answers, then=lambda site: None):
    def route(_):
        if len(site.requests) == answers + 1:
            threading.Thread(target=lambda: (site.stop(), then(site))).start()
            return HANG
        return page()

    site = web.site(route)
    return site


def test_a_host_that_answers_and_then_stays_silent_may_be_blocking_us(web, check):
    site = stops_after(web, 3)
    quick = ["LINKCHECK_HOST_STOPPED_AFTER=1", "CONCURRENT_REQUESTS_PER_DOMAIN=1"]
    results = check(*(site.url(f"/{n:02}") for n in range(50)), set=quick)
    assert [result.reason for result in results] == ["ok"] * 3 + ["host_stopped"] * 47
    assert results[-1].verdict == "unsure"


def test_a_host_that_restarts_costs_its_links_nothing(web, check):
    site = stops_after(web, 3, then=lambda site: threading.Timer(2, site.start).start())
    results = check(*(site.url(f"/{n}") for n in range(10)), retries=0, set="CONCURRENT_REQUESTS_PER_DOMAIN=1")
    assert {result.verdict for result in results} == {"ok"}
