from datetime import UTC, datetime, timedelta

import pytest

from tests.support.doors import wait_until
from tests.support.watching import Watching
from tests.support.web import page, redirect, reply

CUSTOM = """
def count(visit):
    visit.state["calls"] = visit.state.get("calls", 0) + 1
    if "crash" in visit.page.visible_text:
        raise RuntimeError("with " + visit.settings["shop_token"])
    return {"calls": visit.state["calls"], "step": visit.options["step"]}

async def later(visit):
    return {1, 2} if "crash" in visit.page.visible_text else None
"""
CHALLENGE = reply(403, "<title>Just a moment...</title>", {"cf-mitigated": "challenge", "Server": "cloudflare"})


@pytest.fixture(scope="module")
def watching(tmp_path_factory, sites):
    with Watching(tmp_path_factory.mktemp("conditions"), sites) as watching:
        watching.describe("gone", {"condition": "check404", "confirm_after": 1})
        watching.describe("patient", "check404")
        watching.describe("outages", {"condition": "broken", "failures": 3}, "recovered")
        watching.describe("text", "changed", {"condition": "changed", "selector": "td.price"})
        watching.describe("moves", "redirected")
        watching.describe("tls", "certificate_expiring")
        watching.describe(
            "order",
            {"condition": "check404", "linkRegex": "/Other"},
            {"condition": "check404", "linkRegex": "^https?://"},
            {"condition": "broken", "failures": 1, "removeIfApplies": True},
            "check404",
        )
        watching.describe("own", {"condition": "own:count", "step": 5}, "own.later", settings={"shop_token": "hunter2"})
        (watching.apps / "own.py").write_text(CUSTOM)
        yield watching.start()


@pytest.fixture
def serving(watching, sites):
    """A watch of this application, and a function that serves a reply to it and returns the alerts that follow."""

    def serving(app):
        site = sites.site({"/new": page(), "/newer": page()})
        [watch] = watching.add(app, site.url("/a"))

        def after(answer):
            site.routes["/a"] = answer
            return watch.check()

        return watch, after

    return serving


def test_check404_fires_for_a_final_4xx_and_never_for_an_inconclusive_one(watching, sites):
    fires = {str(status): reply(status) for status in (400, 401, 403, 404, 410, 451)} | {"hop": redirect("404", 307)}
    quiet = {"200": page(), "500": reply(500), "407": reply(407), "999": reply(999), "challenge": CHALLENGE}
    site = sites.site({f"/{name}": answer for name, answer in (fires | quiet).items()})
    others = [
        sites.site(lambda _: reply(429, headers={"Retry-After": 3600})).url(),
        f"http://127.0.0.1:{sites.refusing_port()}",
    ]
    watches = watching.add("gone", *(site.url(f"/{name}") for name in fires | quiet), *others)
    for watch in watches:
        watch.ask()
    assert [watch.news() for watch in watches] == [[("check404", True)]] * len(fires) + [[]] * (len(quiet) + 2)
    assert watches[0].check() == [("check404", True)]


def test_check404_looks_twice_before_it_calls_a_host_gone(watching):
    [patient], [quick] = watching.add("patient", "http://gone.invalid/"), watching.add("gone", "http://gone.invalid/")
    assert patient.check() == [] and "looked up again" in patient.shown["problem"]
    quick.ask()
    assert wait_until(quick.news) == [("check404", True)]


def test_broken_and_recovered_fire_once_for_each_outage(serving):
    watch, after = serving("outages")
    assert [after(answer) for answer in (reply(500), reply(500), page(), reply(404), reply(403), reply(404))] == [
        []
    ] * 6
    assert after(reply(999)) == []
    assert watch.shown["state"] == "broken" and "999" in watch.shown["problem"]
    [(name, data)] = after(reply(404))
    assert (name, data["reason"], data["status"]) == ("broken", "not_found", 404)
    assert after(reply(404)) == []
    assert after(page()) == [("recovered", {"broken_since": data["since"]})]
    assert after(page()) == []
    events = ["broken", "ok", "broken", "denied", "broken", "alert: broken", "ok", "alert: recovered"]
    assert [event["event"] for event in reversed(watch.shown["history"])] == events


def test_changed_compares_what_is_visible_and_keeps_its_baseline_through_errors(serving):
    def shop(price, rest="<p>In stock"):
        return page("Lamp", f"<table><tr><td class=price>{price}<script>{len(rest)}</script></table>{rest}")

    _, after = serving("text")
    assert after(shop("€5")) == []
    assert after(shop("€5", "<p id=x>In\n  stock<script>now = 2</script>")) == []
    assert [after(answer) for answer in (reply(500, "Oops"), reply(404, "Gone"), CHALLENGE, shop("€5"))] == [[]] * 4
    assert after(shop("€5", "<p>Sold out")) == [
        ("changed", {"before": "lamp €5 in stock", "after": "lamp €5 sold out"})
    ]
    assert after(shop("€6", "<p>Sold out"))[1:] == [("changed", {"before": "€5", "after": "€6"})]


def test_changed_passes_over_a_clock_or_counter_in_the_footer(serving):
    def shop(stock, clock, terms="Terms"):
        return page(
            "Lamp", f"<p>{stock} left<footer><p>{terms}<p>It is <b>{clock}</b><div class=footer>{clock}</div></footer>"
        )

    _, after = serving("text")
    assert [after(shop(3, clock)) for clock in ("Monday 23:59", "Tuesday 0:04")] == [[], []]
    assert after(shop(2, "Tuesday 0:09")) == [
        ("changed", {"before": "lamp 3 left terms", "after": "lamp 2 left terms"})
    ]
    assert len(after(shop(2, "Tuesday 0:14", "New terms"))) == 1


def test_changed_reads_a_long_page_to_its_end_and_ignores_one_that_breaks_off(serving):
    watch, after = serving("text")
    long = "<p>Timetable</p>" * 40_000
    assert after(page(body=long + "old")) == []
    assert "no text under td.price" in watch.shown["problem"]
    assert after([page(body=long + "new")[:-50_000]]) == []
    [(name, data)] = after(page(body=long + "new"))
    assert (name, data["before"]) == ("changed", None) and data["after"].endswith("timetable new")


def test_redirected_fires_once_for_each_destination(serving):
    watch, after = serving("moves")
    root = watch.link.removesuffix("/a")
    assert after(page()) == []
    assert after(redirect("/new?s=1", 301)) == [("redirected", {"to": root + "/new?s=1", "permanent": True})]
    assert [after(answer) for answer in (redirect("/new?s=2"), reply(500), redirect("/new"))] == [[]] * 3
    assert after(redirect("/newer")) == [("redirected", {"to": root + "/newer", "permanent": False})]
    assert after(page()) == []
    assert len(after(redirect("/newer"))) == 1


def test_certificate_expiring_fires_once_for_each_certificate(watching, sites):
    ends = datetime.now(UTC).replace(microsecond=0) + timedelta(days=5, hours=12)
    certificate = sites.authority.issue_cert("soon.localhost", not_after=ends)
    links = sites.site(host="soon.localhost", certificate=certificate).url(), sites.site(tls=True).url()
    soon, fine = watching.add("tls", *links)
    assert soon.check() == [("certificate_expiring", {"expires_at": f"{ends:%Y-%m-%dT%H:%M:%SZ}", "days_left": 5})]
    assert soon.check() == fine.check() == []


def test_matching_entries_are_asked_in_order_until_one_removes_the_watch(watching, sites):
    [watch] = watching.add("order", sites.site().url("/other").removeprefix("http://"))
    assert [name for name, _ in watch.check()] == ["check404", "broken"]
    assert watch.shown is None


def test_a_custom_condition_keeps_its_state_and_a_crash_costs_only_that_call(serving, watching):
    watch, after = serving("own")
    assert after(page()) == [("own:count", {"calls": 1, "step": 5})]
    assert after(page(body="crash")) == []
    assert "own:count failed: RuntimeError: with ***" in watch.shown["problem"]
    assert "own.later failed: TypeError" in watch.shown["problem"]
    assert after(reply(999)) == []
    assert after(page()) == [("own:count", {"calls": 2, "step": 5})]
    assert watch.shown["problem"] is None
    assert "own.py" in watching.service.log and "hunter2" not in watching.service.log
