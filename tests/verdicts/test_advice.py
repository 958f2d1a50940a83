"""Warnings and suggestions."""

import json
from urllib.parse import parse_qs

from tests.support.pages import PROSE
from tests.support.web import page, redirect, reply


def test_a_redirect_to_another_site_gets_a_warning(web, check):
    site = web.site({"/near": redirect(web.site(host="cdn.kites.localhost").url())}, host="kites.localhost")
    site.routes["/far"] = redirect(web.site().url())
    assert [result.warnings for result in check(site.url("/near"), site.url("/far"))] == [[], ["leaves_site"]]


def test_a_promised_file_is_told_by_its_body(web, check):
    cases = {
        "/page.csv": (page(), ["page_instead_of_file"]),
        "/get?format=json": (page(), ["page_instead_of_file"]),
        "/mislabelled.XLSX": (reply(200, "<!DOCTYPE html><p>Hi", content_type="text/csv"), ["page_instead_of_file"]),
        "/empty.zip": (reply(200, content_type="application/zip"), ["empty_file"]),
        "/good.csv": (reply(200, "a,b\n1,2\n"), []),
        "/good.xml": (reply(200, "<?xml version='1.0'?><rows/>"), []),
        "/ping": (reply(200), []),
    }
    site = web.site({target: answer for target, (answer, _) in cases.items()})
    assert [result.warnings for result in check(*map(site.url, cases))] == [warned for _, warned in cases.values()]


def test_anchors(web, check):
    body = f'<h1 id="café">A</h1><a name=old></a><!-- <p id=gone> -->{PROSE * 200}<p id="user-content-end">'
    shell = page("App", '<div id="root"></div><script src="/a.js"></script>')
    site = web.site({"/": page(body=body), "/a.pdf": reply(200, "%PDF", content_type="application/pdf"), "/app": shell})
    fine = ["/#café", "/#old", "/#end", "/#top", "/#!x", "/#/x", "/#:~:text=x", "/a.pdf#x", "/app#x"]
    results = check(*map(site.url, [*fine, "/#gone"]), anchors=True)
    assert [result.warnings for result in results] == [[]] * len(fine) + [["missing_anchor"]]
    assert check(site.url("/#gone"))[0].warnings == []


def test_pasted_punctuation_is_dropped_if_that_works(web, check):
    site = web.site({"/a": page(), "/Io_(moon)": page(), "/Inc.": page(), "/soft": page("Page not found")})
    expected = {"/a).": "/a", "/a”": "/a", "/Io_(moon),": "/Io_(moon)", "/Inc.,": "/Inc.", "/b.": None, "/soft.": None}
    assert [(result.verdict, result.suggestion) for result in check(*map(site.url, expected))] == [
        ("broken", target and site.url(target)) for target in expected.values()
    ]


def test_wayback_is_asked_about_broken_links_and_learns_no_password(web, check):
    site = web.site()
    copy = f"://web.archive.org/web/20190101000000/{site.url('/kept')}"
    closest = {"available": True, "status": "200", "url": f"http{copy}"}
    answers = {
        site.url("/kept?a=1&b=2"): json.dumps({"archived_snapshots": {"closest": closest}}),
        site.url("/lost"): '{"archived_snapshots": {}}',
        site.url("/odd"): "<h1>Temporarily offline</h1>",
    }
    archive = web.site(lambda seen: reply(200, answers[parse_qs(seen.target.partition("?")[2])["url"][0]]))
    links = [link.replace("//", "//ann:hunter2@") for link in (*answers, site.url())]
    setting = f"LINKCHECK_WAYBACK_URL={archive.url('/available')}"
    check(*links, set=setting)
    assert archive.requests == []
    assert [result.suggestion for result in check(*links, wayback=True, set=setting)] == [f"https{copy}", *[None] * 3]
    assert len(archive.requests) == 3
    assert not any("hunter2" in seen.target or "authorization" in seen.headers for seen in archive.requests)


def test_wayback_is_asked_slowly_and_its_failures_are_counted(web, cli):
    site = web.site()
    archive = web.site(lambda seen: reply(200, "{}") if "fine" in seen.target else reply(502))
    settings = ("-s", f"LINKCHECK_WAYBACK_URL={archive.url()}", "-s", "LINKCHECK_WAYBACK_DELAY=0.5")
    ran = cli("check", *(site.url(path) for path in ("/fine", "/a", "/b")), "--wayback", "--no-second-look", *settings)
    assert "Wayback Machine that failed: 2." in ran.stdout
    assert len(archive.requests) == 5 and archive.requests[-1].at - archive.requests[0].at > 1


def test_a_link_spoiled_by_copying_is_repaired_if_that_works(web, check):
    site = web.site({"/a": page(), "/v?id=7&to=en": page(), "/find?salt&amp;pepper": page()})
    expected = {
        site.url("/v?id=7&amp;to=en"): ("broken", site.url("/v?id=7&to=en")),
        site.url("/v?id=8&amp;to=en"): ("broken", None),
        site.url("/find?salt&amp;pepper"): ("ok", None),
        site.url("/\u200ba"): ("broken", site.url("/a")),
    }
    assert [(result.verdict, result.suggestion) for result in check(*expected)] == list(expected.values())


def test_a_doubled_scheme_is_dropped_if_that_works(web, check):
    proxy = web.site({"http://ferries.localhost/a": page()})  # It also answers for the host "http".
    results = check("http://http://ferries.localhost/a", "http://http://ferries.localhost/b", proxy=proxy.url())
    assert [(result.verdict, result.suggestion) for result in results] == [
        ("broken", "http://ferries.localhost/a"),
        ("broken", None),
    ]
