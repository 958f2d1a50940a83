import re
import socket

import pytest

from tests.support.doors import free_port, json_lines
from tests.support.portals import KEY, DeadOrAlive, as_json
from tests.support.web import in_turn, page, redirect, reply

PUBLIC = "127.0.0.2"
FAST = ("--allow-network", f"{PUBLIC}/32", "--host-delay", "0")


@pytest.fixture
def work(program):
    def work(site, *flags, key=KEY):
        return program("deadoralive")("--url", site.url(), "--apikey", key, "--port", free_port(), *FAST, *flags)

    return work


@pytest.fixture
def files(web):
    routes = {"/ok": page(), "/denied": reply(403), "/challenge": reply(999)}
    return web.site(routes, host=PUBLIC, address=PUBLIC)


def many(files, count):
    return {f"id{n}": files.url(f"/ok?{n}") for n in range(count)}


@pytest.mark.parametrize("readme", [False, True])
def test_results_are_posted_to_either_kind_of_site(web, files, program, tmp_path, readme):
    inside = web.site()
    links = {name: files.url(f"/{name}") for name in ("ok", "gone", "denied", "challenge")}
    links |= {"junk": "see the report", "empty": None, "inside": inside.url(), "secret": reply(403)}
    portal = DeadOrAlive(links, readme=readme, root="/data/")
    site = web.site(portal)
    done = program("deadoralive")("--url", site.url("/data"), "--apikey", KEY, "--port", free_port(), *FAST)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    posted = {post["resource_id"]: (post["alive"], post["status"], post["reason"]) for post in portal.posts}
    alive, status, reason = posted.pop("inside")
    assert (alive, status, "private address" in reason, inside.requests) == (False, None, True, [])
    assert posted == {
        "ok": (True, 200, "OK"),
        "gone": (False, 404, "Not Found"),
        "denied": (False, 403, "Forbidden"),
        "junk": (False, None, "Invalid URL"),
        "empty": (False, None, "Invalid URL"),
    }
    lines = done.stderr.splitlines()
    assert [bool(re.match(r"[\d :,-]+ - deadoralive - [A-Z]+ - ", line)) for line in lines] == [True] * 9
    assert "1 alive, 5 dead" in lines[-1] and "1 inconclusive (not posted)" in lines[-1]
    assert KEY not in done.stderr and not any("authorization" in seen.headers for seen in files.requests)
    assert list(tmp_path.iterdir()) == []


def test_two_workers_share_the_work(web, files, cli, monkeypatch):
    monkeypatch.setenv("LINKCHECK_DEADORALIVE_APIKEY", KEY)
    portal = DeadOrAlive(many(files, 230))
    url = web.site(portal).url()
    workers = [cli.start("deadoralive", "--url", url, "--port", free_port(), *FAST) for _ in range(2)]
    for worker in workers:
        assert worker.communicate(timeout=180) and worker.returncode == 0
    assert sorted(post["resource_id"] for post in portal.posts) == sorted(portal.links)


@pytest.mark.parametrize(("flags", "posts"), [((), 70), (("--once",), 50)])
def test_a_site_without_leases_is_worked_through_without_looping(web, files, work, flags, posts):
    portal = DeadOrAlive(many(files, 70) | {"never-posted": files.url("/challenge")}, leases=False)
    assert work(web.site(portal), *flags).returncode == 0
    assert len(portal.posts) == posts


def test_a_failed_post_is_retried_and_then_reported(web, files, work):
    site = web.site({"*": DeadOrAlive(many(files, 1)), "/deadoralive/upsert": in_turn(reply(503), as_json(None))})
    assert work(site).returncode == 0
    site = web.site({"*": DeadOrAlive(many(files, 1)), "/deadoralive/upsert": reply(500)})
    done = work(site, "--retries", "1")
    assert (done.returncode, sum(seen.method == "POST" for seen in site.requests)) == (1, 2)
    assert "1 of the results could not be posted" in done.stderr


@pytest.mark.parametrize(
    ("answer", "said"),
    [(reply(403), "--apikey"), (page(), "a web page, not JSON"), (reply(404), "linkcheck ckan"), (None, "not sent")],
)
def test_a_site_that_gives_no_list_is_explained(web, work, answer, said):
    other = web.site()
    done = work(web.site(lambda seen: answer or redirect(other.url(seen.target))))
    assert (done.returncode, other.requests) == (1, [])
    assert said in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(("status", "code"), [(500, 0), (404, 1), (502, 1)])
def test_a_batch_of_only_deleted_resources_is_no_failure_but_a_broken_look_up_is(web, work, status, code):
    portal = DeadOrAlive({"a": reply(status), "b": reply(status)})
    done = work(web.site(portal), "--retries", "0")
    assert (done.returncode, portal.posts, "2 not looked up" in done.stderr) == (code, [], True)


def test_a_taken_port_and_a_wrong_call_have_the_old_exit_codes(web, program):
    site = web.site()
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        done = program("deadoralive")("--url", site.url(), "--port", port)
    assert (done.returncode, site.requests) == (1, [])
    assert done.stderr.startswith(f"Port {port} is already in use.")
    assert program("deadoralive")("--url", "nonsense", "--port", free_port()).returncode == 2


def test_it_is_a_spider_too(web, scrapy, tmp_path):
    portal = DeadOrAlive({})
    site = web.site({"*": portal, "/own.html": page()})
    portal.links["own"] = site.url("/own.html")
    done = scrapy(
        "crawl", "deadoralive", "-a", f"url={site.url()}", "-a", f"apikey={KEY}", "-O", "out.jsonl", "-adb=a.db"
    )
    assert done.returncode == 0, done.stderr
    [row] = json_lines((tmp_path / "out.jsonl").read_text())
    assert (row["resource_id"], row["verdict"], len(portal.posts)) == ("own", "ok", 1)
    assert ["authorization" in seen.headers for seen in site.requests if seen.target == "/own.html"] == [False]
    assert (tmp_path / "a.db").exists() and not any(KEY.encode() in path.read_bytes() for path in tmp_path.iterdir())
