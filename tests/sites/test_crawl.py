"""`linkcheck site` and `scrapy crawl site`."""

import gzip
import random
import sqlite3
import threading
from collections import Counter
from contextlib import closing, suppress

import pytest

import linkcheck
from linkcheck.sites.reading import resolve
from linkcheck.sites.traps import LOG_OUT, family_of
from linkcheck.urls import parse_url
from tests.support.doors import json_lines, wait_until
from tests.support.web import page, redirect, reply


def linking(*targets, more=""):
    links = "".join(f'\n<a href="{target}">more</a>' for target in targets)
    return page(body=f"<h2 id=opening-hours>Hours</h2>{links}{more}")


def sitemap(*addresses, kind="urlset", entry="url"):
    entries = "".join(f"\n<{entry}><loc>{address}</loc></{entry}>" for address in addresses)
    return f'<?xml version="1.0"?><{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'


def text(body, content_type="text/plain"):
    return reply(200, body, content_type=content_type)


@pytest.fixture
def own(web):
    """A site whose address is written as loopback, so that it is not paced."""
    return lambda routes: web.site(routes, host="127.0.0.1")


@pytest.fixture
def crawl(cli):
    def crawl(*arguments):
        run = cli("site", *arguments, "-o", "-")
        assert "Traceback" not in run.stderr, run.stderr
        return json_lines(run.stdout), run.stderr

    return crawl


def faults(site, rows):
    return sorted(
        (row["source"].removeprefix(site.url("")), row["line"], row["input"], row["reason"])
        for row in rows
        if row["verdict"] != "ok"
    )


def test_a_site_is_followed_under_its_start_and_all_else_is_checked_once(web, own, crawl):
    other = web.site({"/": linking("/never"), "/gone": reply(404)})
    private = web.site(address="127.0.0.2", host="127.0.0.2")
    long_page = linking(more="<p>A paragraph.</p>" * 60_000 + '<a id=end href="last">end</a>')
    site = own(
        {
            "/docs": redirect("/docs/", 301),
            "/docs/": linking("a", "gone", "a#opening-hour", "/blog/#no", other.url("/#no"), private.url(), "long#end"),
            "/docs/a": linking("gone", "./#opening-hours", "a#opening-hour", other.url("/gone"), "sub/", "index.html"),
            "/docs/sub/": page(head='<base href="/docs/"><link rel=stylesheet href="/s.css">', body='<img src="a">'),
            "/docs/long": long_page,
            "/s.css": text(" " * 70_000 + "p { background: url(i/lost.png) }", "text/css"),
            "/blog/": linking("/blog/never"),
        }
    )
    site.routes["/docs/index.html"] = site.routes["/docs/"]
    rows, summary = crawl(site.url("/docs"), "--allow-network", "127.0.0.1/32", "--no-second-look")
    assert faults(site, rows) == [
        ("/docs/", 3, "gone", "not_found"),
        ("/docs/", 4, "a#opening-hour", "missing_anchor"),
        ("/docs/", 7, private.url(), "private_address"),
        ("/docs/a", 2, "gone", "not_found"),
        ("/docs/a", 4, "a#opening-hour", "missing_anchor"),
        ("/docs/a", 5, other.url("/gone"), "not_found"),
        ("/docs/long", 1, "last", "not_found"),
        ("/s.css", 1, "i/lost.png", "not_found"),
    ]
    assert {row["suggestion"] for row in rows if row["reason"] == "missing_anchor"} == {
        site.url("/docs/a#opening-hours")
    }
    assert [row["warnings"] for row in rows if row["input"].endswith("#no")] == [[], []]
    assert [target for target, count in Counter(site.targets).items() if count > 1] == ["/docs/"]  # Once through /docs.
    assert (sorted(other.targets), private.targets, "/blog/never" in site.targets) == (["/", "/gone"], [], False)
    listed = [
        f"  {site.url('/docs/gone')}  (2 places)",
        f"      {site.url('/docs/')} (3:10)",
        f"      {site.url('/docs/a')} (2:10)",
    ]
    at = summary.splitlines().index(listed[0])
    assert summary.splitlines()[at + 2 : at + 4] == listed[1:]


def test_credentials_stay_with_the_start_and_nothing_logs_out(web, own, crawl):
    other = own({"/": linking()})
    ends = ("/logout", "/wp-login.php?action=logout&n=1", "/users/sign_out")
    home = linking(
        *ends, "/leave", "/why-users-log-out", other.url(), other.url("/#no"), more='<a href="/bye"> Log out </a>'
    )
    site = own({"/": home, "/leave": redirect("/logout"), "*": linking()})
    rows, _ = crawl(site.url(), "--auth", "ann:secret", "--allow-private", "--anchors")
    assert [fault[2:] for fault in faults(site, rows)] == [
        *((end, "logs_out") for end in ends),
        ("/leave", "excluded"),
        ("/bye", "logs_out"),
    ]
    assert sorted(site.targets) == ["/", "/leave", "/robots.txt", "/sitemap.xml", "/why-users-log-out"]
    assert all("authorization" in seen.headers for seen in site.requests)
    assert ["authorization" in seen.headers for seen in other.requests] == [False]
    assert [row["warnings"] for row in rows if row["input"].endswith("#no")] == [["missing_anchor"]]


def test_robots_and_sitemaps(own, crawl):
    site = own({"/": linking("/a", "/private/", "mailto:a@b.invalid", "http://other.invalid/"), "/a": redirect("/a/")})
    listed = sitemap(*map(site.url, ("/", "/a/", "/alone", "/lost")), "http://other.invalid/")
    site.routes |= {
        "/robots.txt": text(f"User-agent: *\nDisallow: /private/\nSitemap: {site.url('/maps.xml')}"),
        "/maps.xml": text(sitemap(site.url("/1.gz"), kind="sitemapindex", entry="sitemap"), "application/xml"),
        "/1.gz": text(gzip.compress(listed.encode()), "application/gzip"),
        "/a/": linking(),
        "/alone": linking("/gone"),
        "/private/": linking("/private/gone"),
    }
    rows, summary = crawl(site.url(), "--internal")
    assert faults(site, rows) == [("/1.gz", 5, site.url("/lost"), "not_found"), ("/alone", 2, "/gone", "not_found")]
    assert [row["url"] for row in rows if "orphan" in row["warnings"]] == [site.url("/alone")]
    assert summary.splitlines()[-3:-1] == [
        f"The sitemap lists pages that no link leads to: {site.url('/alone')}",
        f"robots.txt forbids following these pages (--ignore-robots overrules it): {site.url('/private/')}",
    ]
    del site.routes["/robots.txt"]
    site.routes["/sitemap.xml"] = text(listed, "application/xml")
    for start in ("/", "/sitemap.xml"):
        rows, _ = crawl(site.url(start), "--internal")
        assert [fault[2] for fault in faults(site, rows)] == ["/gone", "/private/gone", site.url("/lost")]


def test_endless_pages_meet_a_limit_that_the_summary_names(own, crawl):
    def endless(seen):
        path, _, query = seen.target.partition("?")
        if path == "/":
            return linking("/cal/2027/1", "/list?page=1", "/shop?PHPSESSID=1", "/loop/", "/plain/1")
        if path.startswith("/cal/"):
            year, month = map(int, path.split("/")[2:])
            return linking(f"/cal/{year + month // 12}/{month % 12 + 1}")
        if path.startswith("/plain/"):
            return linking(str(min(20, int(path[7:]) + 1)))
        if query:
            name, _, number = query.partition("=")
            return linking(f"?{name}={int(number) + 1}")
        return linking("again/") if path.startswith("/loop/") else reply(404)

    site = own(endless)
    rows, summary = crawl(site.url(), "--max-similar", "10")
    asked = Counter(target.partition("?")[0].split("/")[1] for target in site.targets)
    assert [asked[name] for name in ("cal", "list", "shop", "loop", "plain")] == [10, 10, 3, 13, 20]
    assert [fault[3] for fault in faults(site, rows)] == ["crawl_limit"] * 4
    cut = f"cut at 10 pages like {site.url('/cal/*/*')} (--max-similar). Not followed: {site.url('/cal/2027/11')}"
    assert (cut in summary, summary.count("The crawl was cut")) == (True, 4)


def test_a_refresh_is_a_link_of_its_page_and_python_has_sites_too(own):
    refresh = '<meta http-equiv="refresh" content="0; url=%s">'
    site = own(
        {"/": page(head=refresh % "home"), "/home": linking("old", "#no", "#top"), "/old": page(head=refresh % "gone")}
    )
    rows = [result.row() for result in linkcheck.check_site(site.url())]
    assert faults(site, rows) == [("/home", 3, "#no", "missing_anchor"), ("/old", 1, "gone", "not_found")]


def test_a_page_that_fails_a_text_rule_is_still_followed(own):
    xhtml = (
        '<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body><a href="gone">Pots</a></body></html>'
    )
    site = own({"/": linking("a", more="Sold out"), "/a": text(xhtml, "application/xhtml+xml")})
    rows = [result.row() for result in linkcheck.check_site(site.url(), failure_text="Sold out")]
    assert faults(site, rows) == [("/", 0, site.url(), "failure_text"), ("/a", 1, "gone", "not_found")]


def test_depth_is_the_shortest_way_and_pages_are_counted(own, crawl):
    routes = {"/": linking("slow", "quick"), "/slow": [0.5, linking("c")], "/quick": linking("b"), "/b": linking("c")}
    site = own(routes | {"/c": linking("d"), "/d": linking("e")})
    site.routes["/sitemap.xml"] = text(sitemap(site.url("/e")))
    rows, summary = crawl(site.url(), "--depth", "3")
    assert sorted(row["input"] for row in rows[1:]) == ["b", "c", "d", "quick", "slow"]
    assert f"cut at --depth 3. The links on these pages were not checked: {site.url('/d')}\n" in summary
    rows, summary = crawl(site.url(), "--max-pages", "1")
    assert (len(rows), "The crawl was cut at --max-pages 1." in summary) == (3, True)


def test_a_start_takes_the_crawl_along_within_its_site_and_is_paced_under_a_name(web, scrapy, tmp_path):
    secure = web.site({"/": redirect("/en/"), "/en/": linking("/de/", "/gone"), "/de/": linking("/gone")}, tls=True)
    plain = web.site(lambda seen: redirect(secure.url(seen.target), 301), host=secure.host)
    run = scrapy("crawl", "site", "-a", f"urls={plain.url()}", "-O", "out.jsonl", "-O", "out.md", "-a", "max_pages=2")
    assert run.returncode == 0, run.stderr
    rows = json_lines((tmp_path / "out.jsonl").read_text())
    assert faults(secure, rows) == [("/de/", 2, "/gone", "not_found"), ("/en/", 3, "/gone", "not_found")]
    assert secure.requests[-1].at - secure.requests[0].at > 0.03 * (len(secure.requests) - 1)
    assert (tmp_path / "out.md").read_text().count(f"[`{secure.url('/gone')}`]") == 1


def stored(folder):
    with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{folder}/linkcheck.db?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM results").fetchone()[0]
    return 0


def test_a_crawl_is_resumed_after_kill_9(own, cli, crawl, tmp_path):
    release = threading.Event()
    routes = {f"/{n}": linking(f"/{2 * n}", f"/{2 * n + 1}", "/gone", "/#no") for n in range(1, 4)}
    site = own(routes | {f"/{n}": [release, linking("/gone")] for n in range(4, 8)} | {"/alone": linking()})
    site.routes |= {"/": linking("/1"), "/sitemap.xml": text(sitemap(site.url("/alone"), site.url("/7")))}
    run = cli.start("site", site.url())
    wait_until(lambda: stored(tmp_path) == 5, 30)
    run.kill()
    run.wait()
    release.set()
    rows, summary = crawl(site.url(), "--resume")
    assert Counter(row["reason"] for row in rows) == {"ok": 9, "not_found": 7, "missing_anchor": 3}
    assert [site.targets.count(path) for path in ("/", "/1", "/3", "/gone", "/sitemap.xml")] == [1] * 5
    assert f"no link leads to: {site.url('/alone')}\n" in summary


def test_a_site_that_scripts_draw(own, crawl, chromium):
    draw = "app.innerHTML = {'': '<a href=#/shop>Shop</a>', '#/shop': '<a href=/gone>Pots</a>'}[location.hash]"
    site = own({"/": page(body=f'<div id="app"></div><script>{draw}</script>')})
    assert "it takes --render" in crawl(site.url())[1]
    assert faults(site, crawl(site.url(), "--render")[0]) == [("/#/shop", 1, "/gone", "not_found")]


@pytest.mark.parametrize("start", ["./docs", "ftp://127.0.0.1/", "mailto:a@b.invalid"])
def test_what_is_no_site_is_refused(cli, start):
    run = cli("site", start)
    assert (run.returncode, "is not the http or https address of a site" in run.stderr) == (2, True)


def test_links_resolve_as_in_a_browser():
    rng, folder = random.Random(4), "https://a.invalid/b/c/"
    pieces = [
        "/",
        "../",
        "./",
        "a",
        "B.html",
        ".",
        "..",
        "%2e",
        "?",
        " ",
        "\\",
        "~",
        ":",
        "é",
        "http://X.invalid:80/",
        "#",
    ]
    for _ in range(20_000):
        link = "".join(rng.choices(pieces, k=rng.randrange(6)))
        try:
            url = parse_url(link, f"{folder}d?e")
        except ValueError:
            assert resolve(*link.partition("#")[:2], f"{folder}d?e", folder)[1] is None, link
        else:
            assert resolve(*link.partition("#")[:2], f"{folder}d?e", folder) == (url.wire, url.origin), link


def test_ordinary_addresses_are_no_traps():
    rng = random.Random(2)
    words = ["docs", "3.11", "api", "42", "2020", "logging", "sign-up", "logout.svg", "how-to-log-out", "page-7.html"]
    for _ in range(2000):
        address = "https://logout.example/" + "/".join(rng.sample(words, rng.randrange(6)))
        is_dated = "2020/3" in address
        assert (family_of(parse_url(address)) is not None, LOG_OUT.match(address)) == (is_dated, None), address
