import csv
import hashlib
import hmac
import io
import json
import threading

import pytest

from linkcheck.items import COLUMNS, timestamp
from linkcheck.options import SPECS
from linkcheck.reports import MEDIA_TYPES, file_ending
from linkcheck.service.config import CLIENT_OPTIONS
from linkcheck.store.database import Store
from tests.service.clients import held, results, submit
from tests.support.doors import wait_until
from tests.support.web import page, redirect, reply


def test_one_link_gets_the_row_that_any_door_gives(api, web, check):
    site = web.site({"/old": redirect("/new", 301), "/new": page()})
    link = site.url("/old").replace("//", "//ann:hunter2@")
    row = api.post("/api/v1/check", json={"url": link}).json()
    [expected] = check(link)
    assert list(row) == [*COLUMNS, "extra"]
    for name in set(COLUMNS) - {"source", "response_ms", "checked_at"}:
        assert row[name] == expected.row()[name], name
    assert "hunter2" not in json.dumps(row)


def test_a_clients_options_apply_to_its_own_call_alone(api, web):
    site = web.site({"/": page("Lamp", "<p>Sold out</p>")})
    options = {"failure_text": ["sold out"], "user_agent": "Shop monitor", "timeout": 99, "retries": 1}
    assert api.post("/api/v1/check", json={"url": site.url(), **options}).json()["reason"] == "failure_text"
    assert results(api, submit(api, [site.url()], **options))[0]["reason"] == "failure_text"
    assert api.post("/api/v1/check", json={"url": site.url()}).json()["reason"] == "ok"
    agents = [seen.headers["user-agent"] for seen in site.requests if seen.target == "/"]
    assert [agent == "Shop monitor" for agent in agents] == [True, True, False]


def test_no_other_option_can_be_set(api):
    for name in SPECS.keys() - (CLIENT_OPTIONS - {"failure_markup"}):
        refused = api.post("/api/v1/runs", json={"links": ["x"], name: "1"})
        assert refused.json() == {"error": {"status": 422, "message": f"{name}: Extra inputs are not permitted"}}


@pytest.mark.parametrize("variable", ["PATH", "NOT_SET_ANYWHERE"])
def test_a_secret_cannot_name_the_services_environment(api, variable):
    refused = api.post("/api/v1/runs", json={"links": ["x"], "callback_secret": f"env:{variable}"})
    assert refused.json()["error"] == {
        "status": 400,
        "message": "callback_secret must be the secret itself, and cannot start with env:",
    }


def test_small_jobs_pass_a_large_one_and_all_share_the_hosts_allowance(service, api, batches, web):
    site = web.site(lambda _: [0.3, page().replace(b"\r\n", b"\r\nConnection: close\r\n", 1)])
    rival = service.client("rival")
    large = [(client, submit(client, [site.url(f"/{n}") for n in range(5000)])) for client in (api, rival, rival)]
    wait_until(lambda: len(site.requests) > 10)
    assert batches.check([site.url(f"/small/{n}") for n in range(5)])["checkedUrlCount"] == 5
    assert api.post("/api/v1/check", json={"url": site.url("/now")}).json()["verdict"] == "ok"
    assert [client.post(f"{run}/cancel").json()["state"] for client, run in large] == ["cancelled"] * 3
    assert 1 < site.most_at_once <= 8


def test_pages_give_each_result_once_even_while_the_run_is_running(api, web):
    release = threading.Event()
    slow = web.site(held(release))
    run = submit(api, ["a", "b", "c", slow.url(), "d", "a"], name="Mixed")
    wait_until(lambda: api.get(run).json()["done"] == 5)
    assert api.get(run).json().items() >= {"name": "Mixed", "state": "running", "total": 6, "verdicts": None}.items()

    pages, after = [], 0
    for number in range(5):
        if number == 3:
            release.set()
            results(api, run)
        body = api.get(f"{run}/results", params={"after": after, "limit": 2}).json()
        pages.append([row["line"] for row in body["results"]])
        after = body["next"]
    assert (pages, after) == ([[1, 2], [3], [], [4, 5], [6]], None)
    assert api.get(run).json()["verdicts"] == {"ok": 1, "broken": 0, "unsure": 0, "invalid": 5, "skipped": 0}
    assert [row["line"] for row in api.get(f"{run}/results?verdict=ok&verdict=broken").json()["results"]] == [4]


def test_an_uploaded_table_keeps_its_columns_and_exports_as_the_command_does(service, api, web, cli, tmp_path):
    site = web.site()
    table = f"Owner,Home,Page\r\nZoë,{site.url()},{site.url()}\r\nBo,{site.url()},{site.url('/gone')}\r\n"
    files = {"file": ("pages.csv", table.encode("utf-8-sig"))}
    accepted = api.post("/api/v1/runs/upload", files=files, data={"column": "Page"}).raise_for_status().json()
    run = f"/api/v1/runs/{accepted['id']}"
    rows = [(row["source"], row["verdict"], row["extra"]["Owner"]) for row in results(api, run)]
    assert rows == [("pages.csv", "ok", "Zoë"), ("pages.csv", "broken", "Bo")]

    for format_, media_type in MEDIA_TYPES.items():
        export = api.get(f"{run}/export", params={"format": format_})
        assert export.headers["content-type"].startswith(media_type)
        assert export.headers["content-disposition"].endswith(f'{file_ending(format_)}"')
        assert format_ == "xlsx" or site.url("/gone") in export.text.replace("\\", "")
    cli("report", accepted["id"], "--db", service.db, "-o", "out.csv")
    assert api.get(f"{run}/export").content == (tmp_path / "out.csv").read_bytes()
    broken = csv.DictReader(io.StringIO(api.get(f"{run}/export?verdict=broken").text))
    assert [row["Owner"] for row in broken] == ["Bo"]


def test_results_go_to_the_callback_signed(api, web):
    receiver = web.site(lambda _: reply(204))
    run = submit(api, ["no link"], callback=receiver.url("/hook"), callback_secret="s3cret")
    [seen] = wait_until(lambda: receiver.requests)
    body = json.loads(seen.body)
    assert (f"/api/v1/runs/{body['run']}", [row["verdict"] for row in body["results"]]) == (run, ["invalid"])
    assert (
        seen.headers["x-linkcheck-signature"] == "sha256=" + hmac.new(b"s3cret", seen.body, hashlib.sha256).hexdigest()
    )


def test_cancelling_keeps_the_results_so_far_and_deleting_does_not(api, batches, web):
    run = submit(api, [web.site(held(threading.Event())).url(), "no link"])
    wait_until(lambda: api.get(run).json()["done"])
    assert api.post(f"{run}/cancel").json()["state"] == "cancelled"
    kept = api.get(f"{run}/results").json()
    assert ([row["line"] for row in kept["results"]], kept["next"]) == ([2], None)
    assert [api.delete(run).status_code, api.get(run).status_code] == [204, 404]

    batches.add(["x"])
    [batch] = api.get("/api/v1/runs").json()["runs"]
    assert api.post(f"/api/v1/runs/{batch['id']}/cancel").status_code == 409


def test_runs_are_listed_newest_first_and_only_to_their_application(service, api):
    runs = [submit(api, ["x"], name=name) for name in "abc"]
    first = api.get("/api/v1/runs?limit=2").json()
    second = api.get(f"/api/v1/runs?limit=2&before={first['next']}").json()
    assert ([run["name"] for run in first["runs"] + second["runs"]], second["next"]) == (["c", "b", "a"], None)

    stranger = service.client("nosy")
    assert stranger.get("/api/v1/runs").json() == {"runs": [], "next": None}
    for method, path in [("GET", ""), ("GET", "/results"), ("GET", "/export"), ("POST", "/cancel"), ("DELETE", "")]:
        assert stranger.request(method, runs[0] + path).status_code == 404
    assert len(results(api, runs[0])) == 1


JSON = {"Content-Type": "application/json"}
BAD_CALLS = [
    ("runs", {"content": "{", "headers": JSON}, 400, "the body is not JSON"),
    ("runs", {"content": "[" * 100_000, "headers": JSON}, 400, "error parsing the body"),
    ("runs", {"data": {"links": "x"}}, 415, "Content-Type: application/json"),
    ("runs", {"json": {"links": []}}, 422, "links: List should have at least 1 item"),
    ("runs", {"json": {"links": ["x", 5]}}, 422, "links.1: Input should be a valid string"),
    ("runs", {"json": {"links": ["x"], "callback": "ftp://a.invalid"}}, 400, "option 'callback'"),
    ("runs", {"content": b" " * 32_000_001, "headers": JSON}, 413, "larger than 32,000,000 bytes"),
    ("check", {"json": {"url": "x", "user_agent": "a\nb"}}, 400, "option 'user_agent'"),
    ("check", {"content": '{"url": "x", "timeout": NaN}', "headers": JSON}, 422, "timeout"),
    ("runs/upload", {"files": {"file": ("empty.txt", b"\n# nothing\n")}}, 400, "there are no links"),
    ("runs/upload", {"files": {"file": ("photo.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(99))}}, 400, "photo.png"),
    ("runs/upload", {"files": {"file": ("big.txt", bytes(32_000_001))}}, 413, "larger than"),
    ("runs/upload", {"files": {"other": ("a.txt", b"x")}}, 422, "file: Field required"),
    ("nothing", {}, 404, "Not Found"),
]


def test_bad_calls_are_refused_with_their_cause_and_leave_nothing(api):
    for path, request, status, cause in BAD_CALLS:
        refused = api.post(f"/api/v1/{path}", **request)
        assert (refused.status_code, refused.json()["error"]["status"]) == (status, status), refused.text
        assert cause in refused.json()["error"]["message"]
    assert api.get("/api/v1/runs").json()["runs"] == []


def test_a_list_of_over_a_million_links_is_refused_whole(api):
    refused = api.post("/api/v1/runs", json={"links": [""] * 1_000_001})
    assert (refused.status_code, "at most 1000000" in refused.text) == (422, True)
    assert api.get("/api/v1/runs").json()["runs"] == []


def test_an_application_with_a_thousand_unfinished_runs_must_wait(service, app, api, batches):
    with Store(service.db) as store:
        rows = [(-n, app, timestamp()) for n in range(1, 1001)]  # They have no links, so they never finish.
        store.execute_values("INSERT INTO submissions (run, app, accepted_at) VALUES {values}", rows)
        native = api.post("/api/v1/runs", json={"links": ["x"]})
        batch = api.post(batches.path, json={"urls": ["x"]})
        submit(service.client("unhindered"), ["x"])
        store.execute("DELETE FROM submissions WHERE run < 0")
    assert (native.status_code, batch.status_code) == (429, 503)
    assert batch.json()["error"]["message"] == "Cannot add URLs: No available quota."


def test_half_a_surrogate_pair_is_a_bad_link_and_no_fault(api):
    assert api.post("/api/v1/check", content=r'{"url": "\ud83d"}', headers=JSON).json()["verdict"] == "invalid"
    accepted = api.post("/api/v1/runs", content=r'{"links": ["\ud83d"]}', headers=JSON).json()
    assert results(api, f"/api/v1/runs/{accepted['id']}")[0]["verdict"] == "invalid"


def test_metrics_follow_the_work(api, web):
    def figure(name):
        return next(float(line.split()[-1]) for line in api.get("/metrics").text.split("\n") if line.startswith(name))

    invalid = 'linkcheck_links_checked_total{verdict="invalid"}'
    wait_until(lambda: figure("linkcheck_runs_running") == 0)  # Earlier tests need not have waited for theirs.
    before = figure(invalid)
    run = submit(api, [web.site(held(threading.Event())).url(), "x", "y"])
    wait_until(lambda: figure(invalid) >= before + 2 and figure("linkcheck_links_waiting") == 1)
    api.delete(run)
    assert (figure("linkcheck_runs_running"), figure("linkcheck_crawl_up")) == (0, 1)
