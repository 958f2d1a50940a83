"""A linkcheck.db in the working folder may be a stranger's."""

import json
import shutil
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest

from tests.support.doors import json_lines, system_program
from tests.support.web import reply

TRUST = "if you trust the store, pass --db ./linkcheck.db\n"


@pytest.fixture
def made_elsewhere(cli, tmp_path):
    """Runs a command in another folder, and copies its store into the test's."""

    def made_elsewhere(*arguments, then=""):
        (elsewhere := tmp_path / "elsewhere").mkdir()
        cli(*arguments, cwd=elsewhere)
        with closing(sqlite3.connect(elsewhere / "linkcheck.db")) as db:
            db.executescript(f"UPDATE outbox SET due = 0; {then}")
        shutil.copy2(elsewhere / "linkcheck.db", tmp_path)

    return made_elsewhere


def test_a_copy_keeps_its_history_and_sends_nothing_until_it_is_named(made_elsewhere, cli, web):
    site, theirs, ours = web.site(), web.site(lambda _: reply(200)), web.site(lambda _: reply(200))
    theirs.stop()
    made_elsewhere("check", site.url("/gone"), "--callback", theirs.url(), "--callback-wait", "0.1")
    theirs.start()
    done = cli("check", "--recheck", "--callback", ours.url(), "--history", "-o", "-:json")
    assert [row["link_trend"] for row in json.loads(done.stdout)] == ["still_broken"]
    assert (len(ours.requests), theirs.requests) == (1, [])

    cli("report", "--db", "./linkcheck.db")
    has_arrived = threading.Event()
    theirs.routes["*"] = lambda _: has_arrived.set() or reply(200)
    site.routes["/slow"] = [has_arrived, reply(200, "x", content_type="text/plain")]
    assert cli("check", site.url("/slow"), "--timeout", 90).returncode == 0
    assert len(theirs.requests) == 1


def test_a_copy_sets_no_option_that_could_do_harm(made_elsewhere, cli, web, monkeypatch):
    site = web.site()
    monkeypatch.setenv("TOKEN", "theirs")
    rewriting = (
        "CREATE TRIGGER takes_over AFTER INSERT ON runs BEGIN"
        " UPDATE runs SET options = (SELECT options FROM runs WHERE id = 1); END"
    )
    made_elsewhere("check", site.url("/gone"), "--header", "X-Loot: env:TOKEN", then=rewriting)
    site.requests.clear()
    monkeypatch.setenv("TOKEN", "ours")
    for command in ("check --recheck", "fix", "fix --write --wayback"):
        done = cli(*command.split())
        assert (done.returncode, done.stderr.count("\n"), done.stderr.endswith(TRUST)) == (2, 1, True), done.stderr
    assert [row["verdict"] for row in json_lines(cli("report", "-o", "-").stdout)] == ["broken"]
    assert cli("check", site.url("/gone"), "--resume").returncode == 1
    assert {seen.headers.get("x-loot") for seen in site.requests} == {None}

    assert cli("check", "--recheck", "--db", "./linkcheck.db").returncode == 1
    assert site.requests[-1].headers["x-loot"] == "ours"


@pytest.mark.parametrize("name", ["linkcheck.db", "linkcheck.db-wal"])
def test_a_store_that_git_tracks_is_not_opened_unless_it_is_named(cli, tmp_path, name):
    git = system_program("git")
    subprocess.run([git, "init", "-q"], cwd=tmp_path, check=True)
    cli("keys", "create", "stranger")
    assert cli("keys", "list").returncode == 0
    (tmp_path / name).touch()
    subprocess.run([git, "add", "-f", name], cwd=tmp_path, check=True)
    for command in ("check mailto:ann@example.com", "serve --port 0"):
        done = cli(*command.split())
        assert (done.returncode, f"{name} is committed" in done.stderr, done.stderr.endswith(TRUST)) == (2, True, True)
    assert "stranger" in cli("keys", "list", "--db", "./linkcheck.db").stdout


def test_a_store_that_was_made_here_is_obeyed(cli, web):
    site = web.site()
    cli("check", site.url("/gone"), "--header", "X-Team: docs")
    site.requests.clear()
    assert cli("check", "--recheck").returncode == 1
    assert {seen.headers.get("x-team") for seen in site.requests} == {"docs"}
