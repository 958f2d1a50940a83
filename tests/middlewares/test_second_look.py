from tests.support.web import HANG, in_turn, page, redirect, reply


def is_browser(seen):
    return "Chrome/" in seen.headers["user-agent"] and seen.headers.get("sec-fetch-mode") == "navigate"


def browsers_only(web, refusal, answer=None):
    return web.site(lambda seen: (answer or page()) if is_browser(seen) else refusal)


def looks(site):
    return [is_browser(seen) for seen in site.requests if seen.target == "/a"]


def test_a_site_that_refuses_only_programs_is_ok(web, check):
    refusals = [reply(400), reply(404), reply(406), reply(418), reply(500), reply(503), [], HANG]
    sites = [browsers_only(web, refusal) for refusal in refusals]
    results = check(*(site.url("/a") for site in sites), timeout=3, retries=1)
    assert [(result.reason, result.warnings) for result in results] == [("ok", ["refuses_programs"])] * len(sites)
    assert [looks(site) for site in sites] == [[False, True]] * len(sites)


def test_the_look_is_the_last_attempt_and_never_follows_a_plain_no(web, check):
    answers = {500: [False, False, True], 404: [False, True], **{key: [False] for key in (401, 402, 403, 410, 451)}}
    sites = {status: web.site({"*": reply(status)}) for status in answers}
    challenged = browsers_only(web, reply(503, headers={"cf-mitigated": "challenge"}))
    *results, challenge = check(*(site.url("/a") for site in (*sites.values(), challenged)))
    assert [(result.status, result.warnings) for result in results] == [(status, []) for status in answers]
    assert {status: looks(site) for status, site in sites.items()} == answers
    assert (challenge.reason, looks(challenged)) == ("bot_challenge", [False])


def test_what_the_look_gets_is_judged_like_any_answer(web, check):
    def minds_browsers(front):
        return web.site(lambda seen: reply(403) if is_browser(seen) else front if seen.target == "/" else reply(404))

    sites = [
        browsers_only(web, reply(418), reply(404)),
        browsers_only(web, reply(418), page("Page not found")),
        browsers_only(web, reply(404), redirect(browsers_only(web, reply(400)).url())),
        web.site({"/a": in_turn(reply(404), [])}),
        minds_browsers(page()),
        minds_browsers(reply(404)),
    ]
    results = check(*(site.url("/a") for site in sites))
    assert [result.reason for result in results] == [
        "not_found",
        "soft_404",
        "ok",
        "not_found",
        "not_found",
        "forbidden",
    ]


def test_a_host_that_serves_programs_needs_no_look(web, check):
    served, unknown = web.site(), web.site()
    links = [served.url("/"), served.url("/a"), *(unknown.url(f"/{n}") for n in range(12))]
    results = check(*links, host_concurrency=1)
    assert [result.reason for result in results] == ["ok", *["not_found"] * 13]
    assert looks(served) == [False]
    assert (sum(map(is_browser, unknown.requests)), unknown.targets.count("/")) == (5, 1)


def test_the_look_can_be_turned_off(web, check):
    site = browsers_only(web, reply(404))
    for options in ({"no_second_look": True}, {"robots": True}, {"user_agent": "Mine"}, {"header": "User-Agent: Mine"}):
        assert check(site.url("/a"), **options)[0].reason == "not_found"
    assert looks(site) == [False] * 4
