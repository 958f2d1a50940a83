"""Gates, notices and dead pages with a misleading status, each beside a look-alike."""

import json
import random

import pytest

from linkcheck.reasons import Reason, Verdict
from linkcheck.urls import parse_url
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.phrases import load
from linkcheck.verdicts.reading import read_page
from linkcheck.verdicts.sampling import gives_cause_for_doubt
from tests.support.pages import PROSE, article, reasons
from tests.support.web import page, redirect, reply

LONG = f"<p>{'The ferry leaves the north quay at dawn and calls at three islands. ' * 4}</p>" * 8
SHELL = '<div id="root"></div><script src="/main.js"></script>'
COOKIES = "<p>This site uses cookies, if you agree.</p><button>Accept all</button>"


def notice(title, text="", status=200):
    return reply(status, f"<title>{title}</title><nav><a href=/>Home</a></nav><h1>{title}</h1><p>{text}</p>")


def judged(web, check, cases):
    """`cases` has the expected reason, the site's routes, and perhaps the link's path."""
    links = {
        n: web.site(routes).url(path[0] if path else "/fares/winter") for n, (_, routes, *path) in enumerate(cases)
    }
    assert reasons(check, links, retries=0) == {n: case[0] for n, case in enumerate(cases)}


def test_gates(web, check):
    gate = notice("Bevor Sie fortfahren", COOKIES)
    password = page("Hliðið", "<form><input name=n><input type=password></form>")
    judged(
        web,
        check,
        [
            ("consent_required", {"*": gate}),
            ("consent_required", {"*": notice("Harbour Post", COOKIES)}),
            ("consent_required", {"/cookiewall": notice("Hliðið"), "*": redirect("/cookiewall")}),
            ("consent_required", {"*": notice("Are you over 18?")}),
            ("ok", {"/cookiewall": gate}, "/cookiewall"),
            ("ok", {"/hlid": notice("Hliðið", COOKIES), "*": redirect("/hlid")}, "/hlid"),
            ("ok", {"/fares/winter": notice("Winter fares", COOKIES)}),
            ("ok", {"*": page("Planner", SHELL + COOKIES)}),
            ("ok", {"*": article("Fares", f"<h2>Before you continue</h2>{COOKIES}{LONG}")}),
            ("region_blocked", {"*": notice("Harbour Post", "This content isn't available in your country.")}),
            ("ok", {"/fares/winter": article("Why some fares are not available in your country")}),
            ("login_required", {"/hlid": password, "*": redirect("/hlid")}),
            ("login_required", {"*": page("Sign in", "<input type=password>")}),
            (
                "ok",
                {
                    "/new": page("Fares", "<header><input type=password></header>Two pounds"),
                    "/fares/winter": redirect("/new"),
                },
            ),
            ("turned_away", {"*": notice("Unsupported browser")}),
            ("turned_away", {"*": notice("Sorry", "Your IP address has been blocked.", 503)}),
            ("turned_away", {"*": notice("Payment", "Crawlers must pay for each page.", 402)}),
            ("turned_away", {"*": reply(418)}),
            ("client_error", {"*": notice("Payment", "The bill is overdue.", 402)}),
            ("not_found", {"*": notice("Lost?", "Please update your browser.", 404)}),
            ("bot_challenge", {"*": page("", '<div class="cf-turnstile"></div>')}),
            ("bot_challenge", {"*": reply(412, "<script>document.cookie='k=1'; location.reload()</script>")}),
        ],
    )


def test_dead_pages_with_a_good_status(web, check):
    streamed = '<template data-dgst="NEXT_NOT_FOUND"></template>'
    judged(
        web,
        check,
        [
            ("maintenance", {"*": notice("We'll be right back")}),
            ("maintenance", {"*": notice("Wartung")}),
            ("ok", {"/fares/winter": notice("Maintenance", "We paint the boats each winter.")}),
            ("ok", {"/fares/winter": article("The north quay is closed for maintenance")}),
            ("error_page", {"*": reply(200, "SQLSTATE[HY000] [2002] Connection refused")}),
            ("ok", {"/fares/winter": article("Fatal error: what to do")}),
            ("warning_page", {"*": notice("This domain has been seized")}, "/"),
            ("blank_page", {"*": reply(200, "<html><body> </body></html>")}),
            ("ok", {"*": reply(200, "<img src=map.png>")}),
            ("ok", {"*": reply(200)}, "/healthz"),
            ("says_not_found", {"/fares/winter": notice("This transfer has expired")}),
            ("ok", {"/fares/winter": notice("Expired tickets.pdf", "Shared with you.")}),
            ("soft_404", {"*": page("Shop", "<main>No product found.</main>")}),
            ("ok", {"*": page("Search", "<main>No results found.</main>")}),
            ("soft_404", {"*": page("Recipes", streamed)}),
            ("soft_404", {"*": page("Hvergi", "Týnd", '<link rel="canonical" href="/404.html">')}),
            ("soft_404", {"*": reply(200, '<title>Hvergi</title><body class="blog error404">Týnd')}),
            ("catch_all", {"*": notice("Harbour", "Our engineers are upgrading things. Try again at noon.")}),
            ("catch_all", {"*": notice("Velkomin", "Hosting by Hafnir.")}, "/"),
            ("ok", {"/fares/winter": notice("Winter", "Sorry, no boats.")}),
            ("ok", {"*": notice("Harbour", "Sorry, no boats.")}, "/"),
            ("says_not_found", {"/fares/winter": page("Hvergi", "<b>4</b><b>0</b><b>4</b> Týnd")}),
            ("ok", {"/fares/winter": page("Rooms", "<table><tr><td>404</td><td>Anna</td></table>")}),
            ("multiple_choices", {"*": reply(300)}),
            ("placeholder_page", {"*": notice("Velkomin", "The domain was registered by one of our customers.")}),
            ("placeholder_page", {"*": notice("Coming soon")}, "/"),
            ("ok", {"/fares/winter": notice("Coming soon", "New fares from May.")}),
            (
                "parked",
                {"*": page("Hafnir", f"<style>{' ' * 3000}</style><h1>Hafnir</h1><script src=//sedoparking.com/a>")},
            ),
        ],
    )


def test_a_registrars_long_page_is_told_by_its_title_and_opening(web, check):
    def titled(host, opening):
        return web.site({"*": page(f"www.{host}", f"<h2>Offers</h2><p>{opening}</p>{LONG}")}, host=host).url()

    links = {"parked": titled("kelp.localhost", "This domain is parked."), "ok": titled("wrack.localhost", "Welcome.")}
    assert reasons(check, links) == {name: name for name in links}


def test_thin_pages_about_errors_on_a_site_that_answers_every_path(web, check):
    listing = page("Archive", '<h1><a href="/2016/404/">404</a></h1><h1><a href="/2016/hi/">Hello</a></h1>')
    missing = notice("404", "Try the menu.")
    judged(
        web,
        check,
        [
            ("ok", {"/tags/404/": notice("Tag: 404", "One post."), "*": missing}, "/tags/404/"),
            ("ok", {"/archive/": listing, "*": missing}, "/archive/"),
            ("says_not_found", {"/fares/winter": notice("Not found", "A poem in one line."), "*": missing}),
            ("says_not_found", {"*": missing}, "/"),
        ],
    )


def test_live_pages_with_status_404(web, check):
    def full(title):
        return reply(404, f"<title>{title}</title><h1>{title}</h1>{LONG}")

    hand_over = "<script>location.replace('/?p=' + location.pathname)</script>"
    judged(
        web,
        check,
        [
            ("page_despite_404", {"*": reply(404, SHELL)}),
            ("page_despite_404", {"*": reply(404, hand_over)}),
            ("not_found", {"*": reply(404, f"<title>Not found</title>{SHELL}")}),
            ("page_despite_404", {"/fares/winter": full("Winter fares")}),
            ("not_found", {"*": full("Our best trips")}),
        ],
    )


def test_map_services(web, check):
    report = "<?xml version='1.0'?><ows:ExceptionReport><ows:ExceptionText>No such layer</ows:ExceptionText>"

    def ogc(status, capabilities="<WFS_Capabilities/>"):
        def answer(seen):
            is_asked = seen.target.endswith("request=GetCapabilities&service=WFS")
            return reply(*((200, capabilities) if is_asked else (status, report)), content_type="text/xml")

        return answer

    def arcgis(value):
        return {"*": reply(200, json.dumps(value), content_type="application/json")}

    layer = "/arcgis/rest/services/Quays/MapServer?f=json"
    judged(
        web,
        check,
        [
            ("ok", ogc(400), "/geo/wfs"),
            ("error_page", ogc(200, report), "/geo/wfs"),
            ("service_error", ogc(200), "/geo/wfs?request=GetFeature"),
            ("service_error", arcgis({"error": {"code": 500, "message": "Not started"}}), layer),
            ("unauthorized", arcgis({"error": {"code": 498, "message": "Invalid token"}}), layer),
            ("ok", arcgis({"error": {"code": 500, "message": "An example"}}), "/samples/reply.json"),
        ],
    )


def test_pages_that_pass_a_visitor_on(web, check):
    target = web.site()

    def script(code):
        return {"/fares/winter": page("Moved", f"<script>{code}</script>")}

    def leaving(to, title="You are leaving the forum"):
        return {"*": notice(title, f'<a href="{target.url(to)}">Go on</a>')}, f"/r?u={target.url(to)}"

    judged(
        web,
        check,
        [
            ("not_found", script(f"window.location.href = '{target.url('/gone')}';")),
            ("not_found", script("setTimeout(function () { location.replace('/fares/gone') }, 500)")),
            ("ok", script(f"location.replace('{target.url()}')")),
            ("ok", script("if (old) location.href = '/gone'")),
            ("ok", script("function leave() { location.href = '/gone' }")),
            ("not_found", *leaving("/gone")),
            ("ok", *leaving("/")),
            ("ok", *leaving("/gone", "Share with a friend")),
        ],
    )


def test_redirects_that_catch_every_link(web, check):
    portal = web.site({"*": article("Find anything")})
    casino = web.site({"*": article("Online casino and slots", "<p>Poker, roulette and a jackpot.</p>")})
    picture = reply(200, b"\x89PNG", content_type="image/png")
    judged(
        web,
        check,
        [
            ("soft_404", lambda seen: redirect(portal.url(f"/?from={seen.target}")), "/guide"),
            ("soft_404", {"*": redirect(portal.url("/pricing/plans"))}, "/x7k"),
            ("ok", {"/x7k": redirect(portal.url("/pricing/plans")), "*": redirect(portal.url())}, "/x7k"),
            ("ok", lambda seen: redirect(portal.url("/a/b")) if "/17/" in seen.target else reply(404), "/go/17/title"),
            ("catch_all", {"/hello": notice("Ný síða"), "*": redirect("/hello")}),
            ("soft_404", {"/none.png": picture, "*": redirect("/none.png")}, "/quay.jpg"),
            ("ok", {"/b.png": picture, "/quay.jpg": redirect("/b.png")}, "/quay.jpg"),
            ("taken_over", {"*": redirect(casino.url(), 301)}, "/"),
            ("taken_over", lambda seen: redirect(casino.url(seen.target), 301)),
            ("ok", {"/x7k": redirect(casino.url())}, "/x7k"),
        ],
    )


def test_a_deleted_subdomain_goes_where_a_made_up_one_does(web, check):
    def platform(seen):
        name = seen.headers["host"].partition(".")[0]
        if name == "www":
            return article("Start a blog")
        return redirect(site.url("/rowers" if name == "rowers" else f"/signup?wanted={name}"))

    site = web.site(platform, host="www.blogs.localhost")
    links = {name: site.url().replace("www", name) for name in ("rowers", "divers", "m")}
    assert reasons(check, links) == {"rowers": "ok", "divers": "catch_all", "m": "ok"}


def test_sites_with_signs_of_their_own(web, check):
    statuses = {"a" * 11: 200, "b" * 11: 401, "c" * 11: 403, "d" * 11: 404, "e" * 11: 500}
    routes = {"/oembed": lambda seen: reply(statuses[seen.target[-11:]], content_type="application/json")}
    videos = web.site(routes | {"*": page("YouTube")}, tls=True, host="www.youtube.com")
    code = web.site({"*": article("Tides", "<a id=user-content-set-up></a>")}, tls=True, host="github.com")
    fragments = ["L20-L31", "readme", "issuecomment-7", "Set-Up", "gone"]
    links = [
        *(videos.url(f"/watch?t=5&v={name}") for name in statuses),
        *(code.url(f"/a#{name}") for name in fragments),
    ]
    results = check(*links, anchors=True, retries=0, resolve=[f"{site.host}=127.0.0.1" for site in (videos, code)])
    assert [result.reason for result in results[:5]] == ["ok", "ok", "login_required", "not_found", "ok"]
    assert [result.warnings for result in results[5:]] == [[], [], [], [], ["missing_anchor"]]


def test_every_notice_is_only_a_doubt():
    names = [name for name, data in load("notices").items() if isinstance(data, dict)]
    assert {Reason(name).verdict for name in names} == {Verdict.UNSURE}


@pytest.mark.parametrize(
    "start", ["", "<title>Coming soon</title>", "<h1>Down for maintenance</h1>", "<h1>It works!</h1>", "Fatal error"]
)
def test_a_page_that_was_cut_is_neither_thin_nor_blank(start):
    def reason(complete):
        served = Reply(200, {"content-type": "text/html"}, start.encode(), complete)
        return read_page((parse_url("http://a.invalid/"),), Page(served)).reason

    assert (reason(True) != "ok", reason(False)) == (True, "ok")


def test_reading_stops_only_where_the_start_gives_no_cause_for_doubt():
    menu = "<a href=/fares>Fares and timetables</a>" * 300
    starts = {
        f"<title>Fares</title><h1>Fares</h1>{LONG}": False,
        f"<title>Fares</title><script>a()</script><h1>Tickets for sale</h1>{PROSE}": True,
        f"<title>Fares</title><script>a()</script><h1>Winter</h1>{PROSE}": False,
        f"<title>Seite nicht gefunden</title><h1>Fares</h1>{LONG}": True,
        f"<title>Fares</title><h1>Down for maintenance</h1>{LONG}": True,
        f"<title>Fares</title><h1>Trust</h1>{menu}": True,
        f"<title>Fares</title><script>{'var a, b; ' * 2000}": True,
    }
    assert [gives_cause_for_doubt(start.encode()) for start in starts] == list(starts.values())


def test_no_jumble_of_notices_makes_a_rule_fail():
    rng = random.Random(14)
    tables = [data for data in load("notices").values() if isinstance(data, dict)]
    pieces = [
        phrase
        for data in tables
        for key in ("says", "subjects", "states", "titles")
        for phrase in data.get(key, [])[:4]
    ]
    pieces += ["<title>", "</title>", "<h1>", "</h1>", ". ", "404", "<input type=password>", "casino", LONG] * 8
    links = [
        parse_url(f"http://{link}")
        for link in ("a.b.invalid/", "b.invalid/x/y.jpg", "[::1]/?u=http://a", "c.invalid/consent")
    ]
    for _ in range(600):
        body = " ".join(rng.choices(pieces, k=rng.randint(0, 10))).encode()
        served = Reply(rng.choice([200, 200, 404, 503]), {"content-type": "text/html"}, body, rng.random() < 0.8)
        assert read_page(tuple(rng.sample(links, rng.randint(1, 3))), Page(served))
