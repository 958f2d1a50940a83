"""Starting, stopping and killing the service."""

import re
import signal
import threading
from collections import Counter

import psutil
import pytest

from linkcheck.items import Link
from linkcheck.options import Options
from linkcheck.store.database import Store
from linkcheck.store.runs import create_run, get_run
from tests.service.clients import Batches, held, results, submit
from tests.support.doors import wait_until
from tests.support.service import Service
from tests.support.web import page

PATIENT = ("--allow-private", "--timeout", 300)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_an_accepted_batch_completes_after_kill_9_with_each_link_counted_once(tmp_path, web):
    release = threading.Event()
    quick = [web.site({f"/{n}": page() for n in range(0, 10, 2)}) for _ in range(10)]
    slow = web.site(held(release))
    urls = [site.url(f"/{n}") for site in (*quick, slow) for n in range(10)]
    with Service(tmp_path, *PATIENT) as service:
        batches = Batches(service.client("ads"))
        under_way = batches.add(urls)
        wait_until(lambda: batches.client.get("/api/v1/runs").json()["runs"][0]["done"] == 100)
        just_accepted = batches.add([slow.url("/late"), "no link"])
        service.kill()
        with Store(service.db) as store:  # As if the kill had come between loading a third and answering for it.
            unanswered = create_run(store, Options(), [Link("", 1, "x")], trusted=False, app="ads")
            unanswered.release()
        release.set()
        service.start()

        done = batches.wait(under_way)
        assert done["checkedUrlCount"] == 110
        assert [item["url"] for item in done["errors"]] == urls[1:100:2]
        assert batches.wait(just_accepted)["checkedUrlCount"] == 2
        assert all(Counter(site.targets)[f"/{n}"] == 1 for site in quick for n in range(10))
        with Store(service.db) as store:
            assert get_run(store, unanswered.id) is None


def test_a_crawl_that_dies_is_replaced_and_one_that_loses_its_parent_ends(tmp_path, web):
    release = threading.Event()
    site = web.site(held(release))
    with Service(tmp_path, *PATIENT) as service:
        api, answers = service.client("app"), []
        run = submit(api, [site.url("/run")])
        asking = threading.Thread(target=lambda: answers.append(api.post("/api/v1/check", json={"url": site.url()})))
        asking.start()
        wait_until(lambda: len(site.requests) == 2)
        service.crawls[0].kill()
        asking.join()
        assert answers[0].status_code == 503
        release.set()
        assert [row["verdict"] for row in results(api, run)] == ["ok"]
        assert "linkcheck_crawl_restarts_total 1.0" in api.get("/metrics").text

        [crawl] = service.crawls
        service.process.kill()
        wait_until(lambda: has_ended(crawl))


def test_the_first_key_is_shown_once_and_a_run_obeys_the_flags_of_the_restart(tmp_path, web):
    site = web.site(held(threading.Event()))
    with Service(tmp_path, *PATIENT) as service:
        api = service.client()
        api.headers["Authorization"] = re.search(r"shown only this once: (\w+)", service.log)[1]
        run = submit(api, [site.url()])
        for stop, flags in ((signal.SIGTERM, ()), (signal.SIGINT, None)):
            [crawl] = service.crawls
            service.process.send_signal(stop)
            assert service.process.wait(90) == 0
            assert has_ended(crawl)
            assert service.log.splitlines()[-1] == f"Serving on {service.url}"
            if flags is not None:
                service.flags = flags
                service.start()
                assert service.log.splitlines()[1:] == [f"Serving on {service.url}"]  # After the way to sign in.
                assert [row["reason"] for row in results(api, run)] == ["private_address"]


def test_a_store_has_one_service_and_commands_can_share_it(service, cli, api):
    second = cli("serve", "--port", 0, "--db", service.db)
    assert (second.returncode, "another service is using" in second.stderr) == (2, True)
    assert cli("check", "mailto:ann@example.com", "--db", service.db).returncode == 0
    assert api.get("/api/v1/runs").json()["runs"] == []


def test_a_port_in_use_is_one_line_and_spends_no_first_key(service, cli):
    done = cli("serve", "--port", service.port)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert "Address already in use" in done.stderr


def test_rendering_without_a_browser_stops_the_start(cli):
    done = cli("serve", "--port", 0, "--render", "-s", "LINKCHECK_CHROMIUM=/nowhere")
    assert (done.returncode, "LINKCHECK_CHROMIUM names /nowhere" in done.stderr) == (2, True)


@pytest.mark.parametrize("line", ['auth = "ann:hunter2"', 'header = ["X-Api-Key: 1"]'])
def test_credentials_for_every_host_stop_the_start(cli, tmp_path, line):
    (tmp_path / "linkcheck.toml").write_text(line)
    done = cli("serve", "--port", 0, "--config", "linkcheck.toml")
    assert (done.returncode, "would be sent to any site that a client names" in done.stderr) == (2, True)
