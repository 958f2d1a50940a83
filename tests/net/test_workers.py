"""Downloading in worker processes. A crawl starts them when it is busy, which is here made to mean at once."""

import random
import threading

import psutil
import pytest

from tests.support.doors import json_lines, wait_until
from tests.support.warcs import read_warc
from tests.support.web import page, redirect, reply

BUSY_AT_ONCE = (
    "from linkcheck.net import workers\nworkers.BUSY_REQUESTS, workers.BUSY_SECONDS = 2, 3600\nclass Eager: ...\n"
)


@pytest.fixture
def start(cli, tmp_path, monkeypatch):
    """A run that begins with links to a stalled host, which keep it from reaching `links` until its workers are up."""
    (tmp_path / "eager.py").write_text(BUSY_AT_ONCE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))

    def start(web, links, command=("check",)):
        go_on = threading.Event()
        doorways = [web.site({"/": [go_on, redirect(link)]}) for link in links]
        settings = ["-s", 'EXTENSIONS={"eager.Eager": 0}', "-s", "LINKCHECK_WORKERS=2", "--timeout", "600"]
        run = cli.start(*command, *(site.url() for site in doorways), "-o", "out.jsonl", *settings)
        workers = wait_until(lambda: len(found := psutil.Process(run.pid).children()) == 2 and found)
        wait_until(lambda: all(is_waiting(worker) for worker in workers))
        go_on.set()
        return run, workers

    return start


def is_waiting(worker):
    """It has made its event loop, which is the last thing that it does before it serves."""
    return worker.num_fds() > 6 and worker.status() == psutil.STATUS_SLEEPING


def connected_to(workers, site):
    return [w for w in workers if any(c.raddr and c.raddr.port == site.port for c in w.net_connections())]


def test_workers_download_and_a_hosts_allowance_holds_across_them(web, start, tmp_path):
    release = threading.Event()
    target = web.site(lambda _: [release, page()])
    dead = f"http://dead.localhost:{web.refusing_port()}/"
    run, workers = start(web, [*(target.url(f"/{n}") for n in range(20)), dead])
    wait_until(lambda: len(target.requests) == 8)
    assert len(connected_to(workers, target)) == 1
    release.set()
    assert (run.communicate(timeout=120)[1], run.returncode, target.most_at_once) == ("", 1, 8)
    assert [row["reason"] for row in json_lines((tmp_path / "out.jsonl").read_text())] == ["ok"] * 20 + ["refused"]
    assert not any(worker.is_running() for worker in workers)


@pytest.mark.parametrize("command", [("check", "--warc", "out/run.warc.gz"), ("archive", "--to", "out")])
def test_workers_hand_over_whole_bodies_of_any_size_to_an_archive(web, start, tmp_path, command):
    release = threading.Event()
    bodies = {f"/{size}": random.Random(size).randbytes(size) for size in (0, 64_000, 64_001, 2_000_000, 2_345_678)}
    target = web.site({path: [release, reply(200, body, content_type="a/b")] for path, body in bodies.items()})
    run, workers = start(web, list(map(target.url, bodies)), command)
    wait_until(lambda: len(target.requests) == len(bodies))
    assert len(connected_to(workers, target)) == 1
    release.set()
    assert (run.communicate(timeout=120)[1], run.returncode) == ("", 0)
    records = [record for file in tmp_path.glob("out/*.warc.gz") for record in read_warc(file)]
    payloads = [record.payload for record in records if record.kind == "response" and record.status == 200]
    assert sorted(payloads, key=len) == list(bodies.values())


def test_a_worker_that_dies_costs_no_link(web, start, tmp_path):
    release = threading.Event()
    target = web.site(lambda _: [release, page()])
    run, workers = start(web, [target.url(f"/{n}") for n in range(4)])
    wait_until(lambda: len(target.requests) == 4)
    connected_to(workers, target)[0].kill()
    wait_until(lambda: len(target.requests) == 8)
    release.set()
    assert (run.communicate(timeout=120), run.returncode) == (
        ("Warnings: 4 leaves site.\nRun 1: 4 links, 4 ok.\n", ""),
        0,
    )


def test_workers_end_with_a_crawl_that_is_killed(web, start):
    target = web.site(lambda _: [threading.Event()])
    run, workers = start(web, [target.url("/a"), target.url("/b")])
    run.kill()
    wait_until(lambda: all(not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE for worker in workers))
