"""The pages in Chromium, at the size of a desktop and of a phone, with axe-core looking at each screen."""

import io
import re
import threading
from contextlib import contextmanager

import openpyxl
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.service.clients import held
from tests.support.browser import in_browser
from tests.support.doors import wait_until
from tests.support.web import page as html_page
from tests.support.web import reply

MARKUP = "<img src=x onerror=alert(1)>"
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.querySelector("textarea").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""
DEVICES = {
    "desktop-light": {"viewport": {"width": 1280, "height": 800}, "color_scheme": "light"},
    "phone-dark": {"viewport": {"width": 360, "height": 700}, "color_scheme": "dark", "has_touch": True},
}

expect.set_options(timeout=90_000)


class Person:
    """Someone at the page, who notes each fault that a screen has."""

    def __init__(self, page, service):
        self.page, self.service, self.faults = page, service, []
        self._axe = Axe()
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("dialog", lambda dialog: self.faults.append("a script ran"))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))

    def looks(self):
        page = self.page
        page.wait_for_load_state()
        for fault in self._axe.run(page).response["violations"]:
            if fault["impact"] in ("serious", "critical"):
                self.faults.append((page.url, fault["id"], fault["nodes"][0]["html"][:200]))
        if page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]:
            self.faults.append((page.url, "it is wider than the screen"))

    def sees(self, text):
        self.page.get_by_text(text).filter(visible=True).first.wait_for()

    def presses(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("button", name=name, exact=True).first.click()

    def follows(self, name):
        with self.page.expect_navigation():
            self.page.get_by_role("link", name=name, exact=isinstance(name, str)).first.click()

    def searches(self, text):
        self.page.get_by_role("searchbox").fill(text)
        self.presses("Search")

    def listed(self):
        return self.page.locator(".rows .title").all_inner_texts()

    @contextmanager
    def adding(self, action="Check once"):
        self.follows("Add links")
        self.page.get_by_role("radio", name=re.compile(f"^{action}")).check()
        yield self.page.get_by_label("Links one to a line")
        self.presses("Start")


def workbook(site):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.title = "Ads"
    book.active.append(["Campaign", "Owner", "URL", "Mobile URL"])
    book.active.append(["Ünï sale", MARKUP, site.url("/gone"), site.url("/m")])
    book.active.append(["Sale of Ünï", "Bea", site.url("/fine"), site.url("/m2")])
    book.create_sheet("Old").append(["URL"])
    book["Old"].append([site.url("/old")])
    book.save(file)
    return {"name": "ads.xlsx", "mimeType": "application/octet-stream", "buffer": file.getvalue()}


def signs_in(person, key):
    page = person.page
    page.goto(person.service.url + "/runs")
    page.get_by_label("Key").fill("wrong")
    person.presses("Sign in")
    person.sees("wrong, expired or revoked")
    person.looks()
    page.get_by_label("Key").fill(f" {key} ")
    page.keyboard.press("Enter")
    page.wait_for_url("**/runs")
    for empty in ("Watches", "API", "Overview"):
        person.follows(empty)
        assert "<code>" not in page.inner_text("main")
        person.looks()
    person.presses("Start")
    page.reload()  # It must not send the form again.
    person.sees("Which links matter to you?")


def checks_pasted_links(person, web, api):
    page, first, second = person.page, threading.Event(), threading.Event()
    site = web.site({"/1": held(first), "/2": held(second), "/sold": html_page("Lamp", "<p>Sold out</p>")})
    links = [*map(site.url, ("/1", "/2", "/sold", "/gone")), *(f"mailto:{n}@a.invalid" for n in range(60))]
    person.follows("Add links")
    page.get_by_label("Links one to a line").fill("\n".join(links))
    page.get_by_label("Name").fill(f"Shop {MARKUP}")
    page.get_by_text("More choices").click()
    page.get_by_label("A page is broken if it says").fill('"sold out"\n\n')
    person.looks()
    page.get_by_role("button", name="Start").dblclick()
    person.sees("62 of 64 links checked")
    person.sees("“sold out”")
    person.looks()
    page.get_by_role("link", name="Next").first.focus()
    first.set()
    person.sees("63 of 64 links checked")
    expect(page.locator(":focus")).to_have_text("Next")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    person.sees("51–63 of 63")
    person.follows("Previous")
    assert person.listed()[:2] == links[2:4]
    person.follows("Runs")
    person.sees("running")
    second.set()
    expect(page.get_by_text("running")).to_have_count(0)
    person.looks()
    assert [run["name"] for run in api.get("/api/v1/runs").json()["runs"]] == [f"Shop {MARKUP}"]


def checks_a_workbook(person, web):
    page, site = person.page, web.site({"/gone": reply(404), "*": html_page()})
    with person.adding():
        page.get_by_label("Or a file").set_input_files(workbook(site))
    person.looks()
    page.get_by_role("checkbox", name=re.compile("^Old")).uncheck()
    page.get_by_role("checkbox", name=re.compile("^Mobile URL")).uncheck()
    person.presses("Check these links")
    person.sees("1 of 2 links fails")
    assert person.listed() == [site.url("/gone"), site.url("/fine")]
    person.sees(MARKUP)
    person.searches("ünï")
    assert len(person.listed()) == 2
    person.follows(re.compile("^1 ok"))
    assert page.url.endswith("?containing=%C3%BCn%C3%AF&verdict=ok") and person.listed() == [site.url("/fine")]
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert re.findall("Bea|onerror", download.value.path().read_text()) == ["Bea"]
    person.looks()

    person.follows("Report by host and column")
    person.sees(site.url("/fine"))
    person.looks()
    page.go_back()

    person.follows("Choose other columns")
    page.get_by_role("checkbox", name=re.compile("^Mobile URL")).check()
    person.presses("Check these links")
    person.sees("1 of 4 links fails")
    page.get_by_label("Repeat").select_option("weekly")
    person.presses("Save")
    site.routes["/gone"] = html_page()
    person.presses("Check again")
    person.sees("Nothing broken in 4 checked links")
    person.sees("Repeats every week")
    person.follows("Delete")
    person.looks()
    person.presses("Delete the run")
    person.sees("The run is deleted.")


def checks_a_document_and_a_site(person, web):
    site = web.site({"/": html_page(body='<a href="a">A</a>'), "/a": html_page(body='<a href="lost">Lost</a>')})
    with person.adding():
        person.page.evaluate(DROP, ["notes.md", f"See [this]({site.url('/cited')}) and [that](other.md)."])
    person.sees("1 of 1 link fails")
    assert person.page.title() == "notes.md · linkcheck"
    with person.adding("Crawl the site") as links:
        links.fill(site.url())
    person.sees("1 of 3 links fails")
    person.sees(f"In {site.url('/a')}")
    with person.adding() as links:
        links.fill(web.site(held(threading.Event())).url())
    person.presses("Stop")
    person.sees("Stopped after 0 of 1 link")


def watches_links(person, web, api):
    page, site = person.page, web.site({"/gone": reply(404), "*": html_page()})
    receiver = web.site(lambda _: reply(500))
    person.follows("Alerts")
    page.get_by_label("Address").fill(receiver.url("/hush"))
    person.presses("Set the webhook")
    with person.adding("Watch") as links:
        links.fill("\n".join([site.url("/gone"), "nonsense", *(site.url(f"/fine/{n}") for n in range(3))]))
        page.get_by_label("Tags").fill("shop, spring")
    person.sees("Now watching 4 new links. 1 line cannot be watched.")
    expect(page.locator(".rows .pill")).to_have_text(["down", "up", "up", "up"])
    person.looks()

    person.follows(site.url("/gone"))
    page.get_by_role("button", name="Check now").dblclick()
    person.sees("failed (it answered 500)")
    assert len(api.get("/api/v1" + page.url.removeprefix(person.service.url)).json()["response_times"]) == 2
    for shown in ("down for", "so far", "up in 30 days", "The last 2 checks"):
        person.sees(shown)
    person.looks()
    receiver.routes["*"] = reply(204)
    api.post("/api/v1/alerts/test")
    wait_until(lambda: not api.get("/api/v1/deliveries").json()["total"])
    person.sees("delivered")
    page.get_by_label("Name").fill("Lamp")
    person.presses("Save")
    person.follows("Overview")
    person.sees("1 of 4 watched links is down")
    assert person.listed()[:2] == ["Lamp", "Lamp"]
    person.looks()
    page.goto(person.service.url + "/changes")
    person.looks()

    person.follows("Watches")
    person.searches("FINE/")
    person.follows("up 3")
    page.get_by_label(f"Select {site.url('/fine/0')}").check()
    person.presses("Pause")
    person.sees("Paused 1 watch.")
    page.get_by_label("All 2 that match").check()
    person.presses("Remove")
    person.looks()
    person.presses("Remove 2 watches")
    assert [each["listed_as"] for each in api.get("/api/v1/watches").json()["watches"]] == ["paused", "broken"]
    return receiver


def tries_the_alerts(person, receiver, api):
    page = person.page
    receiver.routes["*"] = reply(500)
    person.follows("Alerts")
    api.post("/api/v1/alerts/test")
    person.presses("Send a test")
    person.sees("failed (it answered 500)")
    assert "hush" not in page.content()
    person.presses("Retry now")
    person.looks()
    person.follows("2 waiting")
    person.looks()
    with page.expect_navigation():
        page.get_by_role("button", name="Discard").first.click()
    page.get_by_role("button", name="Discard").dispatch_event("click", {"detail": 2})  # A double click's second half.
    person.follows("Alerts")
    expect(page.locator(".fate b").first).to_have_text("waits")
    expect(page.locator(".fate b").nth(1)).to_have_text("discarded")


def loses_the_service_and_leaves(person):
    page = person.page
    page.context.set_offline(True)
    page.evaluate("refresh()")
    person.sees("The service does not answer")
    page.context.set_offline(False)
    page.goto(person.service.url + "/watches/abc")
    person.looks()
    person.presses("Sign out")
    page.goto(person.service.url)
    assert page.url.endswith("/signin")


@pytest.mark.parametrize("device", DEVICES)
def test_a_day_at_the_pages(service, app, api, web, chromium, device):
    def visit(page):
        person = Person(page, service)
        signs_in(person, service.key(app))
        checks_pasted_links(person, web, api)
        checks_a_workbook(person, web)
        checks_a_document_and_a_site(person, web)
        tries_the_alerts(person, watches_links(person, web, api), api)
        loses_the_service_and_leaves(person)
        return person.faults

    assert in_browser(chromium, visit, **DEVICES[device]) == []


def test_another_site_cannot_send_a_form_even_from_the_same_host(service, app, api, web, chromium):
    form = f'<form method="post" action="{service.url}/new"><input name="links"><button>Go</button></form>'
    other = web.site({"/": html_page(body=form)}, host="127.0.0.1")

    def visit(page):
        service.sign_in(page, app)
        page.goto(other.url())
        page.get_by_role("button").click()
        return page.locator("#problem").text_content()

    assert in_browser(chromium, visit) == "This form was sent from another site."
    assert api.get("/api/v1/runs").json()["runs"] == []
