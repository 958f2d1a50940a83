"""The web page, as its forms and its addresses answer. test_browser.py has it in a real browser."""

import html
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.clients import results, submit
from tests.support.doors import wait_until


@pytest.fixture
def signed_in(service, app):
    client = service.client()
    assert client.post("/signin", data={"key": service.key(app)}).status_code == 303
    return client


def token_of(client):
    return re.search(r'name="form_token" value="(\w+)"', client.get("/").text)[1]


def send(client, path, files=None, **fields):
    """Sends a form as a browser would, and returns the page that it ends on."""
    sent = client.post(path, data={"form_token": token_of(client), "back": path, **fields}, files=files)
    assert sent.status_code == 303
    return client.get(sent.headers["location"])


def problem_on(page):
    return " ".join(html.unescape(re.search(r'class="notice problem">(.*?)</div>', page.text, re.DOTALL)[1]).split())


def test_a_form_needs_its_own_sessions_token_and_its_own_origin(service, signed_in, app):
    other = service.client()
    other.post("/signin", data={"key": service.key(app)})
    token = token_of(signed_in)
    cases = [
        ("", {}, 403),
        (token_of(other), {}, 403),
        (token, {"Origin": "http://elsewhere.invalid"}, 403),
        (token, {"Origin": "null"}, 403),
        (token, {"Sec-Fetch-Site": "cross-site"}, 403),
        (token, {"Origin": service.url}, 303),
    ]
    for sent, headers, status in cases:
        form = {"links": "http://a.invalid/", "form_token": sent}
        assert signed_in.post("/new", data=form, headers=headers).status_code == status
    forged = {"data": {"key": service.key(app)}, "headers": {"Origin": "http://elsewhere.invalid"}}
    assert service.client().post("/signin", **forged).status_code == 403


def test_a_session_opens_only_its_own_pages_and_ends_with_its_key(service, signed_in, app, cli):
    stranger = service.client("somebody")
    run = submit(stranger, ["x"]).removeprefix("/api/v1")
    assert {signed_in.get(run + path).status_code for path in ("", "/report", "/export?format=csv")} == {404}
    assert signed_in.get("/api/v1/runs").status_code == 401
    cli("keys", "revoke", "--app", app, "--db", service.db)
    assert signed_in.get("/").headers["location"] == "/signin"


@pytest.mark.parametrize("path", ["/new", "/signin"])
def test_a_damaged_form_is_refused(signed_in, path):
    for kind in ("multipart/form-data", "multipart/form-data; boundary=x"):
        assert signed_in.post(path, content=b"--y\r\n\xff", headers={"Content-Type": kind}).status_code == 400


def test_signing_out_ends_the_session_and_not_just_the_cookie(signed_in):
    cookies = dict(signed_in.cookies)
    signed_in.post("/signout", data={"form_token": token_of(signed_in)})
    signed_in.cookies.update(cookies)
    assert signed_in.get("/").status_code == 303


def test_a_refused_form_comes_back_filled_in_and_speaks_of_its_own_fields(signed_in, api):
    assert (
        problem_on(send(signed_in, "/new", action="watch")) == "There are no links yet; paste some, or choose a file."
    )
    refused = send(signed_in, "/new", links="</textarea>", failure_text="x" * 3000)
    assert problem_on(refused).startswith("A page is broken if it says: ")
    assert "&lt;/textarea&gt;</textarea>" in refused.text
    assert "notice problem" not in signed_in.get("/new").text
    file = {"file": ("a.txt", b"http://a.invalid/")}
    assert problem_on(send(signed_in, "/new", file, encoding="runes")).startswith("Encoding: expected the name")
    assert problem_on(send(signed_in, "/new", action="site", links="a.invalid", max_pages="x")).startswith("Most pages")
    assert problem_on(send(signed_in, "/watches", action="pause")) == "Tick some watches first."
    assert api.get("/api/v1/runs").json()["runs"] == []


def test_a_long_paste_is_taken_together_with_the_chosen_column_of_a_file(signed_in, api):
    links = "\r\n".join(f"mailto:{n}@{'x' * 1200}" for n in range(900))
    table = {"file": ("shops.csv", "Старый,Новый\nhttp://a.invalid/,http://b.invalid/\n".encode("cp1251"))}
    asked = send(signed_in, "/new", table, links=links, encoding="cp1251")
    assert re.findall(r'name="column" value="(\w+)" checked', asked.text) == ["Старый", "Новый"]
    assert problem_on(send(signed_in, asked.url.path)) == "Tick at least one column."
    run = send(signed_in, asked.url.path, column="Новый")
    assert "since it was not chosen" in run.text and "--column" not in run.text
    rows = results(api, "/api/v1" + run.url.path)
    assert (len(rows), rows[-1]["input"]) == (901, "http://b.invalid/")


def test_a_form_that_is_sent_twice_takes_effect_once(signed_in, api):
    form = {"form_token": token_of(signed_in), "links": "mailto:ann@example.com"}
    with ThreadPoolExecutor(2) as threads:
        sent = list(threads.map(lambda _: signed_in.post("/new", data=form), range(2)))
    [run] = api.get("/api/v1/runs").json()["runs"]
    assert [each.headers["location"] for each in sent] == [f"/runs/{run['id']}"] * 2
    results(api, f"/api/v1/runs/{run['id']}")
    assert "No link was found to work" in (shown := signed_in.get(f"/runs/{run['id']}").text)
    assert "Nothing broken" not in shown


def test_signing_in_leads_to_the_address_that_was_asked_for_and_never_to_another_site(service, app):
    client, key = service.client(), service.key(app)
    asked = client.get("/watches?state=broken&containing=a+b", follow_redirects=True)
    wanted = html.unescape(re.search(r'name="next" value="(.*?)"', asked.text)[1])
    assert wanted == "/watches?state=broken&containing=a+b"
    again = client.post("/signin", data={"key": "wrong", "next": wanted}, follow_redirects=True)
    assert "wrong, expired or revoked" in again.text and html.escape(wanted) in again.text
    elsewhere = ("//a.invalid", "/\\a.invalid", "/\t/a.invalid", "https://a.invalid/", "")
    led = [client.post("/signin", data={"key": key, "next": each}).headers["location"] for each in (wanted, *elsewhere)]
    assert led == [wanted, *["/"] * len(elsewhere)]


def test_the_owner_signs_in_once_and_alone_sees_the_runs_of_commands(service, signed_in, app, cli, tmp_path):
    (tmp_path / "notes.md").write_text("[Gone](gone.md), and [again](gone.md).")
    cli("check", "notes.md", "--db", service.db)
    printed = re.search(r"open (http\S+)", service.log)[1]
    for address in (printed, cli("keys", "signin", app, "--at", service.url, "--db", service.db).stdout.strip()):
        owner, late = service.client(), service.client()
        assert "from the command line" in owner.get(address, follow_redirects=True).text
        assert "signs in only once" in late.get(address, follow_redirects=True).text
    api = service.client()
    api.headers["Authorization"] = cli("keys", "create", app, "--owner", "--db", service.db).stdout.strip()
    run = api.get("/api/v1/runs").json()["runs"][0]  # The newest: other tests' commands share the store.
    path = f"/runs/{run['id']}"
    assert (run["by_command"], run["state"], run["verdicts_so_far"]["broken"]) == (True, "complete", 2)
    assert "2 of 2 links fail" in owner.get(path).text
    assert [api.post(f"/api/v1{path}/again").status_code, api.delete(f"/api/v1{path}").status_code] == [409, 409]
    assert [signed_in.get(path).status_code, service.client(app).get(f"/api/v1{path}").status_code] == [404, 404]
    cli("keys", "revoke", "--app", app, "--db", service.db)
    assert owner.get("/").status_code == 303


@pytest.mark.parametrize(
    ("path", "status"),
    [("/runs", 200), ("/watch", 404), ("/watches/abc", 404), ("/runs/1/cancel", 404), ("/watches?state=odd", 400)],
)
def test_a_mistyped_address_gets_a_page_in_plain_words(signed_in, path, status):
    shown = signed_in.get(path, headers={"Accept": "text/html"})
    assert (shown.status_code, 'href="/watches"' in shown.text, "Input should" in shown.text) == (status, True, False)


def test_no_page_shows_or_touches_what_is_another_applications(service, signed_in, web):
    other = service.client("neighbour")
    other.put("/api/v1/receivers/webhook", json={"url": f"http://127.0.0.1:{web.refusing_port()}/"})
    other.post("/api/v1/watches", json={"links": ["http://theirs.invalid/"], "tags": ["t"]})
    [watch] = other.get("/api/v1/watches").json()["watches"]
    [delivery] = other.post("/api/v1/alerts/test").json()["deliveries"]
    upload = other.post("/api/v1/uploads", files={"file": ("theirs.txt", b"http://theirs.invalid/")}).json()
    run = submit(other, ["http://theirs.invalid/"], name="theirs").removeprefix("/api/v1")
    wait_until(lambda: other.get("/api/v1/changes").json()["events"])

    lists = ("/", "/runs", "/changes", "/watches?tag=t", "/alerts", "/alerts/waiting")
    for path in (*lists, f"/watches?id={watch['id']}", f"/watches/remove?id={watch['id']}"):
        assert not re.search("theirs|127.0.0.1|delivery-", signed_in.get(path).raise_for_status().text)
    things = (f"/watches/{watch['id']}", f"/new/{upload['id']}", run, f"{run}/delete")
    assert {signed_in.get(path).status_code for path in things} == {404}
    actions = [f"/alerts/deliveries/{delivery['id']}/{action}" for action in ("retry", "discard")]
    for path in (*things[:2], *actions, *(f"{run}/{action}" for action in ("again", "repeat", "cancel", "delete"))):
        assert problem_on(send(signed_in, path, back="/", every="day", column="x")).startswith("There is no ")
    for action in ("check", "pause", "remove"):
        assert " 0 watches." in send(signed_in, "/watches", action=action, id=watch["id"], confirmed="true").text
    send(signed_in, "/alerts/webhook/remove")
    assert other.get(f"/api/v1/watches/{watch['id']}").json()["paused"] is False
    assert [each["id"] for each in other.get("/api/v1/deliveries").json()["deliveries"]] == [delivery["id"]]
