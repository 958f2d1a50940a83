"""Watchbot's API, the native API and the pages."""

import re
from urllib.parse import quote

import pytest

from tests.support.browser import in_browser
from tests.support.doors import wait_until
from tests.support.watching import Watching
from tests.support.web import page, reply

SUCCESS = (200, {"type": "success"})
A, B, C = (f"https://{name}.invalid/a%20b?x=1&y=2#top" for name in "abc")


def error(status, code, message):
    return status, {"type": "error", "data": {"message": message, "code": code}}


def said(answer):
    return answer.status_code, answer.json()


@pytest.fixture(scope="module")
def watching(tmp_path_factory, sites):
    with Watching(tmp_path_factory.mktemp("doors"), sites) as watching:
        nowhere = {"callback_url": f"http://127.0.0.1:{sites.refusing_port()}/"}
        for app in ("mine", "browser"):
            watching.describe(app, "check404", webhook=nowhere)
        yield watching.start()


def urls(watching, app, **query):
    return [watch["url"] for watch in reversed(watching.listed(app, **query))]


def test_watchbot_refuses_a_wrong_key_in_plain_text(watching):
    client = watching.service.client()
    answer = client.post("/links", json={"url": A}, headers={"Authorization": 'Token token="0123"'})
    assert (answer.status_code, answer.text) == (401, "HTTP Token: Access denied.\n")
    assert answer.headers["www-authenticate"] == 'Token realm="Application"'
    header = {"Authorization": f'Token token="{watching.service.key("token")}"'}
    assert said(client.post("/links", json={"url": A}, headers=header)) == SUCCESS


def test_watchbot_adds_and_deletes_one_link(watching):
    client = watching.client("one")
    for given in ({"json": {"url": A}}, {"data": {"url": f" {B[:9]}\n{B[9:]} "}}, {"params": {"url": C}}):
        assert said(client.post("/links", **given)) == SUCCESS
    assert urls(watching, "one") == [A, B, C]
    for missing in ({}, {"json": {"url": " "}}, {"json": []}):
        assert said(client.post("/links", **missing)) == error(400, 2, "Parameters missing")
    for bad in (A, "a.invalid", "ftp://a.invalid/", "http://", 7, [B], A + "\0", A + "x" * 70_000):
        assert said(client.post("/links", json={"url": bad})) == error(400, 5, "Could not create link")
    for body in (b"{", b"[" * 100_000, b"\xff", b'{"url": "http://a.invalid/\\ud800"}'):
        answer = client.post("/links", content=body, headers={"Content-Type": "application/json"})
        assert (answer.status_code, answer.json()["type"]) == (400, "error")

    assert said(client.delete("/links/" + quote(A + " ", safe=""))) == SUCCESS
    assert said(client.delete("/links/" + quote(A, safe=""))) == error(404, 3, "URL not found")
    assert said(client.delete("/links/")) == error(400, 2, "Parameters missing")
    assert said(client.request("DELETE", "/links", data={"url": B})) == SUCCESS
    assert urls(watching, "one") == [C]


def test_watchbot_adds_and_deletes_in_bulk(watching):
    client = watching.client("bulk")
    answer = client.post("/links/bulk", json={"url1": A, "url2": "nonsense", "url3": A, "urls": [B], "other": C})
    message = "2 links created successfully and 2 links failed"
    assert said(answer) == (200, {"type": "success", "data": {"message": message, "code": 7}})
    many = {f"url{n}": f"{C}{n}" for n in range(2000)}
    assert client.post("/links/bulk", data=many).json()["data"]["message"].startswith("2000 links created")
    assert said(client.request("DELETE", "/links/bulk", data=many, params={"url": A, "urlx": "unknown"})) == SUCCESS
    assert urls(watching, "bulk") == [B]


def test_one_application_can_neither_see_nor_touch_anothers(watching, sites):
    [watch] = watching.add("mine", sites.site().url("/gone"))
    watch.ask()
    [delivery] = wait_until(lambda: watching.waiting("mine"))
    other = watching.client("other")
    assert watching.listed("other") == watching.waiting("other") == []
    assert set(other.get("/api/v1/watches").json()["counts"].values()) == {0}
    assert said(other.request("DELETE", "/links/bulk", json={"url": watch.link})) == SUCCESS
    refused = [
        other.get(watch.path),
        other.post(watch.path + "/check"),
        other.delete(watch.path),
        other.delete("/links/" + quote(watch.link, safe="")),
        other.delete(f"/api/v1/deliveries/{delivery['id']}"),
    ]
    assert [answer.status_code for answer in refused] == [404] * 5
    assert said(other.post("/links", json={"url": watch.link})) == SUCCESS
    assert not watch.shown["checking"] and len(watching.waiting("mine")) == 1

    mine = watching.client("mine")
    assert mine.delete(f"/api/v1/deliveries/{delivery['id']}").status_code == mine.delete(watch.path).status_code == 204
    assert watching.listed("mine") == watching.waiting("mine") == []
    assert urls(watching, "other") == [watch.link]


def test_the_native_api_adds_from_any_list_and_pages_through_watches(watching):
    client, locked = watching.client("native"), "https://ann:hunter2@d.invalid/"
    report = client.post("/api/v1/watches", json={"links": [A, A, locked, "mailto:ann@a.invalid", "two words"]}).json()
    assert (report["added"], report["already_watched"], report["refused"]) == (2, 1, 2)
    assert [each["link"] for each in report["refusals"]] == ["mailto:ann@a.invalid", "two words"]
    table = f"Name;Home;Mirror\nBea;{A};{B}\nNone;;\nCy;{A};{C}\n".encode("utf-16")
    upload = {"files": {"file": ("links.csv", table)}}
    assert client.post("/api/v1/watches/upload", **upload, data={"column": "Nowhere"}).status_code == 400
    assert client.post("/api/v1/watches/upload", **upload, data={"column": "Mirror"}).json()["added"] == 2

    first = client.get("/api/v1/watches", params={"limit": 3}).json()
    second = client.get("/api/v1/watches", params={"limit": 3, "before": first["next"]}).json()
    assert [each["url"] for each in first["watches"] + second["watches"]] == [C, B, locked.replace("hunter2", "***"), A]
    assert second["next"] is None and first["counts"]["new"] == 4
    assert first["watches"][0]["next_check_at"] > first["watches"][0]["created_at"]
    assert (urls(watching, "native", containing="B.INVALID"), urls(watching, "native", state="denied")) == ([B], [])


def test_the_pages_from_adding_to_removing(watching, sites, chromium):
    site = sites.site({"/fine": page(), "*": reply(404)})
    gone = site.url("/gone?<script>alert(1)</script>")

    def visit(tab):
        watching.service.sign_in(tab, "browser")
        tab.get_by_role("link", name="Watches").click()
        tab.get_by_label("one to a line").fill(f"{gone}\nnot a link")
        file = {"name": "more.txt", "mimeType": "text/plain", "buffer": site.url("/fine").encode()}
        tab.get_by_label("Or a file").set_input_files(file)
        tab.get_by_role("button", name="Watch them").click()
        assert re.match("Added: 2. Already watched: 0. Refused: 1.", tab.get_by_role("status").inner_text())

        tab.get_by_role("link", name=gone).click()
        tab.get_by_role("button", name="Check now").click()
        tab.get_by_text("alert: check404").wait_for()
        assert tab.locator("dd").first.inner_text() == "broken The server answered 404 Not Found."
        assert tab.evaluate("document.documentElement.scrollWidth") <= 375
        tab.get_by_role("button", name="Stop watching").click()
        tab.get_by_role("link", name="Deliveries waiting: 1").click()
        tab.get_by_text(f"check404: {gone}").wait_for()
        tab.get_by_role("button", name="Discard").click()
        tab.get_by_role("heading", name="Waiting deliveries: 0").wait_for()

    in_browser(chromium, visit, viewport={"width": 375, "height": 700})
    assert urls(watching, "browser") == [site.url("/fine")]
