import time

import trustme

from tests.support.doors import wait_until
from tests.support.sealed import ip, run_sealed, serve_dns
from tests.support.watching import EVERY_SECOND, Watching
from tests.support.web import Web, page, reply

HOSTS = 2  # The fewest that can show it.


def the_way_out_goes(folder):
    web, addresses = Web(trustme.CA()), [f"192.0.2.{n + 1}" for n in range(HOSTS)]
    ip("route", "add", "unreachable", "192.0.2.0/24")
    ip("route", "add", "local", "192.0.2.0/24", "dev", "lo", "table", "local")
    sites = [web.site({"*": [page()]}, host=address, address=address) for address in addresses]
    with Watching(folder, web) as watching:
        conditions = ("check404", {"condition": "broken", "failures": 1}, "recovered", "changed")
        watching.describe("app", *conditions, schedule=EVERY_SECOND)
        watches = watching.start().add("app", *(site.url() for site in sites))
        wait_until(lambda: len(watching.listed("app", state="ok")) == HOSTS)

        ip("route", "del", "local", "192.0.2.0/24", "dev", "lo", "table", "local")
        wait_until(lambda: "network is down" in watching.service.log or watching.alerts("app"))
        wait_until(lambda: "linkcheck_offline 1" in watching.client("app").get("/metrics").text)
        during = [watch.shown["state"] for watch in watches]
        ip("route", "add", "local", "192.0.2.0/24", "dev", "lo", "table", "local")
        back = time.monotonic()
        wait_until(lambda: all(sum(seen.at > back for seen in site.requests) > 2 for site in sites))
        return (
            during,
            [[event["event"] for event in watch.shown["history"]] for watch in watches],
            watching.alerts("app"),
        )


def test_no_link_changes_state_and_no_alert_goes_out_while_our_own_network_is_down(tmp_path):
    assert run_sealed(the_way_out_goes, tmp_path) == [["ok"] * HOSTS, [["ok"]] * HOSTS, []]


def restarted_under_a_denying_resolver(folder):
    web = Web(trustme.CA())
    serve_dns(lambda _: None)
    with Watching(folder, web) as watching:
        watching.describe("app", {"condition": "check404", "removeIfApplies": True}, "broken")
        watches = watching.start().add("app", *(f"http://site{n}.example/" for n in range(8)))
        alerts = [condition for _ in range(4) for watch in watches for condition, _ in watch.check()]
        return alerts, len(watching.listed("app"))


def test_a_resolver_that_denies_every_name_removes_no_watch_and_is_told_of_once(tmp_path):
    assert run_sealed(restarted_under_a_denying_resolver, tmp_path) == [["unreachable"] * 8, 8]


def test_a_watch_that_always_gets_429_holds_up_no_other_on_its_host(web, tmp_path):
    site = web.site({"/busy": reply(429), "*": page()})
    with Watching(tmp_path, web, "--allow-private", "-s", "LINKCHECK_RATE_LIMIT_PATIENCE=3000") as watching:
        watching.describe("app", "check404")
        busy, *others = watching.start().add("app", site.url("/busy"), *(site.url(f"/{n}") for n in range(12)))
        busy.ask()
        wait_until(lambda: site.targets.count("/busy") >= 3)
        assert [(watch.check(), watch.shown["state"]) for watch in others] == [([], "ok")] * 12
        assert busy.shown["checking"]
