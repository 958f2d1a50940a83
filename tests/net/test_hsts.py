from tests.support.web import page, redirect

STRICT = {"Strict-Transport-Security": "max-age=600"}


def plain(link):
    return link.replace("https:", "http:")


def test_a_preloaded_host_is_asked_over_https_only(web, check):
    secure, insecure = web.site(tls=True, host="tides.dev"), web.site(host="ferries.app")
    pinned = ["tides.dev=127.0.0.1", "ferries.app=127.0.0.1", "www.ferries.app=127.0.0.1"]
    works, fails = check(
        plain(secure.url()), insecure.url(), resolve=pinned, retries=0, header="X-Key: 7", auth_host="tides.dev"
    )
    assert (works.verdict, works.suggestion) == ("ok", secure.url())
    assert works.redirects == [{"url": plain(secure.url()), "status": 307, "kind": "permanent"}]
    assert secure.requests[0].headers["x-key"] == "7"
    assert (fails.reason, fails.suggestion, insecure.requests) == ("tls_failed", None, [])


def test_the_header_holds_for_its_own_host_within_a_chain(web, check):
    site, other = web.site(tls=True), web.site()
    onward = plain(site.url("/docs/"))
    site.routes = {
        "/docs/": page(),
        "/strict": redirect(onward, headers=STRICT),
        "/out": redirect(other.url(), headers=STRICT),
        "/ended": redirect(onward, headers={"Strict-Transport-Security": "max-age=0"}),
    }
    strict, out, ended = check(*map(site.url, ("/strict", "/out", "/ended")), retries=0)
    assert [(result.verdict, result.final_url) for result in (strict, out)] == [
        ("ok", site.url("/docs/")),
        ("ok", other.url()),
    ]
    assert (ended.verdict != "ok", ended.final_url) == (True, onward)


def test_a_host_that_fails_over_http_and_insists_on_https_is_judged_there(web, check):
    def with_header(answer):
        return answer.replace(b"\r\n", b"\r\nStrict-Transport-Security: max-age=600\r\n", 1)

    strict, lax = web.site({"/": with_header(page()), "/a": page()}, tls=True), web.site(tls=True)
    results = check(*map(plain, (strict.url("/a"), strict.url("/gone"), lax.url())), retries=0)
    assert [(result.verdict, result.status, result.suggestion) for result in results] == [
        ("ok", 200, strict.url("/a")),
        ("broken", 404, None),
        ("broken", None, lax.url()),
    ]
