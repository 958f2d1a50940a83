"""The HTML report, in Chromium."""

import pytest

from linkcheck.reports.export import export_run
from linkcheck.store.database import Store
from tests.support.browser import in_browser
from tests.support.stored import HOSTILE, stored_run

A, B = "https://a.invalid/", "https://b.invalid/"
HOPS = [{"url": f"{A}moved", "status": 301, "kind": "permanent"}, {"url": "javascript:1", "status": 302, "kind": "x"}]


@pytest.fixture
def report(tmp_path, chromium):
    def report(visit, *runs, view=(), **context):
        with Store(tmp_path / "linkcheck.db") as store, open(tmp_path / "report.html", "wb") as file:
            export_run(store, [stored_run(store, rows) for rows in runs][-1], "html", file, **dict(view))

        def open_and_visit(page):
            noise = []
            page.on("console", lambda message: noise.append(message.text))
            page.on("pageerror", lambda error: noise.append(error))
            page.on("request", lambda request: noise.append(request.url))
            page.goto((tmp_path / "report.html").as_uri())
            visit(page)
            assert noise == [page.url.partition("#")[0]]

        in_browser(chromium, open_and_visit, **context)

    return report


def links(page):
    return page.locator("td.input").all_inner_texts()


def test_finding_things_in_a_report(report):
    before = [(f"{A}broke", "ok"), (f"{B}mended", "not_found")]
    now = [(f"{B}{n}", "ok", {"extra": {"team": "Parks"}, "response_ms": n}) for n in range(120)] + [
        (f"{A}broke", "not_found", {"extra": {"team": "Roads"}}),
        (f"{B}mended", "ok"),
        (f"{A}moved", "timeout", {"extra": {"team": "Parks"}, "redirects": HOPS, "final_url": f"{A}end"}),
    ]

    def visit(page):
        assert page.inner_text("h1") == "2 of 123 links fail"
        assert (links(page)[:2], page.inner_text("#count")) == ([f"{A}broke", f"{A}moved"], "1–50 of 123")
        page.click("#next")
        page.click("#next")
        assert (page.inner_text("#count"), page.is_disabled("#next")) == ("101–123 of 123", True)
        for button, expected in {
            "#newly_broken button": [f"{A}broke", f"{A}moved"],
            "#recovered button": [f"{B}mended"],
            "#causes [data-value=timeout]": [f"{A}moved"],
            "#groups button:has-text('Roads')": [f"{A}broke"],
        }.items():
            page.click(button)
            assert links(page) == expected
        page.select_option("#group-by", "host")
        page.click("#groups button:has-text('a.invalid')")
        assert links(page) == [f"{A}broke", f"{A}moved"]
        page.click("#clear")
        page.click("th.response_ms button")
        page.keyboard.press("Enter")
        assert links(page)[:2] == [f"{B}119", f"{B}118"]
        page.fill("#search", '"PARKS" a.invalid')
        assert links(page) == [f"{A}moved"]
        page.focus("td.input a")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        assert page.locator(".details li a").all_inner_texts() == [f"{A}moved", f"{A}end"]
        assert page.locator(".details li").count() == 3
        page.select_option("#verdict", "ok")
        assert page.inner_text("#count") == "No links match."

    report(visit, before, now, view={"group_by": "team"})


def test_hostile_text_stays_text_and_fits_a_phone(report):
    texts = [*HOSTILE, "javascript:alert(1)", "data:text/html,x", "W" * 5000]
    rows = [(t, "not_found", {"message": t, "suggestion": t, "extra": {HOSTILE[3]: t, "verdict ": 1}}) for t in texts]

    def visit(page):
        for button in page.locator("td.more button").all():
            button.click()
        shown = page.locator("dd").all_text_contents()
        assert [text for text in texts if text not in shown] == []
        assert page.locator("img, #owned, main a[href], main script").count() == 0
        assert page.title().startswith(f"{len(texts)} of")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    report(
        visit, [(t, "ok") for t in texts], rows, view={"group_by": HOSTILE[3]}, viewport={"width": 360, "height": 700}
    )
