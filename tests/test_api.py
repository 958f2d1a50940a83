import asyncio
import subprocess
import sys
import threading

import pytest

import linkcheck
from tests.support.doors import run_async, wait_until
from tests.support.web import HANG, page


def test_it_can_be_called_again_and_again_and_leaves_no_file(web, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site = web.site()
    for answer, verdict in [(page(), "ok"), (page(body="Closed"), "broken"), (page(), "ok")]:
        site.routes["/"] = answer
        assert linkcheck.check_one(site.url(), failure_text="closed").verdict is linkcheck.Verdict(verdict)
    assert list(tmp_path.iterdir()) == []


def test_every_value_gets_a_result_in_its_place(web):
    link = web.site().url()
    results = linkcheck.check(iter(["", link, None, "# no \ud800 link", float("nan"), link]))
    assert [result.verdict for result in results] == ["skipped", "ok", "skipped", "invalid", "skipped", "ok"]
    assert linkcheck.check([]) == []


def test_it_works_inside_a_running_loop_and_on_threads(web):
    link = web.site().url()

    async def notebook():
        return [linkcheck.check([link]), *await asyncio.gather(*(linkcheck.check_async([link]) for _ in range(2)))]

    assert [results[0].verdict for results in run_async(notebook())] == ["ok"] * 3


def test_results_are_given_as_they_come(web):
    release = threading.Event()
    results = linkcheck.iter_check([web.site({"/": [release, page()]}).url(), web.site().url()], timeout=600)
    assert next(results).line == 2
    release.set()
    assert [result.line for result in results] == [1]


def test_cancelling_stops_the_check(web):
    site = web.site({"/": HANG})

    async def impatient():
        task = asyncio.ensure_future(linkcheck.check_async([site.url()], timeout=3000))
        await asyncio.to_thread(wait_until, lambda: site.requests)
        task.cancel()
        await asyncio.wait([task])
        return task.cancelled()

    assert run_async(impatient())  # The runner waits for the check's thread, so it has ended too.


@pytest.mark.parametrize(
    ("links", "options", "words"),
    [("https://a.invalid", {}, "check_one"), (["a"], {"retrys": 1}, "'retries'"), ([], {"file": "no.txt"}, "no.txt")],
)
def test_a_wrong_call_raises(links, options, words):
    with pytest.raises(linkcheck.LinkcheckError, match=words):
        linkcheck.check(links, **options)


def test_the_callers_process_is_left_as_it_was(web, tmp_path):
    script = (
        f"import linkcheck, logging, sys; print(linkcheck.check_one({web.site().url()!r}).verdict,"
        " 'scrapy' in sys.modules, logging.root.handlers)"
    )
    done = subprocess.run([sys.executable, "-W", "error", "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert (done.stdout, done.stderr) == ("ok False []\n", "")
