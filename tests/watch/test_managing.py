"""Naming, finding and acting on watches, and the alerts that a client sets up, through the API."""

import hmac
import json
import threading
from itertools import count

import pytest
from prometheus_client.parser import text_string_to_metric_families

from linkcheck.store.database import Store
from linkcheck.store.watches import set_client_webhook
from tests.service.clients import held, results
from tests.support.doors import wait_until
from tests.support.watching import Watching
from tests.support.web import page, reply

_names = (f"app{n}" for n in count())


@pytest.fixture(scope="module")
def watching(tmp_path_factory, sites):
    flags = ("--allow-network", "127.0.0.2/32", "--resolve", "inside.invalid=127.0.0.1")
    with Watching(tmp_path_factory.mktemp("managing"), sites, *flags) as watching:
        yield watching.start()
        assert "Traceback" not in watching.service.log


@pytest.fixture
def app():
    return next(_names)


@pytest.fixture
def api(watching, app):
    client = watching.client(app)
    client.base_url = client.base_url.join("/api/v1")
    return client


@pytest.fixture
def public(sites):
    """Makes a site at the one address that the service lets its clients reach."""
    return lambda routes: sites.site(routes, address="127.0.0.2", host="127.0.0.2")


def listed(api, **query):
    return api.get("/watches", params=query).json()["watches"][::-1]


def settled(api):
    wait_until(lambda: not any(watch["checking"] for watch in listed(api)))
    return listed(api)


def fates(api):
    return [each["fate"] for event in api.get("/alerts").json()["events"] for each in event["deliveries"]]


def test_a_watch_is_checked_when_added_by_its_own_failure_text_and_keeps_its_row(api, public):
    site = public({"*": page(body="<p>The lamp is sold out for now.</p>")})
    table = f"Campaign,URL,Note\nÜnï sale,{site.url('/a')},see http://bob:hunter2@b.invalid/\n"
    form = {"tags": ["spring", " spring"], "failure_text": ["sold out", " "]}
    assert api.post("/watches/upload", files={"file": ("ads.csv", table)}, data=form).json()["added"] == 1
    spellings = [site.url("/a#top"), site.url("/a").replace("http", "HTTP"), site.url("/b"), site.url("/b#top")]
    assert api.post("/watches", json={"links": spellings}).json().items() >= {"added": 1, "already_watched": 3}.items()
    first, second = settled(api)
    assert (first["reason"], first["tags"], first["failure_text"]) == ("failure_text", ["spring"], ["sold out"])
    assert first["extra"] == {"Campaign": "Ünï sale", "Note": "see http://bob:***@b.invalid/"}
    assert (second["state"], second["uptime_24h"], first["uptime_30d"]) == ("ok", 1, 0)

    api.patch(f"/watches/{first['id']}", json={"name": "Desk lamp", "failure_text": []})
    settled(api)
    first = api.get(f"/watches/{first['id']}").json()
    assert (first["state"], first["name"], first["tags"]) == ("ok", "Desk lamp", ["spring"])
    assert [bool(outage["ended_at"]) for outage in first["outages"]] == [True]
    assert [each["verdict"] for each in first["response_times"]] == ["broken", "ok"]
    assert [event["event"] for event in api.get("/changes").json()["events"]] == ["ok", "broken"]

    metrics = text_string_to_metric_families(api.get(str(api.base_url.join("/metrics"))).text)
    samples = {(each.name, *each.labels.values()): each.value for family in metrics for each in family.samples}
    assert samples["linkcheck_watch_checks_total", "broken"] >= 1 and samples["linkcheck_watches", "ok"] >= 2


def test_a_failure_text_that_is_set_during_a_check_is_tried_at_once(api, public):
    release = threading.Event()
    site = public(held(release))
    api.post("/watches", json={"links": [site.url()], "check_now": False})
    api.post("/watches/check?all=true")
    wait_until(lambda: site.requests)
    api.patch(f"/watches/{listed(api)[0]['id']}", json={"failure_text": ["reading room"]})
    release.set()
    assert settled(api)[0]["reason"] == "failure_text"


def test_an_ads_link_with_a_macro_that_nothing_fills_is_refused(api):
    table = "Final URL\nhttp://a.invalid/{_slug}\nhttp://a.invalid/?k={keyword}\n"
    report = api.post("/watches/upload", files={"file": ("ads.csv", table)}, data={"check_now": False}).json()
    assert (report["added"], [each["link"] for each in report["refusals"]]) == (1, ["http://a.invalid/{_slug}"])


def test_search_takes_phrases_in_any_case_and_never_looks_in_a_password(api):
    links = ["http://ann:hunter2@a.invalid/%C3%9Cn%C3%AF", "http://b.invalid/"]
    for link, name in zip(links, ("Summer sale", "Sale in summer"), strict=True):
        api.post("/watches", json={"links": [link], "name": name, "check_now": False})
    asked = ("summer SALE", '"sale" "summer"', "ünï", "hunter", "%", "_")
    assert [len(listed(api, containing=text)) for text in asked] == [1, 2, 1, 0, 1, 0]
    assert api.get("/watches", params={"containing": "ünï", "state": "ok"}).json()["counts"]["new"] == 1


def test_many_watches_are_paused_checked_and_removed_by_the_lists_filters(api, watching):
    api.post("/watches", json={"links": [f"http://a.invalid/{n}" for n in range(500)], "check_now": False})
    api.post("/watches", json={"links": ["http://inside.invalid/"], "tags": ["kept"], "check_now": False})
    stranger = watching.client("stranger")
    for method, path in (("POST", "/pause"), ("POST", "/resume"), ("POST", "/check"), ("DELETE", "")):
        assert stranger.request(method, f"/api/v1/watches{path}?all=true").json() == {"watches": 0}
    for unclear in ({}, {"containing": ' "" '}, {"stat": "broken"}, {"before": 10**6}):
        assert api.delete("/watches", params=unclear).status_code in (400, 422)

    assert api.post("/watches/pause", params={"all": True}).json() == {"watches": 501}
    assert api.post("/watches/check", params={"tag": "kept"}).json() == {"watches": 1}
    kept = settled(api)[-1]
    assert (kept["state"], kept["listed_as"], kept["next_check_at"]) == ("skipped", "paused", None)
    assert stranger.patch(f"/api/v1/watches/{kept['id']}", json={"name": "x"}).status_code == 404
    assert api.post("/watches/resume", params={"id": kept["id"]}).json() == {"watches": 1}
    assert api.delete("/watches", params={"state": "paused", "containing": "a.invalid/4"}).json() == {"watches": 111}
    counts = api.get("/watches").json()["counts"]
    assert {state: number for state, number in counts.items() if number} == {"paused": 389, "skipped": 1}


def test_a_503_that_asks_us_to_wait_is_shown_and_becomes_an_outage_if_it_lasts(watching, sites, api):
    site = sites.site({"/": page()}, address="127.0.0.2", host="[::ffff:127.0.0.2]")  # A host of its own.
    api.post("/watches", json={"links": [site.url()]})
    assert settled(api)[0]["listed_as"] == "ok"
    site.routes["/"] = reply(503, headers={"Retry-After": 600})
    api.post("/watches/check?all=true")
    [watch] = settled(api)
    assert (watch["listed_as"], watch["last_check"]["status"]) == ("unsure", 503)

    with Store(watching.service.db) as store:  # As if that had been two minutes ago.
        since = '$.doubts."503".since'
        earlier = "UPDATE watches SET memory = json_set(memory, ?1, json_extract(memory, ?1) - 120) WHERE id = ?2"
        store.execute(earlier, (since, watch["id"]))
    api.post("/watches/check?all=true")
    [watch] = settled(api)
    assert (watch["state"], watch["reason"], watch["last_check"]["status"]) == ("broken", "server_error", 503)


def test_a_clients_webhook_is_guarded_tested_retried_and_accounted_for(api, public, sites, watching):
    private, receiver = sites.site(), public(lambda _: reply(500))
    assert api.post("/alerts/test").status_code == 409
    for refused in (private.url(), f"http://inside.invalid:{private.port}/", "ftp://a.invalid/", "hook"):
        assert api.put("/receivers/webhook", json={"url": refused}).status_code == 400
    api.put("/receivers/webhook", json={"url": "http://mistyped.invalid/hush"})
    [first] = api.post("/alerts/test").json()["deliveries"]
    api.post("/watches", json={"links": [link := public({}).url("/gone")]})
    [watch] = settled(api)
    api.post(f"/watches/{watch['id']}/check")
    wait_until(lambda: fates(api) == ["waits", "waits"])

    shown = api.put("/receivers/webhook", json={"url": receiver.url("/hush"), "secret": "s"})
    assert shown.json() == {"webhook": receiver.url(""), "file_webhook": None, "notify": []}
    stranger = watching.client("stranger")
    assert stranger.post(f"/api/v1/deliveries/{first['id']}/retry").status_code == 404
    assert [stranger.get(f"/api/v1/{kind}").json()["events"] for kind in ("alerts", "changes")] == [[], []]
    assert stranger.get("/api/v1/receivers").json()["webhook"] is None
    api.delete(f"/deliveries/{first['id']}")
    wait_until(lambda: receiver.requests)
    receiver.routes["*"] = reply(204)
    for waiting in api.get("/deliveries").json()["deliveries"]:
        api.post(f"/deliveries/{waiting['id']}/retry")
    wait_until(lambda: fates(api) == ["delivered", "discarded"])
    seen = receiver.requests[-1]
    assert seen.headers["x-signature"] == "sha1=" + hmac.new(b"s", seen.body, "sha1").hexdigest()
    assert (json.loads(seen.body)["link"], "hush" in api.get("/alerts").text) == (link, False)


def test_a_webhook_that_a_client_set_is_vetted_at_each_delivery_and_removal_drops_what_waits(watching, api, app, sites):
    private = sites.site(lambda _: reply(204))
    with Store(watching.service.db) as store:  # As if its name had led elsewhere when it was set.
        set_client_webhook(store, app, (private.url(), ""))
    api.post("/watches", json={"links": [f"http://127.0.0.2:{sites.refusing_port()}/"]})
    settled(api)
    api.post("/watches/check?all=true")
    api.post("/alerts/test")
    wait_until(lambda: [each["attempts"] > 0 for each in api.get("/deliveries").json()["deliveries"]] == [True] * 2)
    api.delete("/watches?all=true")
    assert (sorted(fates(api)), private.requests) == (["discarded", "waits"], [])
    api.delete("/receivers/webhook")
    assert fates(api) == ["discarded"] * 2


def test_a_clients_site_and_document_lead_to_no_private_address(api, public, sites):
    private = sites.site()
    site = public({"/": page(body=f'<a href="{private.url()}">Inside</a>')})
    runs = [api.post("/runs/site", json={"url": start}) for start in (private.url(), site.url())]
    runs.append(api.post("/runs/upload", files={"file": ("notes.md", f"[Inside]({private.url()})")}))
    reasons = [[row["reason"] for row in results(api, f"/runs/{run.json()['id']}")] for run in runs]
    assert (reasons, private.requests) == ([["private_address"], ["ok", "private_address"], ["private_address"]], [])
