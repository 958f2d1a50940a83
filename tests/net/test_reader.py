"""Pages and patterns that would take any time or memory."""

import threading

import psutil

from tests.support.doors import json_lines, wait_until
from tests.support.service import Service
from tests.support.web import page, reply

UNCLOSED = "<title>Page not found</title><p>" + "".join(f"<b a={n}>" for n in range(1000))


def test_a_small_page_of_unclosed_tags_gets_its_verdict_in_little_memory(web, cli):
    site = web.site({"/": reply(200, UNCLOSED + "<p>x" * 4000)})
    run, peak = cli.start("check", site.url(), "-o", "-"), 0
    while run.poll() is None:
        peak = max(peak, psutil.Process(run.pid).memory_info().rss)
    assert (json_lines(run.stdout.read())[0]["reason"], peak < 250e6) == ("says_not_found", True)


def test_a_slow_pattern_or_a_huge_tree_costs_one_link_and_no_other(web, check):
    answers = {"/slow": page(body="a" * 100 + "!"), "/huge": reply(200, UNCLOSED + "<p>x" * 2_000_000)}
    site = web.site(answers | {"/match": page(body="aaab"), "*": page()})
    paths = ("/slow", "/huge", "/match", *(f"/{n}" for n in range(10)))
    results = check(*map(site.url, paths), failure_regex="(a+)+b<")
    assert [result.reason for result in results] == ["page_too_complex"] * 2 + ["failure_text"] + ["ok"] * 10


def test_one_clients_huge_page_holds_up_no_other_client(web, tmp_path):
    huge, plain, results = web.site(lambda _: reply(200, "<div>" * 1_900_000)), web.site(), []
    with Service(tmp_path, "--allow-private") as service:
        first, second, [crawl] = service.client("a"), service.client("b"), service.crawls
        asked = {"url": huge.url(), "failure_text": ["sold out"]}
        asking = threading.Thread(target=lambda: results.append(first.post("/api/v1/check", json=asked).json()))
        asking.start()
        [reader] = wait_until(crawl.children)
        reader.suspend()
        assert second.post("/api/v1/check", json={"url": plain.url()}).json()["verdict"] == "ok"
        assert results == []
        reader.kill()
        asking.join()
    assert results[0]["reason"] == "page_too_complex"
