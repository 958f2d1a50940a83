"""The web page, in a real browser and as other sites' forms would call it."""

import html
import re
import threading

import pytest

from tests.service.clients import held, results, submit
from tests.support.browser import in_browser
from tests.support.web import page as html_page

DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.querySelector("textarea").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""


@pytest.fixture
def signed_in(service, app):
    client = service.client()
    assert client.post("/signin", data={"key": service.key(app)}).status_code == 303
    return client


def token_of(client):
    return re.search(r'name="form_token" value="(\w+)"', client.get("/").text)[1]


def test_from_signing_in_to_the_downloaded_report(service, app, web, chromium):
    first, second = threading.Event(), threading.Event()
    site = web.site({"/1": held(first), "/2": held(second), "/sold": html_page("Lamp", "<p>Sold out</p>")})
    markup = "see <img src=x onerror=alert(1)> here"
    key = service.key(app)

    def visit(page):
        complaints = []
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda line: "Content Security Policy" in line.text and complaints.append(line.text))
        page.goto(service.url)
        page.get_by_label("Key").fill("wrong")
        page.keyboard.press("Enter")
        assert "wrong, expired or revoked" in page.get_by_role("alert").inner_text()
        page.get_by_label("Key").fill(f" {key} ")
        page.keyboard.press("Enter")
        page.get_by_role("button", name="Check links").click()
        assert "no links" in page.get_by_role("alert").inner_text()

        page.get_by_label("Paste links").fill("\n".join([*map(site.url, ("/1", "/2", "/sold", "/gone")), markup]))
        page.get_by_text("More choices").click()
        page.get_by_label("A page is broken if it says").fill("sold out\n\n")
        page.get_by_role("button", name="Check links").click()
        page.get_by_text("3 of 5 links checked").wait_for()
        first.set()
        page.get_by_text("4 of 5 links checked").wait_for()
        second.set()
        report = page.frame_locator("iframe")
        for shown in (site.url("/gone"), site.url("/sold"), markup):
            report.get_by_text(shown).first.wait_for()
        with page.expect_download() as download:
            page.get_by_role("link", name="Download report").click()
        assert download.value.suggested_filename.endswith(".html")
        assert site.url("/gone") in download.value.path().read_text().replace("\\", "")

        page.get_by_role("link", name="Lists").click()
        page.wait_for_url(service.url + "/")
        page.evaluate(DROP, [f"{markup}.txt", site.url("/dropped")])
        page.get_by_role("button", name="Check links").click()
        report.get_by_text(site.url("/dropped")).first.wait_for()
        assert page.title() == f"{markup}.txt · linkcheck"
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Delete").click()
        page.wait_for_url(service.url + "/")
        assert page.locator("td a").all_inner_texts() == ["pasted links"]

        page.get_by_label("Paste links").fill(web.site(held(threading.Event())).url())
        page.get_by_role("button", name="Check links").click()
        page.get_by_role("button", name="Stop").click()
        page.get_by_text("stopped after 0 of 1").wait_for()

        page.get_by_role("button", name="Sign out").click()
        page.get_by_label("Key").wait_for()
        page.goto(service.url)
        assert page.url == service.url + "/signin"
        return complaints

    assert in_browser(chromium, visit) == []


def test_another_site_cannot_send_a_form_even_from_the_same_host(service, app, api, web, chromium):
    form = f'<form method="post" action="{service.url}/runs"><input name="links"><button>Go</button></form>'
    other = web.site({"/": html_page(body=form)}, host="127.0.0.1")

    def visit(page):
        service.sign_in(page, app)
        page.goto(other.url())
        page.get_by_role("button").click()
        return page.get_by_role("alert").text_content()

    assert in_browser(chromium, visit) == "this form was sent from another site"
    assert api.get("/api/v1/runs").json()["runs"] == []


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
        assert signed_in.post("/runs", data=form, headers=headers).status_code == status
    forged = {"data": {"key": service.key(app)}, "headers": {"Origin": "http://elsewhere.invalid"}}
    assert service.client().post("/signin", **forged).status_code == 403


def test_a_session_opens_only_its_own_pages_and_ends_with_its_key(service, signed_in, app, cli):
    stranger = service.client("somebody")
    run = submit(stranger, ["x"]).removeprefix("/api/v1")
    assert {signed_in.get(run + path).status_code for path in ("", "/report", "/export?format=csv")} == {404}
    assert signed_in.get("/api/v1/runs").status_code == 401
    cli("keys", "revoke", "--app", app, "--db", service.db)
    assert signed_in.get("/").headers["location"] == "/signin"


@pytest.mark.parametrize("path", ["/runs", "/signin"])
def test_a_damaged_form_is_refused(signed_in, path):
    for kind in ("multipart/form-data", "multipart/form-data; boundary=x"):
        assert signed_in.post(path, content=b"--y\r\n\xff", headers={"Content-Type": kind}).status_code == 400


def test_signing_out_ends_the_session_and_not_just_the_cookie(signed_in):
    cookies = dict(signed_in.cookies)
    signed_in.post("/signout", data={"form_token": token_of(signed_in)})
    signed_in.cookies.update(cookies)
    assert signed_in.get("/").status_code == 303


def test_a_table_with_two_columns_of_links_asks_which_in_the_forms_own_words(signed_in, api):
    form = {"form_token": token_of(signed_in), "links": "mailto:ann@example.com"}
    table = {"file": ("shops.csv", "Старый,Новый\nhttp://a.invalid/,http://b.invalid/\n".encode("cp1251"))}
    asked = signed_in.post("/runs", data=form | {"encoding": "cp1251"}, files=table)
    assert 'choose with the field "column"' in html.unescape(asked.text)
    taken = signed_in.post("/runs", data=form | {"encoding": "cp1251", "column": "Новый\r\n"}, files=table)
    rows = results(api, "/api/v1" + taken.headers["location"])
    assert [row["input"] for row in rows] == ["mailto:ann@example.com", "http://b.invalid/"]


def test_a_long_paste_is_taken_and_a_refused_one_is_given_back(signed_in, api):
    links = "\r\n".join(f"mailto:{n}@{'x' * 1000}" for n in range(1500))
    form = {"form_token": token_of(signed_in), "links": links}
    taken = signed_in.post("/runs", data=form, files={"file": ("", b"")})
    assert len(results(api, "/api/v1" + taken.headers["location"])) == 1000
    refused = signed_in.post("/runs", data=form | {"links": "</textarea>", "failure_text": "x" * 3000})
    assert (refused.status_code, "&lt;/textarea&gt;</textarea>" in refused.text) == (400, True)
