import signal
import sqlite3
import threading
from contextlib import closing, suppress

import pytest

from tests.support.doors import json_lines, wait_until
from tests.support.web import page


def stored(folder):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{folder}/linkcheck.db?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM results").fetchone()[0]
    return 0


class HalfDone:
    """A list whose first 20 links answer at once, while its last 20 wait to be released."""

    def __init__(self, web, folder):
        self.folder, self.release = folder, threading.Event()
        self.quick, self.held = web.site(lambda _: page()), web.site(lambda _: [self.release, page()])
        self.links = [site.url(f"/{n % 10}") for site in (self.quick, self.held) for n in range(20)]
        (folder / "list.txt").write_text("\n".join(self.links))

    def wait(self):
        wait_until(lambda: stored(self.folder) == 20 and self.held.requests)


@pytest.fixture
def half(web, tmp_path):
    return HalfDone(web, tmp_path)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_is_finished_with_no_row_lost_or_doubled(half, cli, tmp_path, stop):
    command = ["check", "list.txt", "--timeout", "600", "-o", "out.jsonl"]
    run = cli.start(*command)
    half.wait()
    run.send_signal(stop)
    out, err = run.communicate(timeout=90)
    if stop != signal.SIGKILL:
        assert (run.returncode, err, "20 not checked" in out) == (3, "", True)
    half.release.set()
    assert cli(*command, "--resume").returncode == 0
    rows = json_lines((tmp_path / "out.jsonl").read_text())
    assert [(row["line"], row["input"], row["verdict"]) for row in rows] == [
        (line, link, "ok") for line, link in enumerate(half.links, 1)
    ]
    assert (len(half.quick.requests), stored(tmp_path)) == (10, 40)
    assert list(tmp_path.glob("*.lock")) == []


def test_the_spider_replays_stored_rows_to_its_feeds(half, scrapy, tmp_path):
    command = ["crawl", "check", "-a", "file=list.txt", "-a", "timeout=600", "-O", "out.jsonl"]
    run = scrapy.start(*command)
    half.wait()
    run.send_signal(signal.SIGINT)
    assert run.wait(90) == 1
    half.release.set()
    assert scrapy(*command, "-a", "resume=1").returncode == 0
    assert sorted(row["line"] for row in json_lines((tmp_path / "out.jsonl").read_text())) == list(range(1, 41))


def test_a_run_with_a_living_owner_is_not_taken(half, cli, tmp_path):
    command = ["check", "list.txt", "--timeout", "600"]
    first = cli.start(*command)
    half.wait()
    second = cli.start(*command, "--resume")
    wait_until(lambda: stored(tmp_path) == 40)
    half.release.set()
    assert (first.wait(90), second.wait(90), stored(tmp_path)) == (0, 0, 80)


@pytest.mark.parametrize("change", ["list", "options"])
def test_another_list_or_other_options_make_a_new_run(web, cli, change):
    site = web.site(lambda _: page())
    cli("check", "-", stdin=site.url("/a"))
    link, options = (site.url("/b"), []) if change == "list" else (site.url("/a"), ["--failure-text", "gone"])
    again = cli("check", "-", "--resume", *options, stdin=link)
    assert (again.stdout, "a new one starts" in again.stderr) == ("Run 2: 1 link, 1 ok.\n", True)


def test_a_complete_run_is_not_passed_off_as_new(web, cli, scrapy, check, tmp_path):
    site = web.site()
    doors = [
        lambda: cli("check", site.url(), "--resume", "-o", "out.csv"),
        lambda: scrapy("crawl", "check", f"-aurls={site.url()}", "-aresume=1", "-O", "out.csv"),
        lambda: check(urls=site.url(), resume=True, db=tmp_path / "linkcheck.db"),
    ]
    for number, door in enumerate([*doors, doors[0]], 1):
        door()
        assert (len(site.requests), stored(tmp_path)) == (number, number)


def test_a_run_whose_outputs_failed_is_resumed_to_write_them(web, cli, scrapy, tmp_path):
    def obstruct(_):
        (tmp_path / "out.csv").mkdir()
        return page()

    site = web.site(obstruct)
    command = ["check", site.url(), "--resume", "-o", "out.csv"]
    assert cli(*command).returncode == 3
    (tmp_path / "out.csv").rmdir()
    assert (cli(*command).returncode, len(site.requests)) == (0, 1)
    assert site.url() in (tmp_path / "out.csv").read_text()
