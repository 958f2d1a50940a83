import json
import random
import signal
import socket
import subprocess
import threading

import pytest

from linkcheck.cluster.split import Splitter
from linkcheck.lists import given_links
from linkcheck.options import Options
from linkcheck.store.database import Store
from linkcheck.store.runs import create_run
from tests.support.doors import Program, free_port, json_lines, wait_until
from tests.support.warcs import read_warc
from tests.support.web import page, reply

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
SMALL_PARTS = ("-s", "LINKCHECK_PART_LINKS=10", "-s", "LINKCHECK_PART_LINKS_PER_HOST=5")


def listens(port):
    with socket.socket() as probe:
        return not probe.connect_ex(("127.0.0.1", port))


class Cluster:
    def __init__(self, folder, workers=2):
        self.dask, port = Program("dask", folder), free_port()
        self.address = f"tcp://127.0.0.1:{port}"
        self.start("scheduler", "--port", port)
        wait_until(lambda: listens(port))
        self.workers = [self.add_worker() for _ in range(workers)]

    def start(self, *arguments):
        loopback = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
        return self.dask.start(*arguments, *loopback, **QUIET)

    def add_worker(self):
        return self.start("worker", self.address, "--no-nanny", "--nthreads", 1, "--local-directory", self.dask.folder)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("dask"))
    yield cluster
    cluster.dask.kill_started()


@pytest.fixture
def empty_cluster(tmp_path):
    cluster = Cluster(tmp_path, workers=0)
    yield cluster
    cluster.dask.kill_started()


def held_sites(web, tmp_path):
    """Four hosts with ten links each. The last five of each are answered only once the event is set."""
    go, held = threading.Event(), set()

    def route(seen):
        if seen.target >= "/5":
            held.add(seen.headers["host"])
        return [go, reply(404)] if seen.target >= "/5" else page()

    sites = [web.site(route) for _ in range(4)]
    links = [site.url(f"/{n}") for site in sites for n in range(10)]
    (tmp_path / "list.txt").write_text("\n".join([*links, links[0], "nonsense"]))
    return go, held


def verdicts(rows):
    return [row["verdict"] for row in sorted(rows, key=lambda row: row["line"])]


EXPECTED = [*(["ok"] * 5 + ["broken"] * 5) * 4, "ok", "invalid"]


def test_a_killed_worker_loses_and_doubles_no_row(cluster, web, cli, tmp_path):
    go, held = held_sites(web, tmp_path)
    receiver = web.site(lambda _: reply(200))
    flags = ("--cluster", cluster.address, "--callback", receiver.url(), "--timeout", 300, "-o", "-", *SMALL_PARTS)
    job = cli.start("check", "list.txt", *flags)
    wait_until(lambda: len(held) == 4)  # More hosts than a part holds, so both workers are in the middle of one.
    cluster.workers.pop().kill()
    go.set()
    out, err = job.communicate(timeout=180)
    cluster.workers.append(cluster.add_worker())
    assert (job.returncode, verdicts(json_lines(out))) == (1, EXPECTED), err
    assert verdicts(row for seen in receiver.requests for row in json.loads(seen.body)["results"]) == EXPECTED


def test_an_interrupted_run_is_resumed(cluster, web, cli, tmp_path):
    go, held = held_sites(web, tmp_path)
    flags = ("list.txt", "--cluster", cluster.address, "--timeout", 300, "-o", "-", *SMALL_PARTS)
    job = cli.start("check", *flags)
    wait_until(lambda: held)
    job.send_signal(signal.SIGINT)
    _, err = job.communicate(timeout=180)
    assert job.returncode == 3 and "Traceback" not in err, err
    go.set()
    done = cli("check", *flags, "--resume")
    assert (done.returncode, verdicts(json_lines(done.stdout))) == (1, EXPECTED), done.stderr


def test_archives_are_written_by_the_workers(cluster, web, cli, tmp_path):
    (tmp_path / "list.txt").write_text("\n".join(web.site().url() for _ in range(3)))
    done = cli("archive", "list.txt", "--to", "out", "--cluster", cluster.address, "-o", "-")
    assert done.returncode == 0, done.stderr
    assert [len(read_warc(tmp_path / "out" / row["warc_object"])) for row in json_lines(done.stdout)] == [1, 1, 1]


def test_what_a_worker_remarks_reaches_the_summary(cluster, web, cli):
    archive = web.site(lambda _: reply(502))
    wayback = ("--wayback", "-s", f"LINKCHECK_WAYBACK_URL={archive.url()}", "-s", "LINKCHECK_WAYBACK_DELAY=0")
    done = cli("check", web.site().url("/gone"), "--cluster", cluster.address, *wayback)
    assert "On a worker: Look-ups in the Wayback Machine that failed: 1." in done.stdout, done.stderr


def test_a_folder_that_a_worker_lacks_is_refused(empty_cluster, web, cli, tmp_path):
    job = cli.start("archive", web.site().url(), "--to", "out", "--cluster", empty_cluster.address)
    assert "no workers yet" in job.stderr.readline()
    (tmp_path / "out").rmdir()
    empty_cluster.add_worker()
    _, err = job.communicate(timeout=180)
    assert job.returncode == 3 and "a worker has no folder" in err and not (tmp_path / "out").exists(), err


def test_a_run_that_loses_its_scheduler_can_be_finished_without_one(empty_cluster, web, cli, tmp_path):
    go, held = held_sites(web, tmp_path)
    empty_cluster.add_worker()
    flags, quickly = ("list.txt", "--timeout", 300, "-o", "-"), ("-s", "LINKCHECK_CLUSTER_CONNECT_WAIT=5")
    job = cli.start("check", *flags, *quickly, "--cluster", empty_cluster.address)
    wait_until(lambda: held)
    empty_cluster.dask.kill_started()
    _, err = job.communicate(timeout=180)
    assert job.returncode == 3 and "the cluster failed" in err and "Traceback" not in err, err
    go.set()
    done = cli("check", *flags, *quickly, "--resume")
    assert (verdicts(json_lines(done.stdout)), "Run 1:" in done.stderr) == (EXPECTED, True), done.stderr


def test_a_scheduler_that_is_not_there_is_explained(web, cli):
    address = f"tcp://127.0.0.1:{web.refusing_port()}"
    done = cli("check", "http://a.invalid/", "--cluster", address, "-s", "LINKCHECK_CLUSTER_CONNECT_WAIT=0.5")
    assert done.returncode == 3 and "cannot reach a Dask scheduler" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("seed", range(10))
def test_each_input_is_in_one_part_and_no_host_in_two_at_once(tmp_path, seed):
    rng = random.Random(seed)
    links = [rng.choice(["", f"http://h{int(rng.paretovariate(1))}.invalid/{rng.randrange(40)}"]) for _ in range(400)]
    with Store(tmp_path / "store.db") as store:
        run = create_run(store, Options(), given_links(links, "list"))
        splitter = Splitter(store, run.id, rng.randint(1, 50), rng.randint(1, 10))
        under_way, lines, distinct = [], [], 0
        while (share := splitter.take()) or under_way:
            if share:
                hosts = {link.input.rpartition("/")[0] for link in share.links.values()}
                assert not any(hosts & others for others, _ in under_way)
                under_way.append((hosts, share))
                lines += [link.line for link in share.links.values()]
                distinct += len({link.input for link in share.links.values()})
            if not share or rng.random() < 0.4:
                splitter.give_back(under_way.pop(rng.randrange(len(under_way)))[1].unfinished)
        run.release()
    assert (sorted(lines), distinct) == (list(range(1, 401)), len(set(links)))
