import base64

import pytest

from tests.support.web import page, redirect, reply


def test_every_hop_is_recorded_with_its_status_and_kind(web, check):
    refresh = page("Moving", head='<meta http-equiv="Refresh" content="0; URL=\'/end\'">')
    site = web.site({"/a": redirect("/b", 301), "/b": redirect("c", 307), "/c": refresh, "/end": page()})
    [result] = check(site.url("/a#top"))
    assert (result.verdict, result.status, result.final_url) == ("ok", 200, site.url("/end#top"))
    assert result.redirects == [
        {"url": site.url("/a#top"), "status": 301, "kind": "permanent"},
        {"url": site.url("/b#top"), "status": 307, "kind": "temporary"},
        {"url": site.url("/c#top"), "status": 200, "kind": "meta_refresh"},
    ]
    assert (result.warnings, result.suggestion) == (["permanent_redirect"], site.url("/b#top"))


def test_twenty_hops_are_followed_and_one_more_is_a_loop(web, check):
    site = web.site({f"/{n}": redirect(f"/{n - 1}") for n in range(1, 22)} | {"/0": page()})
    assert [result.reason for result in check(site.url("/20"), site.url("/21"))] == ["ok", "redirect_loop"]


@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (reply(302), "bad_redirect"),
        (redirect("http://[nonsense"), "bad_redirect"),
        (redirect("file:///etc/passwd"), "bad_redirect"),
        (redirect("/a"), "redirect_loop"),
        (redirect("mailto:desk@example.com"), "not_a_web_link"),
    ],
)
def test_a_redirect_that_cannot_be_followed_keeps_its_status(web, check, answer, reason):
    [result] = check(web.site({"/a": answer}).url("/a"))
    assert (result.reason, result.status) == (reason, 302)


@pytest.mark.parametrize(
    "head",
    [
        '<noscript><meta http-equiv="refresh" content="0;url=/gone"></noscript>',
        '<!-- <meta http-equiv="refresh" content="0;url=/gone"> -->',
        '<meta http-equiv="refresh" content="1800;url=/gone">',
        '<meta http-equiv="refresh" content="5">',
        '<meta http-equiv="refresh" content="5;url=/a">',
    ],
)
def test_a_refresh_that_takes_no_visitor_away_is_not_followed(web, check, head):
    [result] = check(web.site({"/a": page(head=head)}).url("/a"))
    assert (result.verdict, result.redirects) == ("ok", [])


def test_a_refresh_on_an_error_page_does_not_hide_the_error(web, check):
    site = web.site({"/": page(), "/a": reply(404, '<meta http-equiv="refresh" content="0;url=/">')})
    assert check(site.url("/a"))[0].reason == "not_found"


def test_cookies_live_for_one_chain(web, check):
    def gate(seen):
        return page() if seen.headers.get("cookie") == "k=1" else redirect(seen.target, headers={"Set-Cookie": "k=1"})

    site = web.site(gate)
    results = check(*(site.url(f"/{n}") for n in range(4)))
    assert [(result.verdict, len(result.redirects)) for result in results] == [("ok", 1)] * 4


def test_credentials_and_cookies_stay_on_their_origin(web, check):
    other = web.site({"/end": page()})
    site = web.site({"/a": redirect("/b", headers={"Set-Cookie": "k=1"}), "/b": redirect(other.url("/end"))})
    [result] = check(site.url("/a").replace("//", "//ann:p%40ss@"))
    basic = "Basic " + base64.b64encode(b"ann:p@ss").decode()
    assert [seen.headers.get("authorization") for seen in site.requests[:2]] == [basic, basic]
    assert not {"authorization", "cookie", "referer"} & other.requests[0].headers.keys()
    assert result.verdict == "ok"
    assert "p%40ss" not in repr(result)
