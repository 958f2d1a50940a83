import csv
import io
import random

import pytest

from linkcheck.items import timestamp
from linkcheck.options import Options
from linkcheck.store.database import Store
from linkcheck.store.history import forget_unchecked
from linkcheck.store.results import read_results, record
from linkcheck.store.reuse import reuse_results
from tests.support.doors import json_lines
from tests.support.stored import start_run, stored_run
from tests.support.web import page, reply

A = "https://a.invalid/"


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "linkcheck.db") as store:
        yield store


def standing(store, run):
    return [(result.history.failed_checks, result.history.link_trend) for result in read_results(store, run.id)]


def test_each_run_keeps_the_history_that_it_saw(store):
    story = [
        (100, "not_found", (1, "newly_broken")),
        (90, "ok", (0, "recovered")),
        (80, "rate_limited", (0, None)),
        (70, "timeout", (1, "newly_broken")),
        (69, "not_found", (2, "still_broken")),
        (68, "our_network", (2, None)),
        (67, "not_found", (3, "still_broken")),
        (33, "not_found", (4, "long_broken")),
        (2, "ok", (0, "recovered")),
        (1, "ok", (0, None)),
    ]
    runs = [stored_run(store, [(A, reason)], hours_ago=hours) for hours, reason, _ in story]
    results = [next(read_results(store, run.id)) for run in runs]
    assert [result.history[2:] for result in results] == [expected for *_, expected in story]
    assert results[7].history[:2] == (results[1].checked_at, results[3].checked_at)
    assert store.execute("SELECT link, last_ok, failed_checks FROM history") == [(A, results[-1].checked_at, 0)]


def test_the_case_and_order_of_failure_texts_start_no_new_history(store):
    for texts in (("Sold out", "gone"), ("GONE", "sold  out")):
        run = stored_run(
            store, [(A, "failure_text"), ("htp://typo", "not_a_link")], options=Options(failure_text=texts)
        )
    assert standing(store, run) == [(2, "still_broken")] * 2


@pytest.mark.parametrize("seed", range(5))
def test_copies_and_replays_count_once_however_they_are_batched(store, seed):
    chance = random.Random(seed)
    failures = {f"{A}{n}": 0 for n in range(6)}
    for _ in range(8):
        reasons = {link: chance.choice(["ok", "not_found", "not_found", "bot_challenge"]) for link in failures}
        links = chance.choices(list(failures), k=20)
        for link in set(links):
            failures[link] = {"ok": 0, "not_found": failures[link] + 1}.get(reasons[link], failures[link])
        run, results = start_run(store, [(link, reasons[link]) for link in links])
        chance.shuffle(results)
        for end in sorted([*chance.sample(range(20), 4), 20, 20]):
            record(store, results[:end])
        run.release()
        assert [failed for failed, _ in standing(store, run)] == [failures[link] for link in links]


@pytest.mark.parametrize(
    ("other", "shares_history", "reused"),
    [
        ({}, True, 1),
        ({"options": {"timeout": 5}}, True, 0),
        ({"options": {"failure_text": ("gone",)}}, False, 0),
        ({"app": "shop"}, False, 0),
        ({"trusted": False}, False, 0),
    ],
)
def test_what_runs_share(store, other, shares_history, reused):
    stored_run(store, [(A, "ok")])
    other = {**other, "options": Options(recheck=True, **other.get("options", {}))}
    run, _ = start_run(store, [(A, "ok")], **other)
    reuse_results(store, run)
    run.release()
    assert run.reused == reused
    broken = stored_run(store, [(A, "not_found")], **other)
    [result] = read_results(store, broken.id)
    assert (result.history.link_trend, bool(result.history.last_ok)) == ("newly_broken", shares_history)


def test_only_a_latest_ok_within_the_age_is_reused(store):
    stored_run(store, [(f"{A}old", "ok")], hours_ago=25)
    stored_run(store, [(f"{A}{name}", "ok") for name in ("fresh", "broke", "doubt")], hours_ago=23)
    stored_run(store, [(f"{A}broke", "not_found"), (f"{A}doubt", "rate_limited")])
    rows = [(f"{A}{name}", "ok") for name in ("old", "fresh", "broke", "doubt", "new", "fresh")]
    run, _ = start_run(store, rows, options=Options.build({"max_age": "24h"}))
    reuse_results(store, run)
    run.release()
    assert [result.line for result in read_results(store, run.id)] == [2, 6]


def test_clients_history_can_be_forgotten_alone(store):
    for app in (None, "shop"):
        stored_run(store, [(A, "ok")], hours_ago=2, app=app)
    assert forget_unchecked(store, timestamp(), clients_only=True) == 1
    assert store.execute("SELECT app FROM history") == [(None,)]


def test_the_views_mask_passwords(store):
    link = "https://me:secret@a.invalid/"
    start_run(store, [(A, "ok", {"extra": {"mirrors": [{"url": link}]}})])[0].release()
    assert store.execute("SELECT extra FROM links") == [('{"mirrors":[{"url":"https://me:***@a.invalid/"}]}',)]
    stored_run(store, [(link, "ok")])
    assert store.execute("SELECT link FROM history") == [("https://me:***@a.invalid/",)]


def test_recheck_max_age_and_report_through_the_commands(cli, web, tmp_path):
    site = web.site({"/good": page(), "/mended": reply(404)})
    (tmp_path / "urls.txt").write_text(f"{site.url('/good')}\n{site.url('/mended')}\n")
    assert cli("check", "urls.txt").returncode == 1
    site.routes["/mended"] = page()
    again = cli("check", "urls.txt", "--recheck", "--history", "-o", "-:csv")
    assert [row["link_trend"] for row in csv.DictReader(io.StringIO(again.stdout))] == ["", "recovered"]
    assert (again.returncode, "1 recovered" in again.stderr) == (0, True)
    reused = cli("check", "urls.txt", "--max-age", "24h", "-o", "-")
    assert (reused.returncode, [row["verdict"] for row in json_lines(reused.stdout)]) == (0, ["ok", "ok"])
    assert (site.targets.count("/good"), site.targets.count("/mended")) == (1, 2)

    listed = [line.split() for line in cli("report").stdout.splitlines()[1:]]
    assert [(run[0], run[3]) for run in listed] == [("1", "1"), ("2", "0"), ("3", "0")]
    assert [row["line"] for row in json_lines(cli("report", "2", "--only", "recovered", "-o", "-").stdout)] == [2]
    assert site.url("/mended") in cli("report", "1").stdout
    for wrong in (["9"], ["1", "-o", "urls.txt:csv"], ["-o", "x.md", "--group-by", "team"], ["--only", "brokn"]):
        refused = cli("report", *wrong)
        assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)


def test_recheck_alone_takes_the_last_run_with_its_rules(cli, web):
    site = web.site({"/good": page(), "/sold": page(body="Sold out")})
    cli("check", site.url("/good"), site.url("/sold"), "mailto:a@a.invalid", "--failure-text", "sold out")
    rows = sorted(json_lines(cli("check", "--recheck", "-o", "-").stdout), key=lambda row: row["line"])
    assert [row["reason"] for row in rows] == ["ok", "failure_text", "not_a_web_link"]
    assert (site.targets.count("/good"), site.targets.count("/sold")) == (1, 2)


def test_prune_loses_nothing_in_silence(cli, store):
    month = 31 * 24
    _, owned, undelivered = (stored_run(store, [(f"{A}{n}", "not_found")], hours_ago=month) for n in range(3))
    start_run(store, [(A, "ok")], hours_ago=month)[0].release()
    stored_run(store, [(A, "ok")])
    store.execute(
        "INSERT INTO outbox (run, url, rules, headers, body, created_at) VALUES (?, '', '', '', '', '')",
        (undelivered.id,),
    )
    lock = store.try_lock(f"run-{owned.id}")

    def left():
        return [id_ for (id_,) in store.execute("SELECT id FROM runs")], len(store.execute("SELECT 1 FROM history"))

    assert "Would drop 3 runs" in cli("prune", "--dry-run", "--force", "--forget").stdout
    assert left() == ([1, 2, 3, 4, 5], 4)
    assert cli("prune").stdout.splitlines() == [
        "Run 2 stays: it is in use.",
        "Run 3 stays: 1 of its callbacks have not been delivered; --force drops it.",
        "Run 4 stays: it is unfinished; --force drops it.",
        "Dropped 1 run with 1 row.",
    ]
    assert left() == ([2, 3, 4, 5], 4)
    cli("prune", "--keep", "1", "--force", "--forget")
    assert (left(), store.execute("SELECT 1 FROM outbox")) == (([2, 5], 1), [])
    assert cli("prune", "--older-than", "30").returncode == 2
    lock.release()


@pytest.mark.parametrize("command", ["report", "prune"])
def test_no_store_is_made_where_there_is_none(cli, tmp_path, command):
    ran = cli(command)
    assert (ran.returncode, "there is no store" in ran.stderr, list(tmp_path.iterdir())) == (2, True, [])
