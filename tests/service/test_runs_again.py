"""Filters, uploads, sites and repeats in the native API."""

import json
import random
from collections import Counter

import pytest

from linkcheck.reasons import Reason
from linkcheck.store import run_pages
from linkcheck.store.database import Store
from linkcheck.store.results import read_results
from tests.service.clients import results, submit
from tests.support.doors import wait_until
from tests.support.stored import stored_run
from tests.support.web import page, reply


def path_of(reply):
    assert reply.status_code == 202, reply.text
    return f"/api/v1/runs/{reply.json()['id']}"


def test_a_kept_file_is_checked_by_other_columns_and_its_results_and_exports_are_searched(service, api, web):
    site = web.site({"/a": page(), "/m": page()})
    table = f"Campaign,URL,Mobile URL\nÜnï sale,{site.url('/a')},{site.url('/m')}\nsale ünï,{site.url('/b')},\n"
    kept = api.post("/api/v1/uploads", files={"file": ("ads.csv", table)}).json()
    [sheet], upload = kept["sheets"], f"/api/v1/uploads/{kept['id']}"
    assert (kept["links"], sheet["checked"], sheet["others"]) == (3, ["URL", "Mobile URL"], ["Campaign"])
    assert api.post(f"{upload}/survey", json={"column": ["Mobile URL"]}).json()["sheets"][0]["checked"] == [
        "Mobile URL"
    ]
    run = path_of(api.post(f"{upload}/runs", json={"column": ["URL"], "name": "Spring"}))
    assert len(results(api, run)) == 2
    assert api.get(run).json().items() >= {"name": "Spring", "rules": {"column": ["URL"]}}.items()
    for query, lines in [
        ({"containing": "ünï SALE"}, [2]),
        ({"containing": '"sale" "ÜNÏ"'}, [2, 3]),
        ({"containing": "ünï", "verdict": "broken"}, [3]),
        ({"containing": "Campaign"}, []),
        ({"reason": "not_found"}, [3]),
    ]:
        assert [row["line"] for row in api.get(f"{run}/results", params=query).json()["results"]] == lines
        assert [row["line"] for row in api.get(f"{run}/export", params=query | {"format": "json"}).json()] == lines
    assert api.post(f"{upload}/watches", json={"column": ["URL"], "check_now": False}).json()["added"] == 2

    other = service.client("onlooker")
    refused = [other.post(f"{upload}/{made}", json={}) for made in ("survey", "runs", "watches")]
    refused += [
        other.post(f"{run}/again"),
        other.put(f"{run}/repeat", json={"every": "day"}),
        other.delete(f"{run}/repeat"),
    ]
    assert [each.status_code for each in refused] == [404] * 6


def test_a_document_and_a_site_are_taken_and_a_site_is_crawled_afresh(api, web):
    site = web.site({"/": page(body='<a href="a">A</a>'), "/a": page(body='<a href="lost">Lost</a>')})
    document = {"file": ("notes.md", f"# Notes\n\nSee [this]({site.url('/a')}) and [that](../../etc/passwd).")}
    [row] = results(api, path_of(api.post("/api/v1/runs/upload", files=document)))
    assert (row["source"], row["line"], row["verdict"]) == ("notes.md", 3, "ok")
    assert api.post("/api/v1/runs/upload", files={"file": ("notes.docx", b"damaged")}).status_code == 400
    assert api.post("/api/v1/runs/site", json={"url": "/etc"}).status_code == 400

    run = path_of(api.post("/api/v1/runs/site", json={"url": site.url()}))
    assert [(row["source"], row["input"]) for row in results(api, run) if row["verdict"] != "ok"] == [
        (site.url("/a"), "lost")
    ]
    site.routes["/a"] = page()
    assert [row["verdict"] for row in results(api, path_of(api.post(f"{run}/again")))] == ["ok", "ok"]


def test_a_repeating_run_tells_what_changed_and_nothing_on_a_quiet_day(service, api, app, web):
    site, receiver = web.site({"/a": page()}), web.site(lambda _: reply(204))
    api.put("/api/v1/receivers/webhook", json={"url": receiver.url()})
    first = submit(api, [site.url("/a"), site.url("/b")], name="Daily", failure_text=["sold out"])
    results(api, first)
    assert api.put(f"{first}/repeat", json={"every": "day"}).json()["repeats"]["every"] == "day"

    def after_days(days):
        runs = len(api.get("/api/v1/runs").json()["runs"])
        with Store(service.db) as store:
            store.execute("UPDATE repeating_runs SET due = due - ? WHERE app = ?", (days * 86_400, app))
            settled = "SELECT run FROM repeating_runs WHERE app = ? AND NOT owes_notice AND due > strftime('%s') + 0"
            [(run_id,)] = wait_until(lambda: store.execute(settled, (app,)))
        listed = api.get("/api/v1/runs").json()["runs"]
        assert [(run["name"], bool(run["repeats"])) for run in listed] == [("Daily", True)] + [("Daily", False)] * runs
        return run_id

    after_days(3)
    assert api.get("/api/v1/alerts").json()["events"] == []
    site.routes |= {"/a": page(body="<p>It is sold out.</p>"), "/b": page()}
    last = after_days(1)
    [alert] = [json.loads(seen.body) for seen in wait_until(lambda: receiver.requests)]
    assert (alert["condition"], alert["data"]["run"]) == ("run_changed", last)
    changed = [[row["link"] for row in alert["data"][trend]["links"]] for trend in ("newly_broken", "recovered")]
    assert changed == [[site.url("/a")], [site.url("/b")]]
    api.delete(f"/api/v1/runs/{last}/repeat")
    assert api.get(f"/api/v1/runs/{last}").json()["repeats"] is None


@pytest.mark.parametrize("seed", range(3))
def test_the_kept_counts_and_the_pages_agree_with_the_rows(tmp_path, seed):
    rng, reasons = random.Random(seed), [*[Reason.OK] * 30, *Reason]
    with Store(tmp_path / "linkcheck.db") as store:
        for _ in range(2):
            run = stored_run(store, [(f"http://a.invalid/{n}", rng.choice(reasons)) for n in range(200)])
        counts = run_pages.count(store, run.id)
        results = list(read_results(store, run.id))
        assert counts.reasons == Counter(result.reason for result in results)
        assert counts.trends == Counter(filter(None, (result.history.link_trend for result in results)))
        assert run_pages.count(store, run.id, "A.invalid") == counts
        pages = [run_pages.worst_first(store, run.id, run_pages.Filter(), counts, at, 50) for at in range(0, 250, 50)]
    rows = [row for page in pages for row in page]
    assert sorted(row.line for row in rows) == list(range(1, 201))
    assert list(dict.fromkeys(row.verdict for row in rows)) == [verdict for verdict, n in counts.verdicts.items() if n]
