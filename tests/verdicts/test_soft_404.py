import random
import secrets

from linkcheck.urls import parse_url
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.missing import find_claim
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.phrases import load
from linkcheck.verdicts.reading import read_page
from tests.support.pages import PROSE, article, reasons
from tests.support.web import page, redirect, reply

SHELL = '<div id="app"></div><script src="/main.js"></script>'


def encoded(title, charset):
    source = f'<meta charset="{charset}"><title>{title}</title><p>{"-" * 3000}'
    return reply(200, source.encode(charset), content_type="text/html")


def test_a_page_that_a_made_up_link_gets_too_is_broken(web, check):
    answers = {
        "site name": page("Harbour Trust | Page Not Found"),
        "echo and token": lambda seen: page(f"{seen.target} was not found", f"Request {secrets.token_hex(8)}"),
        "second heading": page("Harbour Trust", f"<h1>Oops!</h1><h2>We can&rsquo;t find <b>that</b> page</h2>{PROSE}"),
        "below a logo": page("Trust", f"<header><h1>Trust</h1></header>{PROSE * 3}<H2>Page introuvable</H2>"),
        "number": page("404 - Harbour Trust"),
        "wordy": page("The timetable or fare table that you wanted does not exist"),
        "no heading": page("Harbour Trust", "<p>Sorry, this page does not exist.</p>"),
        "plain text": reply(200, "Not Found\n", content_type="text/plain"),
        "russian": encoded("Страница не найдена", "windows-1251"),
        "japanese": encoded("お探しのページは見つかりませんでした", "shift_jis"),
        "chinese": encoded("页面不存在_港口", "gbk"),
        "turkish": encoded("SAYFA BULUNAMADI", "iso-8859-9"),
        "wide": encoded("Η σελίδα δεν βρέθηκε", "utf-16"),
    }
    links = {name: web.site({"*": answer}).url("/fares/winter") for name, answer in answers.items()}
    assert reasons(check, links) == dict.fromkeys(links, "soft_404")


def test_a_deep_link_that_lands_where_a_made_up_one_does_is_broken(web, check):
    links = {
        target: web.site({target: article("Harbour"), "*": redirect(target)}).url("/news/2019/storm")
        for target in ("/", "/en/", "/index.php", "/news/", "/404.html", "/error", "/blog")
    }
    echoing = web.site({"/oops.aspx": page(), "*": lambda seen: redirect(f"/oops.aspx?aspxerrorpath={seen.target}")})
    links["echo"] = echoing.url("/a/b.aspx")
    links["short link"] = web.site({"/x7k": redirect(links["/"])}).url("/x7k")
    assert reasons(check, links) == dict.fromkeys(links, "soft_404")


def test_a_claim_that_the_site_does_not_confirm_is_unsure(web, check):
    titles = ("Product not found", "Sorry, recipe not found | Cook", "Artikel nicht gefunden", "商品が見つかりません")
    links = {title: web.site({"/p/7": article(title)}).url("/p/7") for title in titles}
    any_slug = web.site(lambda seen: article("Package not found") if "/17/" in seen.target else reply(404))
    links["question"] = any_slug.url("/q/17/x")
    links["shell"] = web.site({"*": page("Not found", SHELL)}).url("/p/7")
    assert reasons(check, links) == dict.fromkeys(links, "says_not_found")


def test_look_alikes_stay_ok(web, check):
    def handed_over(prefix):
        return {"/": page("Planner", SHELL), "*": lambda seen: redirect(prefix + seen.target)}

    sites = {
        "article": {"/q/17/x": article("404 Not Found: what it means and how to fix it"), "*": page("404 Not Found")},
        "any slug": lambda seen: article("Hiker not found after storm") if "/17/" in seen.target else reply(404),
        "error message": {"/q/17/x": article("bash: pip: command not found")},
        "section of an article": {"/q/17/x": article("Status codes", "<h2>404 Not Found</h2>")},
        "home on purpose": {"/": page(), "/q/17/x": redirect("/")},
        "slug dropped": {"/q/17": article("Tides"), "*": redirect("/q/17")},
        "shell": {"*": page("Planner", SHELL)},
        "hidden view": {"*": page("Planner", f'{SHELL}<div style="display:none"><h1>Page not found</h1></div>')},
        "template": {"*": page("Planner", '<script type="text/template"><h1>Page not found</h1></script>')},
        "hash router": handed_over("/#"),
        "query router": handed_over("/?p="),
    }
    links = {name: web.site(routes).url("/q/17/x") for name, routes in sites.items()}
    links["reference"] = web.site({"/status/404": article("404 Not Found - HTTP")}).url("/status/404")
    assert reasons(check, links) == dict.fromkeys(links, "ok")


def test_a_healthy_list_costs_no_extra_request(web, check):
    pages = {"/": page(), "/car": article("Peugeot 404"), "/list": article("Page 404"), "/new/a": page(), "/d/": page()}
    moves = {"/old/a": "/new/a", "/d": "/d/", "/d/index.html": "/d/", "/index.html": "/", "/en/": "/"}
    site = web.site(pages | {path: redirect(to, 301) for path, to in moves.items()})
    assert {result.reason for result in check(*map(site.url, [*pages, *moves]))} == {"ok"}
    assert sorted(site.targets) == sorted([*pages, *moves, *moves.values()])


def test_one_made_up_link_serves_a_directory(web, check):
    site = web.site({"*": page("Page not found")})
    results = check(*(site.url(f"/{folder}/{name}") for folder in "ab" for name in ("one", "two.html", "three")))
    assert {result.reason for result in results} == {"soft_404"}
    assert sorted(target[:3] for target in site.targets if "linkcheck-" in target) == ["/a/", "/b/"]


def test_what_one_password_was_shown_does_not_judge_another_link(web, check):
    def answer(seen):
        return page("Page not found") if "authorization" in seen.headers or seen.target == "/d/b" else reply(404)

    site = web.site(answer)
    results = check(site.url("/d/a").replace("//", "//ann:pw@"), site.url("/d/b"))
    assert [result.reason for result in results] == ["soft_404", "says_not_found"]


def html_page(body):
    return Page(Reply(200, {"content-type": "text/html; charset=utf-8"}, body))


def test_every_phrase_is_found_in_a_title():
    for phrase in (phrase for listed in load("missing")["phrases"].values() for phrase in listed):
        found = find_claim(parse_url("http://a.invalid/x"), html_page(f"<title>{phrase.upper()} | A</title>".encode()))
        assert found and found.bare, phrase


def test_no_jumble_of_markup_makes_a_rule_fail():
    rng = random.Random(3)
    pieces = b"<title> </title> <h1> </h1> <h2 <header> <script> </script> <!-- <body hidden> <frameset> <html hidden>"
    pieces = [*pieces.split(), b"not found", b"404", b"\xff\xfe", b"\x1b", b"&#0;", b"log in", b"for sale", b"x" * 2000]
    link, landed = parse_url("http://a.invalid/a/b"), parse_url("http://[::1]/")
    for _ in range(500):
        body = b"".join(rng.choices(pieces, k=rng.randint(0, 12)))
        assert read_page((link, landed), html_page(body))
