import hashlib
import hmac
import json
import sqlite3
import time
from contextlib import closing

from linkcheck.items import timestamp
from tests.support.doors import wait_until
from tests.support.web import in_turn, page, reply


def rows_of(receiver):
    once = {seen.headers["x-linkcheck-delivery"]: seen.body for seen in receiver.requests}
    return [row for body in once.values() for row in json.loads(body)["results"]]


def test_results_arrive_in_signed_batches(web, cli, tmp_path, monkeypatch):
    site, receiver = web.site(), web.site(lambda _: reply(204))
    (tmp_path / "list.txt").write_text(f"{site.url()}\n" * 1200)
    monkeypatch.setenv("LINKCHECK_CALLBACK_SECRET", "sesame-seed")
    assert cli("check", "list.txt", "--callback", receiver.url("/in?k=1")).returncode == 0
    assert sorted(row["line"] for row in rows_of(receiver)) == list(range(1, 1201))
    for seen in receiver.requests:
        assert (seen.method, seen.target, seen.headers["content-type"]) == ("POST", "/in?k=1", "application/json")
        assert len(json.loads(seen.body)["results"]) <= 500
        digest = hmac.new(b"sesame-seed", seen.body, hashlib.sha256).hexdigest()
        assert seen.headers["x-linkcheck-signature"] == f"sha256={digest}"
    assert not any(b"sesame-seed" in file.read_bytes() for file in tmp_path.glob("linkcheck.db*"))


def test_a_refused_delivery_is_sent_again_under_the_same_id(web, check):
    receiver = web.site(in_turn(reply(500), reply(200)))
    check(web.site().url(), callback=receiver.url())
    first, second = receiver.requests
    assert (first.body, first.headers) == (second.body, second.headers)
    assert "x-linkcheck-signature" not in first.headers


def test_a_receiver_that_goes_down_and_comes_back_misses_nothing(web, cli, tmp_path):
    site, receiver = web.site(lambda _: page()), web.site(lambda _: reply(200))
    (tmp_path / "list.txt").write_text("".join(site.url(f"/{n}\n") for n in range(60)))
    run = cli.start("check", "list.txt", "--callback", receiver.url(), "--callback-wait", "120")
    wait_until(lambda: receiver.requests)
    receiver.stop()
    wait_until(lambda: len(site.requests) == 60)  # The crawl goes on without it.
    receiver.start()
    assert run.wait(120) == 0
    assert sorted(row["line"] for row in rows_of(receiver)) == list(range(1, 61))


def test_deliveries_outlast_the_run_and_are_sent_once_on_resume(web, cli):
    site, receiver = web.site(), web.site(lambda _: reply(200))
    receiver.stop()
    command = ["check", site.url(), "--callback", receiver.url()]
    first = cli(*command, "--callback-wait", "0.5")
    assert (first.returncode, "--resume sends them" in first.stderr) == (3, True)
    receiver.start()
    assert cli(*command, "--resume").returncode == 0
    assert (len(receiver.requests), len(rows_of(receiver)), len(site.requests)) == (1, 1, 1)


def test_results_that_are_reused_are_announced_too(web, check, tmp_path):
    site, receiver, db = web.site(lambda _: page()), web.site(lambda _: reply(200)), tmp_path / "a.db"
    check(site.url("/a"), db=db)
    check(site.url("/a"), site.url("/b"), db=db, max_age="1h", callback=receiver.url())
    assert (sorted(row["line"] for row in rows_of(receiver)), site.targets) == ([1, 2], ["/a", "/b"])


def test_the_callback_is_the_operators_own_even_where_the_list_is_a_strangers(web, check):
    inner, receiver = web.site(), web.site(lambda _: reply(200))
    public = web.site({"/": reply(200, inner.url(), content_type="text/plain")}, host="127.0.0.2", address="127.0.0.2")
    check(file=public.url(), allow_network="127.0.0.2/32", callback=receiver.url())
    assert [row["reason"] for row in rows_of(receiver)] == ["private_address"]


def test_a_delivery_is_dropped_after_its_life_and_the_run_says_so(web, cli, tmp_path):
    site, receiver = web.site(), web.site(lambda _: reply(500))
    command = ["check", site.url(), "--callback", receiver.url(), "--resume"]
    cli(*command, "--callback-wait", "0.1")
    with closing(sqlite3.connect(tmp_path / "linkcheck.db")) as db, db:
        db.execute("UPDATE outbox SET created_at = ?", (timestamp(time.time() - 7.1 * 86400),))
    tried, done = len(receiver.requests), cli(*command)
    assert (done.returncode, len(receiver.requests), len(site.requests)) == (3, tried + 1, 1)
    assert "dropped undelivered (it answered 500)" in done.stdout
    assert "waited for 7 days were dropped" in done.stderr
