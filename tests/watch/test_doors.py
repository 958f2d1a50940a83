"""Watchbot's API and the native API."""

from urllib.parse import quote

import pytest

from tests.support.doors import wait_until
from tests.support.watching import Watching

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
        watching.describe("mine", "check404", webhook=nowhere)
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
    assert second["next"] is None and sum(first["counts"].values()) == 4
    assert (urls(watching, "native", containing="B.INVALID"), urls(watching, "native", state="denied")) == ([B], [])
