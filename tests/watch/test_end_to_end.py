import hmac
import json
import re
import shutil
import sqlite3
import subprocess
import sys
import threading
from urllib.parse import quote

import httpx

from tests.support.doors import ROOT, wait_until
from tests.support.watching import EVERY_SECOND, Watching
from tests.support.web import HANG, page, reply

GONE = {"linkRegex": r"^https?:\/\/", "condition": "check404", "removeIfApplies": True}


def test_a_link_that_turns_into_a_404_is_told_of_and_removed(watching, web):
    site = web.site({"/a": page()})
    link = site.url("/a?x=~1*&y=é#top")
    watching.describe("bridge", GONE, "broken", schedule=EVERY_SECOND)
    client = watching.start().client("bridge")
    assert client.post("/links", data={"url": link}).json() == {"type": "success"}
    wait_until(lambda: watching.listed("bridge", state="ok"))
    assert not watching.receiver.requests

    del site.routes["/a"]
    assert wait_until(lambda: watching.alerts("bridge")) == [(link, "check404", True)]
    [seen] = watching.receiver.requests
    encoded = f"http%3A%2F%2F{site.host}%3A{site.port}%2Fa%3Fx%3D%7E1*%26y%3D%C3%A9%23top"
    exact = re.escape(f'{{"link":"{encoded}","condition":"check404","timestamp":') + r'\d{10},"data":true}'
    assert re.fullmatch(exact, seen.body.decode())
    assert seen.headers["content-type"] == "application/json"
    assert watching.listed("bridge") == []
    assert client.delete("/links/" + quote(link, safe="")).status_code == 404
    watching.service.process.terminate()
    watching.service.process.wait()
    assert "Traceback" not in watching.service.log


def test_alerts_outlive_a_receiver_that_is_down_and_a_killed_service(watching, web, cli):
    site, mailbox = web.site({"/a": page()}), web.site(lambda _: reply(500))
    watching.describe("bridge", GONE, schedule=EVERY_SECOND, notify=f"json://127.0.0.1:{mailbox.port}/hush")
    watching.receiver.routes["*"] = reply(503)
    link = site.url("/a").replace("://", "://ann:hunter2@")
    watching.start().client("bridge").post("/links", json={"url": link})
    wait_until(lambda: watching.listed("bridge", state="ok"))
    del site.routes["/a"]
    wait_until(lambda: watching.receiver.requests)
    watching.receiver.stop()
    wait_until(lambda: all(each["last_error"] for each in watching.waiting("bridge")))
    waiting = watching.waiting("bridge")
    assert [each["kind"] for each in waiting] == ["webhook", "notice"]
    assert not re.search("hush|hunter2|from=linkcheck", json.dumps(waiting) + watching.service.log)
    assert watching.listed("bridge") == []
    watching.service.kill()

    assert cli("check", site.url("/b")).returncode == 1  # A command on the same store leaves them alone.
    refused = watching.receiver.requests[0]
    watching.receiver.requests.clear()
    mailbox.requests.clear()
    watching.receiver.routes["*"] = mailbox.routes["*"] = reply(200)
    watching.receiver.start()
    watching.start()
    wait_until(lambda: not watching.waiting("bridge"))
    assert watching.alerts("bridge") == [(link, "check404", True)]
    [accepted], [notice] = watching.receiver.requests, mailbox.requests
    assert accepted.headers["x-linkcheck-delivery"] == refused.headers["x-linkcheck-delivery"]
    assert accepted.body == refused.body
    told = json.loads(notice.body)
    assert (told["title"], told["message"]) == ("linkcheck: check404", link.replace("hunter2", "***"))


def test_a_restart_follows_edited_files_and_makes_up_for_missed_ticks_once(watching, web):
    site, elsewhere = web.site({"/slow": HANG}), web.site(lambda _: reply(200))
    watching.describe("ended", "broken", schedule=[{"to": 0.001, "interval": "* * * * * *"}])
    watching.describe("missed", "broken")
    watching.describe("mistyped", {"condition": "broken", "failures": 1}, "recovered")
    watching.receiver.routes["*"] = reply(401)
    watching.start()
    [ended] = watching.add("ended", site.url("/ended"))
    missed, cut_off = watching.add("missed", site.url("/missed"), site.url("/slow"))
    [mistyped] = watching.add("mistyped", site.url("/flaps"))
    for answer in (reply(404), page()):
        site.routes["/flaps"] = answer
        mistyped.ask()
        mistyped.wait()
    cut_off.ask()
    wait_until(lambda: "/slow" in site.targets and ended.shown["checked_at"])
    assert ended.shown["next_check_at"] is None
    watching.service.kill()

    with sqlite3.connect(watching.service.db) as db:  # As if the service had been down for years.
        db.execute("UPDATE watches SET due = 1e9 WHERE url = ?", (missed.link,))
    site.routes["/slow"] = page()
    watching.describe("ended", "broken", schedule=EVERY_SECOND)
    watching.describe("mistyped", "broken", webhook={"callback_url": elsewhere.url(), "secret_token": "right"})
    watching.start()
    wait_until(lambda: site.targets.count("/ended") >= 4 and len(elsewhere.requests) == 2)
    assert site.targets.count("/missed") == 1
    assert wait_until(lambda: cut_off.shown["checked_at"]) and cut_off.shown["state"] == "ok"
    assert [json.loads(seen.body)["condition"] for seen in elsewhere.requests] == ["broken", "recovered"]
    told = [each["to"] for event in mistyped.shown["history"] for each in event["deliveries"]]
    assert told == [elsewhere.url("")] * 2
    for seen in elsewhere.requests:
        assert seen.headers["x-signature"] == "sha1=" + hmac.new(b"right", seen.body, "sha1").hexdigest()


def test_a_stalled_host_holds_up_no_other_and_a_removed_watch_tells_nothing(watching, web):
    release = threading.Event()
    stalled, quick = web.site(lambda _: [release, reply(404, headers={"Connection": "close"})]), web.site()
    watching.describe("big", "check404", schedule=EVERY_SECOND)
    links = [stalled.url(f"/{n}") for n in range(3000)]
    client = watching.start().client("big")
    client.post("/links/bulk", json={"urls": [*links, quick.url()]})
    wait_until(lambda: stalled.requests and len(quick.requests) >= 2)
    client.request("DELETE", "/links/bulk", json={"urls": links})
    release.set()
    [last] = watching.add("big", stalled.url("/last"))
    assert {alert[0] for alert in wait_until(lambda: watching.alerts("big"))} == {last.link}


def test_watched_links_may_not_be_private_but_the_webhook_may(tmp_path, web):
    private, public = web.site(), web.site({}, address="127.0.0.2", host="127.0.0.2")
    with Watching(tmp_path, web, "--allow-network", "127.0.0.2/32") as watching:
        watching.describe("app", GONE)
        inside, outside = watching.start().add("app", private.url(), public.url())
        assert (inside.check(), outside.check()) == ([], [("check404", True)])
        assert (inside.shown["state"], inside.shown["reason"], private.requests) == ("skipped", "private_address", [])


def test_the_examples_work_together_as_the_docs_show_them(watching, web, monkeypatch):
    monkeypatch.setenv("WEBHOOK_SECRET", "change-me")
    docs, examples = (ROOT / "docs/watches.md").read_text(), ROOT / "examples"
    file = (examples / "apps/shop.yml").read_text()
    assert file in docs and (examples / "apps/prices.py").read_text() in docs
    command = [sys.executable, examples / "webhook_receiver.py", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as receiver:
        try:
            port = receiver.stdout.readline().split()[-1]
            (watching.apps / "shop.yml").write_text(file.replace("9000", port))
            shutil.copy(examples / "apps/prices.py", watching.apps)
            forged = httpx.post(f"http://127.0.0.1:{port}", json={}, headers={"X-Signature": "sha1=0"}, timeout=90)
            assert forged.status_code == 401
            shop = web.site({"/products/lamp": page(body='<b class="price">$1,250.50</b>')})
            [lamp] = watching.start().add("shop", shop.url("/products/lamp"))
            lamp.check()
            shop.routes["/products/lamp"] = page(body='<b class="price">$999</b>')
            lamp.check()
            assert receiver.stdout.readline() == f'prices:price_dropped "{lamp.link}" {{"from": 1250.5, "to": 999.0}}\n'
        finally:
            receiver.kill()
