"""Walls, login pages and placeholders."""

from tests.support.pages import PROSE, article, reasons
from tests.support.web import page, redirect, reply

FORM = '<form><input name="user"><input type=password></form>'


def test_a_shield_is_named_whatever_its_status(web, check):
    walls = {
        "Cloudflare": reply(503, "<title>Just a moment...</title><script>window._cf_chl_opt={}</script>"),
        "AWS WAF": reply(202, headers={"x-amzn-waf-action": "challenge"}),
        "Akamai": reply(200, '<meta http-equiv="refresh" content="5; URL=/gone?bm-verify=AAQ"><title></title>'),
        "Imperva": reply(200, '<script src="/_Incapsula_Resource?SWJIYLWA=5"></script>'),
        "DataDome": reply(403, '<script src="https://ct.captcha-delivery.com/c.js"></script>'),
        "HUMAN (PerimeterX)": reply(404, '<div id="px-captcha"></div>'),
        "Sucuri": reply(307, "<script>sucuri_cloudproxy_js=''</script>"),
        "Vercel": reply(429, "<title>Vercel Security Checkpoint</title>"),
        "Anubis": page("Making sure you&#39;re not a bot!", "<h1>Loading</h1>"),
        "DDoS-Guard": reply(403, '<script src="/.well-known/ddos-guard/js-challenge/index.js"></script>'),
        "for bots": page("Shop", "<h1>Please verify you are a human</h1>"),
    }
    results = check(*(web.site({"/a": wall}).url("/a") for wall in walls.values()))
    assert [(r.reason, name in r.message) for name, r in zip(walls, results, strict=True)] == [
        ("bot_challenge", True)
    ] * len(walls)


def test_real_pages_behind_a_shield_stay_ok(web, check):
    scripts = '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'
    scripts += '<script src="/_Incapsula_Resource?SWJIYLWA=7"></script><script src="//x.awswaf.com/c.js"></script>'
    pages = {
        "scripts": page(head=scripts),
        "header": reply(200, "<h1>Tides</h1>", {"x-datadome": "protected", "server": "cloudflare"}),
        "captcha": page("Contact us", '<form><div class="g-recaptcha"></div>Verify you are human</form>'),
        "poem": article("Just a moment"),
        "about one": page("Shields", "<h1>Shields</h1><code>_cf_chl_opt</code> marks a challenge."),
    }
    links = {name: web.site({"/a": answer}).url("/a") for name, answer in pages.items()}
    assert reasons(check, links) == dict.fromkeys(links, "ok")


def test_a_redirect_to_log_in_is_unsure_and_a_login_box_is_not(web, check):
    def sent_to(target, answer, start="/report"):
        return web.site({start: redirect(target), target.partition("?")[0]: answer}).url(start)

    sign_on = web.site({"*": page("Example", "<script></script>")}, host="sso.corp.localhost")
    walls = {
        "path": sent_to("/users/sign_in", page("Tracker", FORM)),
        "title": sent_to("/gate", page("Anmelden – Stadtwerke", FORM)),
        "name first": sent_to("/login?returnUrl=%2Freport", page("Tracker", "<input name=email>")),
        "home": sent_to("/", page("Sign in", FORM)),
        "service": web.site({"/report": redirect(sign_on.url("/start?client_id=7"))}).url("/report"),
    }
    real = {
        "box": sent_to("/reports/2020", article("Report", f"<aside><h2>Log in</h2>{FORM}</aside>")),
        "manual": sent_to("/docs/login", article("Login")),
        "moved login": sent_to("/account/signin", page("Sign in", FORM), start="/login.php"),
    }
    assert reasons(check, walls | real) == dict.fromkeys(walls, "login_required") | dict.fromkeys(real, "ok")


def test_placeholders_are_broken(web, check):
    def everywhere(answer, path="/", **site):
        return web.site({"*": answer}, **site).url(path)

    suspended = {"/cgi-sys/suspendedpage.cgi": page("Contact support"), "*": redirect("/cgi-sys/suspendedpage.cgi")}
    expected = {
        everywhere(article("kites.localhost is for sale!"), "/a/b", host="www.kites.localhost"): "parked",
        everywhere(page("kelp.localhost", "<p>This domain may be for sale.</p>"), host="kelp.localhost"): "parked",
        everywhere(page("Diese Domain steht zum Verkauf")): "parked",
        everywhere(reply(200, '<script>window.onload=function(){window.location.href="/lander"}</script>')): "parked",
        web.site(suspended).url("/shop"): "suspended",
        everywhere(reply(403, "<title>Account Suspended</title>"), "/shop"): "suspended",
        everywhere(page("Welcome to nginx!")): "default_page",
        everywhere(article("Apache2 Ubuntu Default Page: It works"), "/a/b"): "default_page",
        everywhere(reply(200, "<h1>It works!</h1>")): "default_page",
    }
    assert reasons(check, {link: link for link in expected}) == expected


def test_pages_about_placeholders_stay_ok(web, check):
    pages = {
        "/house": page("Farmhouse for sale"),
        "/listing": page("other.example is for sale"),
        "/post": article("Welcome to nginx!"),
        "/help/7": page("Account suspended | Help centre"),
        "/help/account-suspended": page("Account suspended"),
        "/diary": page("It works!", "<h1>It works!</h1><p>The boiler is mended.</p>"),
        "/": page("Kite club", f"<h1>Kite club</h1>{PROSE}<h2>This domain is for sale</h2>"),
    }
    site = web.site(pages)
    assert reasons(check, {path: site.url(path) for path in pages}) == dict.fromkeys(pages, "ok")


def test_a_domain_that_leads_to_its_own_offer_is_parked(web, check):
    market = web.site({"*": reply(403)}, host="www.afternic.com")
    offer = redirect(market.url("/forsale/kites.localhost"))
    links = {name: web.site({"/": offer}, host=f"{name}.localhost").url() for name in ("kites", "short")}
    found = reasons(check, links, resolve="www.afternic.com=127.0.0.1")
    assert found == {"kites": "parked", "short": "forbidden"}
