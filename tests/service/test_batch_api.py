import json
import random
import re
import threading
import time
import uuid

import pytest

from linkcheck.store.database import Store
from tests.service.clients import BASE, Batches, held
from tests.support.doors import wait_until
from tests.support.web import page, redirect, reply


def refusal(status, reason, message):
    errors = [{"domain": "global", "reason": reason, "message": message}]
    return {"error": {"errors": errors, "code": status, "message": message}}


def test_a_batch_from_adding_to_deleting(batches, api, web):
    release = threading.Event()
    site = web.site({"/slow": held(release), "/": page()})
    batch = batches.add([site.url("/slow"), site.url(), site.url()], unknown="ignored")
    assert str(uuid.UUID(batch)) == batch
    assert batches.get(batch) == {"batchId": batch, "status": "PROCESSING", "checkedUrlCount": 0}

    release.set()
    assert batches.wait(batch) == {"batchId": batch, "status": "COMPLETE", "checkedUrlCount": 2}
    [listed] = api.get(batches.path).json()["items"]
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", listed.pop("createdDate"))
    assert listed == {"batchId": batch, "status": "COMPLETE"}

    assert [api.delete(f"{batches.path}/{batch}").status_code for _ in range(2)] == [204, 204]
    gone = api.get(f"{batches.path}/{batch}")
    assert (gone.status_code, gone.json()) == (
        404,
        refusal(404, "notFound", f"BatchOperation not found for id {batch}"),
    )
    assert api.get(batches.path).json() == {"items": []}


def test_each_outcome_is_in_its_array_with_the_link_as_it_was_sent(batches, web):
    site = web.site(
        {"/": page(), "/500": reply(500), "/403": reply(403), "/999": reply(999), "/loop": redirect("/loop")}
    )
    with_password = site.url("/gone#top").replace("//", "//ann:hunter2@")
    expected = {
        f" {site.url('/é gone')}\n": ("errors", 404, "broken", "not_found"),
        with_password: ("errors", 404, "broken", "not_found"),
        site.url("/500"): ("errors", 500, "broken", "server_error"),
        site.url("/403"): ("errors", 403, "unsure", "forbidden"),
        site.url("/loop"): ("errors", -1, "broken", "redirect_loop"),
        f"http://127.0.0.1:{web.refusing_port()}/": ("errors", -1, "broken", "refused"),
        "http://shop.invalid/": ("errors", -1, "broken", "no_such_host"),
        "no \0link": ("errors", -1, "invalid", "not_a_link"),
        "http://a.invalid/" + "x" * 70_000: ("errors", -1, "invalid", "too_long"),
        "": ("errors", -1, "skipped", "no_link"),
        site.url("/999"): ("unsure", 999, "unsure", "bot_challenge"),
        "mailto:ann@example.com": ("skipped", -1, "skipped", "not_a_web_link"),
    }
    done = batches.check([site.url(), *expected])
    items = [(array, item) for array in ("errors", "unsure", "skipped") for item in done[array]]
    assert done["checkedUrlCount"] == len(expected) + 1
    assert {i["url"]: (array, i["httpStatusCode"], i["verdict"], i["reason"]) for array, i in items} == expected
    assert [i["message"] for _, i in items if i["httpStatusCode"] > 0] == ["404", "404", "500", "403", "999"]


def test_half_a_surrogate_pair_spoils_only_its_own_link(batches, api):
    [batch] = api.post(batches.path, content=rb'{"urls": ["no \ud83d link", "nor this"]}').json()["items"]
    assert [item["url"] for item in batches.wait(batch)["errors"]] == ["no \ufffd link", "nor this"]


def test_failure_texts_are_exact_and_searched_in_the_source_line_by_line(batches, web):
    bodies = {
        "/markup": '<p class="sold-out">Lamp</p>',
        "/other-case": "<p>out of stock</p>",
        "/broken-line": "<p>Out of\nstock</p>",
        "/earliest-line": "<p>Out of stock</p>\n<p>sold-out</p>",
        "/says-so": "<h1>Page not found</h1>",
        "/same-line": "<p>Out of stock, sold-out</p>",
    }
    site = web.site({path: page("Lamp", body) for path, body in bodies.items()} | {"/404": reply(404, "sold-out")})
    texts = ["", "sold-out", "Out of stock", "Page not found"]
    done = batches.check([site.url(path) for path in site.routes], failureMatchTexts=texts)
    assert {item["url"]: (item["message"], item["httpStatusCode"]) for item in done["errors"]} == {
        site.url("/markup"): ("Content contains 'sold-out'", 200),
        site.url("/earliest-line"): ("Content contains 'Out of stock'", 200),
        site.url("/same-line"): ("Content contains 'sold-out'", 200),
        site.url("/says-so"): ("Content contains 'Page not found'", 200),
        site.url("/404"): ("404", 404),
    }


def test_old_spellings_of_a_request(batches, api):
    readme_path = batches.path.replace("batchoperation", "batchOperation")
    added = api.post(readme_path + "/", content='{"urls": ["x"]}', headers={"Content-Type": "text/plain"})
    [batch] = added.json()["items"]
    assert api.get(f"{readme_path}/{batch}/").json()["batchId"] == batch
    assert api.post(f"{batches.path}/{batch}", headers={"X-HTTP-Method-Override": "DELETE"}).status_code == 204
    assert api.get(readme_path).json() == {"items": []}
    unknown = api.get(f"{BASE}/nothing")
    assert (unknown.status_code, unknown.text) == (404, "Not Found")


def test_the_limit_counts_distinct_links(batches, api):
    urls = [f"no link {n}" for n in range(15_001)]
    refused = api.post(batches.path, json={"urls": urls})
    assert refused.status_code == 400
    assert refused.json()["error"]["message"].endswith("Too many URLs supplied")
    assert api.delete(f"{batches.path}/{batches.add(urls[:-1] + urls[:50])}").status_code == 204


def test_batches_belong_to_one_account_of_one_application(service, batches, api):
    batch = batches.add(["x"])
    for other in (Batches(api, "another%2F%C3%A9"), Batches(service.client("stranger"))):
        assert other.client.get(other.path).json() == {"items": []}
        assert other.client.get(f"{other.path}/{batch}").status_code == 404
        assert other.client.delete(f"{other.path}/{batch}").status_code == 204
    assert batches.wait(batch)["checkedUrlCount"] == 1


def test_settings_keep_what_is_not_given_and_apply_to_their_application(service, batches, api, web):
    defaults = api.get(f"{BASE}/settings").json()
    assert defaults["rateInChecksPerMinute"] == 1_000_000
    assert batches.set(userAgentString="Ad checker") == defaults | {"userAgentString": "Ad checker"}
    changed = {"rateInChecksPerMinute": 6000, "userAgentString": "Ad checker"}
    assert batches.set(rateInChecksPerMinute="60")["rateInChecksPerMinute"] == 60
    assert batches.set(rateInChecksPerMinute=6000, userAgentString=None) == changed
    site = web.site()
    batches.check([site.url()])
    Batches(service.client("untouched")).check([site.url()])
    agents = [seen.headers["user-agent"] for seen in site.requests if seen.target == "/"]
    assert agents == ["Ad checker", defaults["userAgentString"]]


def test_the_rate_caps_all_of_an_applications_batches_together(batches, web):
    sites = [web.site() for _ in range(16)]
    batches.set(rateInChecksPerMinute=60)  # Times 10 parallel tasks: one each 0.1 s.
    began = time.monotonic()
    for batch in [batches.add([site.url() for site in half]) for half in (sites[:8], sites[8:])]:
        batches.wait(batch)
    assert max(site.requests[0].at for site in sites) - began >= 1.4


def test_under_a_low_rate_small_batches_go_first_and_a_new_rate_applies_at_once(batches, web):
    site = web.site(lambda _: page())
    batches.set(rateInChecksPerMinute=2)  # One each 3 s, at which the large batch would outlast any wait here.
    large = batches.add([site.url(f"/{n}") for n in range(60)])
    small, sent_before = batches.add([site.url("/small")]), len(site.requests)
    batches.wait(small)
    assert site.targets.index("/small") <= sent_before + 3
    batches.set(rateInChecksPerMinute=100_000)
    assert batches.wait(large)["checkedUrlCount"] == 60


def test_a_deleted_batch_is_fetched_no_further(batches, api, web):
    release = threading.Event()
    site = web.site({"/after": page(), "*": held(release)})
    batch = batches.add([site.url(f"/{n}") for n in range(200)])
    wait_until(lambda: site.requests)
    api.delete(f"{batches.path}/{batch}")
    batches.check(["x"])  # By now the crawl has seen the deletion.
    release.set()
    batches.check([site.url("/after"), *(f"x{n}" for n in range(200))])  # Larger, so it would come last.
    assert len(site.requests) <= 8 + 1


def test_batches_expire_after_30_days(service, batches, api):
    ages = {batches.add(["x"]): "-30.1 days", batches.add(["y"]): "-29.9 days"}
    with Store(service.db) as store:
        for batch, age in ages.items():
            backdate = "UPDATE submissions SET accepted_at = strftime('%Y-%m-%dT%H:%M:%fZ', 'now', ?) WHERE batch = ?"
            store.execute(backdate, (age, batch))
    assert api.get("/cron/jobscleanup").status_code == 200
    assert [item["batchId"] for item in api.get(batches.path).json()["items"]] == list(ages)[1:]


def test_a_links_history_expires_too(service, batches, api, app):
    batches.check(["http://old.invalid/", "http://new.invalid/"])
    with Store(service.db) as store:
        store.execute("UPDATE latest SET checked_at = '2020-01-01T00:00:00Z' WHERE target = 'http://old.invalid/'")
        api.get("/cron/jobscleanup")
        assert store.execute("SELECT link FROM history WHERE app = ?", (app,)) == [("http://new.invalid/",)]


def test_a_wrong_key_is_refused_before_the_body_is_looked_at(service, batches):
    refused = service.client().post(batches.path, content="{", headers={"Authorization": "wrong"})
    assert (refused.status_code, refused.json()) == (401, refusal(401, "required", "Shared key incorrect"))


BAD_BATCHES = [
    *(b"", b"{", b"[]", b"null", b"{}", b"\xff\xfe\xfd", b"[" * 100_000, b'{"urls": [' + b"9" * 5000 + b"]}"),
    *(b'{"urls": []}', b'{"urls": "x"}', b'{"urls": [1]}', b'{"urls": [null]}', b'{"urls": {"x": 1}}'),
    *(b'{"urls": ["x"], "failureMatchTexts": "x"}', b'{"urls": ["x"], "failureMatchTexts": [[]]}'),
]
BAD_SETTINGS = [
    *({"rateInChecksPerMinute": rate} for rate in (0, -1, 1.5, True, "fast", 10**30)),
    *({"userAgentString": agent} for agent in ("", 5, "a\r\nCookie: b", "\ud800", "x" * 3000)),
]


def test_bad_bodies_get_a_400_and_change_nothing(batches, api):
    settings = api.get(f"{BASE}/settings").json()
    replies = [api.post(batches.path, content=body) for body in BAD_BATCHES]
    replies += [api.put(f"{BASE}/settings", content=json.dumps(body)) for body in BAD_SETTINGS]
    for each in replies:
        assert (each.status_code, each.json()) == (400, refusal(400, "badRequest", each.json()["error"]["message"]))
    assert (api.get(batches.path).json(), api.get(f"{BASE}/settings").json()) == ({"items": []}, settings)


@pytest.mark.parametrize("declared", [True, False])
def test_an_oversized_body_gets_a_413(batches, api, declared):
    parts = [b" " * 1_000_000] * 33
    refused = api.post(batches.path, content=b"".join(parts) if declared else iter(parts))
    assert refused.json() == refusal(413, "uploadTooLarge", "the request is larger than 32,000,000 bytes")


def test_a_damaged_body_is_refused_or_its_batch_completes(batches, api):
    rng = random.Random(5)
    statuses = set()
    for _ in range(60):
        body = bytearray(rb'{"urls": ["not a link at all", "nor \u00e9 this one"], "failureMatchTexts": ["a"]}')
        body[rng.randrange(len(body))] = rng.choice(b'"\\[]{},0 \x00\xffnd')
        statuses.add(api.post(batches.path, content=bytes(body)).status_code)
    assert statuses == {200, 400}
    wait_until(lambda: {item["status"] for item in api.get(batches.path).json()["items"]} == {"COMPLETE"})
