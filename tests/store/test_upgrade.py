"""format1.sql is a store that the first release's own commands made: two runs of a table, the second with a callback
that was down; a run that was killed; and a service with a key, an unfinished batch, two watches and a waiting alert.
Its links are under .invalid, and were reached through a proxy."""

import json
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.service.clients import BASE
from tests.support.doors import json_lines, wait_until
from tests.support.service import Service
from tests.support.web import page, reply

TABLE = "Campaign,URL\nSpring,http://shop.invalid/a#top\nÉté,HTTP://SHOP.invalid/gone\n"
TABLE += "Autumn,http://me:secret@shop.invalid/a\nWinter,nonsense\n"
LIST = "http://shop.invalid/a\nhttp://slow.invalid/b\nhttp://slow.invalid/b#one\nHTTP://SLOW.invalid:80/b\n"
LIST += "http://slow.invalid/gone\n"
APP = """
webhook: {callback_url: 'http://receiver.invalid/alerts', secret_token: s}
schedule: [{interval: '0 0 29 2 MON#5'}]
conditions: [{condition: broken, failures: 1}, {condition: changed}]
"""


def sql(db, statement):
    with closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def db(tmp_path):
    with closing(sqlite3.connect(tmp_path / "linkcheck.db")) as connection:
        connection.executescript(
            "PRAGMA journal_mode = WAL;" + Path(__file__).with_name("format1.sql").read_text("utf-8")
        )
    return tmp_path / "linkcheck.db"


@pytest.fixture
def proxy(web, monkeypatch):
    site = web.site(lambda seen: reply(404) if "gone" in seen.target else page())
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{site.port}")
    return site


def test_every_row_of_the_views_stays_as_it_was(db, cli):
    views = ("SELECT * FROM results ORDER BY run, line", "SELECT * FROM history ORDER BY link, app")
    before = [sql(db, view) for view in views]
    assert cli("report").stdout.count("unfinished") == 2
    assert ([sql(db, view) for view in views], [len(rows) for rows in before]) == (before, [10, 5])


def test_histories_carry_on_and_results_are_reused(db, cli, proxy, tmp_path):
    (tmp_path / "ads.csv").write_text(TABLE, "utf-8")
    rows = json_lines(cli("check", "ads.csv", "--recheck", "--history", "-o", "-:jsonl").stdout)
    assert {row["Campaign"]: row["failed_checks"] for row in rows} == {
        "Spring": 0,
        "Été": 3,
        "Autumn": 0,
        "Winter": 1,
    }
    assert [target for target in proxy.targets if "shop" in target] == [
        "http://shop.invalid/gone"
    ] * 2  # With its second look.


def test_the_unfinished_run_is_resumed_with_one_fetch_for_each_address(db, cli, proxy, tmp_path):
    (tmp_path / "list.txt").write_text(LIST)
    run = cli("check", "list.txt", "--timeout", "600", "--resume", "-o", "out.jsonl")
    rows = json_lines((tmp_path / "out.jsonl").read_text())
    assert run.stdout.splitlines()[-1] == "Run 3: 5 links, 4 ok, 1 broken."
    assert ([row["input"] for row in rows], rows[2]["url"]) == (LIST.split(), "http://slow.invalid/b#one")
    assert sorted(target for target in proxy.targets if "slow" in target) == [
        "http://slow.invalid/b",
        "http://slow.invalid/gone",
    ]


def test_the_service_keeps_its_key_batch_watches_and_deliveries(db, proxy, tmp_path):
    (tmp_path / "apps").mkdir()
    (tmp_path / "apps/shop.yml").write_text(APP)
    [(batch,)] = sql(db, "SELECT batch FROM submissions")
    with Service(tmp_path, "--allow-private", "--apps", "apps", "--keep-days", 3650) as service:
        api = service.client()
        api.headers["Authorization"] = "Bearer the-key-of-the-shop"
        wait_until(lambda: api.get(f"{BASE}/account/7/batchoperation/{batch}").json()["status"] == "COMPLETE")
        assert api.post("/api/v1/watches/1/check").status_code == 202
        wait_until(lambda: not api.get("/api/v1/watches/1").json()["checking"] and not sql(db, "SELECT 1 FROM outbox"))
        assert [watch["state"] for watch in api.get("/api/v1/watches").json()["watches"]] == ["broken", "ok"]
    delivered = {seen.target.rpartition("/")[2]: json.loads(seen.body) for seen in proxy.requests if seen.body}
    # The page is as it was, so the stored digest must match and `changed` must not fire.
    assert (delivered["alerts"]["condition"], len(delivered["results"]["results"]) > 0) == ("broken", True)


def test_a_large_store_shows_progress_and_a_kill_in_the_middle_loses_nothing(db, cli):
    sql(
        db,
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200000)"
        " INSERT INTO links (run, source, line, input, target, host)"
        " SELECT 3, 'list.txt', i, 'http://a.invalid/#' || i, 'http://a.invalid/#' || i, 'a.invalid' FROM n",
    )
    inputs = sql(db, "SELECT id, input, target FROM links")
    upgrading = cli.start("report")
    assert [upgrading.stderr.readline()[-4:] for _ in range(2)] == [" 0%\n", "49%\n"]
    upgrading.send_signal(signal.SIGKILL)
    upgrading.wait()
    assert cli("report").returncode == 0
    assert sql(db, "SELECT id, input, written FROM links") == inputs
    assert sql(db, "SELECT DISTINCT target FROM links WHERE host = 'a.invalid'") == [("http://a.invalid/",)]


def test_a_run_with_an_option_that_this_version_does_not_know_can_be_reported(db, cli):
    sql(db, "UPDATE runs SET options = json_set(options, '$.from_another_version', 1)")
    assert len(json_lines(cli("report", "1", "-o", "-").stdout)) == 4
