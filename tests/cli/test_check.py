import contextlib
import csv
import os
import pty
import random
import re
import resource
import sqlite3

import pytest

from linkcheck.items import COLUMNS
from tests.support.doors import json_lines
from tests.support.web import page, reply


def test_files_are_in_input_order_and_the_summary_groups_failures(web, cli, tmp_path):
    site = web.site({"/slow": [0.5, page()], "/gone": reply(410)})
    (tmp_path / "list.txt").write_text(f"# ours\n{site.url('/slow')}\n\n{site.url('/gone')}\nnonsense\n")
    run = cli("check", "list.txt", "-o", "out.csv")
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert list(rows[0]) == list(COLUMNS)
    assert [(row["source"], row["line"], row["verdict"]) for row in rows] == [
        ("list.txt", "2", "ok"),
        ("list.txt", "4", "broken"),
        ("list.txt", "5", "invalid"),
    ]
    assert (run.returncode, run.stderr) == (1, "")
    assert run.stdout.startswith(f"broken: not found (1)\n  list.txt:4  {site.url('/gone')}\n")
    assert run.stdout.endswith("Run 1: 3 links, 1 ok, 1 broken, 1 invalid.\n")


def test_a_dash_reads_stdin_and_streams_json_lines(web, cli):
    site = web.site({"/": page(), "/staff": reply(403)})
    run = cli("check", "-", "-o", "-", stdin=f"{site.url()}\n{site.url('/staff')}\ntel:+15550100\n")
    assert {row["line"]: row["verdict"] for row in json_lines(run.stdout)} == {1: "ok", 2: "unsure", 3: "skipped"}
    assert run.returncode == 0


def test_a_run_that_is_mostly_inconclusive_exits_with_3(web, cli):
    site = web.site(lambda _: reply(429, headers={"Retry-After": "9999"}))
    assert cli("check", *(site.url(f"/{n}") for n in range(20))).returncode == 3


@pytest.mark.parametrize("seed", range(3))
def test_every_line_gives_one_row_whatever_it_holds(web, cli, tmp_path, seed):
    rng, site = random.Random(seed), web.site(lambda _: page())
    noise = [*"%[]{}|\\^`<>\"'@:;,?&=#. \t\x1b\x7f\x85\u2028\u202e\ufeffé漢😀", "%zz", "..", "xn--", "//", "a" * 300]
    # Each start either fixes the host, or can lead to none.
    starts = [
        site.url("/"),
        site.url("/"),
        "https://none.invalid/",
        "none.invalid/",
        "mailto:",
        "http://[/",
        "no link ^",
    ]
    lines = [rng.choice(starts) + "".join(rng.choices(noise, k=rng.randrange(6))) for _ in range(300)]
    lines += [*rng.choices(lines, k=60), site.url("/") + "x" * 70_000, "", "   ", "# a comment"]
    rng.shuffle(lines)
    (tmp_path / "list.txt").write_text("\n".join([site.url("/first"), *lines]), "utf-8")
    run = cli(
        "check", "list.txt", "-o", "out.jsonl", "-o", "-", "-s", "DOWNLOAD_DELAY=0", "-s", "AUTOTHROTTLE_ENABLED=0"
    )
    expected = [1, *(n for n, line in enumerate(lines, 2) if line.strip() and not line.startswith("#"))]
    rows = json_lines((tmp_path / "out.jsonl").read_text("utf-8"))
    assert [row["line"] for row in rows] == expected == sorted(row["line"] for row in json_lines(run.stdout))
    assert {row["reason"] for row in rows} == {"ok", "no_such_host", "not_a_link", "not_a_web_link", "too_long"}
    assert not re.search("[\x1b\x7f\x85\u202e]|Traceback", run.stderr)


def test_a_link_that_stands_many_times_is_fetched_once(web, check):
    site = web.site()
    assert [result.line for result in check(*[site.url()] * 2500)] == list(range(1, 2501))
    assert len(site.requests) == 1


def test_a_password_is_masked_in_rows_logs_and_the_view(web, cli, tmp_path):
    site = web.site({"/": reply(404)})
    link = site.url().replace("//", "//ann:hunter2@")
    run = cli("check", link, link.replace("hunter2", "hunter2/x"), "-o", "out.json", "-s", "LOG_LEVEL=DEBUG")
    with contextlib.closing(sqlite3.connect(tmp_path / "linkcheck.db")) as db:
        shown = [run.stdout, (tmp_path / "out.json").read_text(), str(db.execute("SELECT * FROM results").fetchall())]
    assert all("ann:***@" in text and "hunter2" not in text for text in [*shown, run.stderr])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["ursl.txt"], "ursl.txt: No such file"),
        (["lists/may"], "lists/may: No such file"),
        (["picture.png"], "picture.png"),
        (["empty.txt"], "no links in empty.txt"),
        ([], "no list was given"),
        (["list.txt", "--timeot", "5"], "--timeout"),
        (["list.txt", "--timeout", "soon"], "'timeout': expected a time"),
        (["list.txt", "--failure-regex", "("], "regular expression"),
        (["list.txt", "--user-agent", "a\r\nX-Evil: 1"], "one line"),
        (["list.txt", "--db", "list.txt"], "not a linkcheck store"),
        (["list.txt", "--db", "nowhere/a.db"], "cannot open the store"),
    ],
)
def test_a_wrong_call_is_one_line_and_fetches_nothing(web, cli, tmp_path, arguments, words):
    site = web.site()
    (tmp_path / "list.txt").write_text(site.url() + "\n" * 2000)
    (tmp_path / "empty.txt").write_text("# nothing\n")
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + random.Random(0).randbytes(3000))
    run = cli("check", *arguments)
    assert (run.returncode, run.stdout, run.stderr.count("\n"), site.requests) == (2, "", 1, [])
    assert words in run.stderr


def test_a_full_disk_is_one_line_and_the_run_can_be_resumed(web, cli, tmp_path):
    (tmp_path / "list.txt").write_text("".join(f"mailto:{n}@a.invalid\n" for n in range(6000)))

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    run = cli("check", "list.txt", preexec_fn=little_room)
    assert (run.returncode, run.stderr.count("\n"), "cannot use the store" in run.stderr) == (3, 1, True)
    assert cli("check", "list.txt", "--resume").stdout == "Run 1: 6,000 links, 0 ok, 6,000 skipped.\n"


def test_a_terminal_gets_a_progress_bar(web, cli):
    site = web.site(lambda _: page())
    screen, terminal = pty.openpty()
    links = [site.url(f"/{n}") for n in range(30)]
    run = cli.start("check", *links, stderr=terminal, env=os.environ | {"TERM": "xterm", "COLUMNS": "100"})
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while data := os.read(screen, 65_536):
            shown += data
    os.close(screen)
    assert re.search(r"30/30 +\d+/s +0 broken +\d:\d\d:\d\d +left", re.sub(r"\x1b\[[\d;?]*\w", "", shown.decode()))
    assert run.wait(90) == 0


def test_the_demo_shows_every_verdict_and_leaves_nothing_behind(cli, tmp_path):
    run = cli("demo", "-o", "-")
    assert {row["verdict"] for row in json_lines(run.stdout)} == {"ok", "broken", "unsure", "invalid", "skipped"}
    assert (run.returncode, list(tmp_path.iterdir())) == (0, [])


def test_the_summary_survives_a_terminal_that_lacks_a_links_letters(cli):
    run = cli("check", "https://none.invalid/Москва", env=os.environ | {"PYTHONIOENCODING": "latin-1"})
    assert (run.returncode, run.stderr, "none.invalid/\\u041c" in run.stdout) == (1, "", True)
