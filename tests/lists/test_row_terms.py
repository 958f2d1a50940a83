"""What a row says about its link, through a whole crawl."""

import pytest

from tests.support.lists import table
from tests.support.web import page, redirect, reply


@pytest.fixture
def check_table(check, tmp_path):
    def check_table(rows, **options):
        (tmp_path / "list.csv").write_text(table(rows))
        return check(file=tmp_path / "list.csv", db=tmp_path / "linkcheck.db", **options)

    return check_table


def on_phone(seen):
    return "Mobile" in seen.headers["user-agent"]


def test_a_phones_form_is_fetched_as_a_phone(web, check_table):
    site = web.site(lambda seen: reply(404) if on_phone(seen) and "desk" in seen.target else page())
    rows = [["Final URL", "Mobile final URL"], [site.url("/desk"), site.url("/desk#top")]]
    rows.append([site.url("/desk?v={ifmobile:m}"), ""])
    expected = [("ok", site.url("/desk")), ("not_found", site.url("/desk#top")), ("not_found", site.url("/desk?v=m"))]
    assert [(row.reason, row.url) for row in check_table(rows)] == expected
    assert [(row.reason, row.url) for row in check_table(rows, recheck=True)] == expected
    site.requests.clear()
    assert {row.reason for row in check_table(rows, mobile=True)} == {"not_found"}
    assert all(map(on_phone, site.requests)) and "/desk?v=" not in site.targets


def test_macros_and_tracking_parameters(web, check_table):
    site = web.site({"/": page(), "/drop": redirect("/", 301), "/keep": redirect("/?src=ads", 301)})
    cases = {
        ("/{_slug}", "{_slug}=gone", ""): ("not_found", []),
        ("/{_slug}", "{_other}=x", ""): ("unfilled_macro", []),
        ("/{keyword}", "", ""): ("unfilled_macro", []),
        ("/{{ad.id}}", "", ""): ("unfilled_macro", []),
        ("/?q={_slug}", "", ""): ("ok", []),
        ("/keep", "", "src=ads"): ("ok", ["permanent_redirect"]),
        ("/drop", "", "src=ads"): ("ok", ["permanent_redirect", "drops_parameters"]),
        ("/drop?utm_source=x", "", ""): ("ok", ["permanent_redirect", "drops_parameters"]),
        ("/drop?page=2", "", ""): ("ok", ["permanent_redirect"]),
    }
    rows = [["Final URL", "Custom parameter", "Final URL suffix"], *([site.url(path), *rest] for path, *rest in cases)]
    assert [(row.reason, row.warnings) for row in check_table(rows)] == list(cases.values())


def test_a_redirect_map(web, check_table):
    routes = {"/a": redirect("/new", 301), "/b": redirect("/new", 302), "/c": redirect("/a", 301), "/wall": reply(403)}
    routes |= {"/slash": redirect("/dir/?utm_medium=x", 308), "/gone": reply(404), "/lost": redirect("/gone", 301)}
    site = web.site({**routes, "/": page("Home"), "/new": page(), "/dir/": page(), "*": redirect("/", 301)})
    cases = {
        ("/a", "/new"): ("ok", []),
        ("/a", site.url("/other")): ("wrong_target", []),
        ("/a", "/new?id=2"): ("wrong_target", []),
        ("/b", "/new"): ("ok", ["temporary_redirect"]),
        ("/c", "/new"): ("ok", ["redirect_chain"]),
        ("/slash", "/dir"): ("ok", []),
        ("/shop/kettle", "/new"): ("wrong_target", []),
        ("/shop/teapot", "/"): ("ok", []),
        ("/new", "/dir/"): ("wrong_target", []),
        ("/new", "/new"): ("ok", []),
        ("/b", ""): ("ok", []),
        ("/lost", "/gone"): ("not_found", []),
        ("/wall", "/new"): ("forbidden", []),
    }
    options = {"expect_column": "New", "base_url": site.url()}
    rows = check_table([["Old", "New"], *cases], **options)
    assert [(row.reason, row.warnings) for row in rows] == list(cases.values())
    assert rows[6].message == f"It is redirected to the home page, {site.url()}; it should end at {site.url('/new')}."
    [changed] = check_table([["Old", "New"], ["/c", "/other"]], max_age="1h", **options)
    assert changed.reason == "wrong_target"


def test_words_that_may_be_a_remark_cannot_save_a_dead_host(web, check, tmp_path):
    (tmp_path / "list.txt").write_text(f"{web.site().url('/New York')}\nhttps://a.invalid/New York\n")
    assert [row.reason for row in check(file=tmp_path / "list.txt")] == ["uncertain_link", "no_such_host"]
