import os
import select
import signal
import socket
import sys
from pathlib import Path

import pytest

from tests.support.doors import json_lines, wait_until
from tests.support.web import in_turn, page, redirect, reply

PROSE = "<h1>Teapot</h1><p>" + "A fine teapot of brown clay that holds six cups and pours without a drip. " * 5 + "</p>"


@pytest.fixture
def render(check, chromium):
    return lambda *links, **options: check(*links, **{"render": True, "timeout": 120} | options)


def scripted(script, body=PROSE):
    return page("Shop", f'{body}<div id="app"></div><script>{script}</script>')


def script(source):
    return reply(200, source, content_type="text/javascript")


def reasons(site, results):
    return {result.input.removeprefix(site.url("/")): result.reason for result in results}


def test_text_rules_apply_to_what_scripts_draw(web, render):
    say = "app.textContent = 'Out of ' + 'stock'"
    asks = "fetch('/stock', {method: 'POST', body: 'id=7'}).then(r => r.text()).then(t => app.textContent = t)"
    pages = {
        "inline": scripted(say),
        "timer": scripted(f"setTimeout(() => {{ {say} }}, 3000)"),
        "data": page("Shop", f'{PROSE}<div id="app"></div><script src="/old.js"></script>'),
        "shadow": scripted("app.attachShadow({mode: 'open'}).textContent = 'Out of ' + 'stock'"),
        "long": scripted(say, PROSE * 1000),
        "removed": scripted("note.remove()", f'{PROSE}<p id="note">Out of stock</p>'),
        "styled-away": page("Shop", f'{PROSE}<p class="no">Out of stock</p>', '<link rel="stylesheet" href="/a.css">'),
    }
    site = web.site({f"/{name}": each for name, each in pages.items()})
    site.routes |= {
        "/old.js": redirect("/app.js"),
        "/app.js": script(asks),
        "/stock": lambda seen: [0.5, reply(200, "Out of stock" if seen.body == b"id=7" else "?")],
        "/a.css": reply(200, ".no {display: none}", content_type="text/css"),
    }
    results = render(*(site.url(f"/{name}") for name in pages), failure_text="out of stock")
    assert reasons(site, results) == dict.fromkeys(pages, "failure_text") | {"removed": "ok", "styled-away": "ok"}
    assert [site.targets.count(f"/{name}") for name in pages] == [1] * len(pages)


def test_script_redirects_are_followed_as_hops(web, render):
    pages = {
        "dead": scripted("location.href = '/gone'"),
        "alive": scripted("setTimeout(() => location.replace('/here'), 5000)"),
        "cookie": lambda seen: (
            page() if seen.headers.get("cookie") == "a=1" else scripted("document.cookie = 'a=1'; location.reload()")
        ),
        "reloads": scripted("setTimeout(() => location.reload(), 2000)"),
        "circle": scripted("location.href = '/round'"),
        "on-click": scripted("app.onclick = () => location.href = '/gone'"),
    }
    site = web.site({f"/{name}": each for name, each in pages.items()})
    site.routes |= {"/here": page(), "/round": scripted("location.href = '/circle'")}
    dead, alive, *_ = results = render(*(site.url(f"/{name}") for name in pages))
    assert reasons(site, results) == dict.fromkeys(pages, "ok") | {"dead": "not_found", "circle": "render_failed"}
    assert dead.redirects == [{"url": site.url("/dead"), "status": 200, "kind": "script"}]
    assert alive.final_url == site.url("/here")
    assert [seen.headers.get("cookie") for seen in site.requests if seen.target == "/cookie"] == [None, "a=1"]


def test_auto_renders_only_shells_and_finds_an_apps_own_not_found_view(web, render):
    app = f"app.innerHTML = location.pathname == '/shop/teapot' ? '{PROSE}' : '<h1>Page not found</h1>'"
    shell = page("Shop", '<div id="app"></div><script src="/app.js"></script>')
    site = web.site({"*": shell, "/app.js": script(app), "/article": scripted("fetch('/rendered')")})
    results = render(*map(site.url, ("/shop/teapot", "/shop/kettle", "/article")), render="auto")
    assert reasons(site, results) == {"shop/teapot": "ok", "shop/kettle": "soft_404", "article": "ok"}
    assert "/rendered" not in site.targets


def test_a_public_page_reaches_nothing_private(web, render):
    inside = web.site({"*": page()}, host="127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        tcp_at, udp_at = (f"127.0.0.1:{each.getsockname()[1]}" for each in (tcp, udp))
        tries = f"""
            fetch('http://{tcp_at}/'); fetch('/bounce'); new WebSocket('ws://{tcp_at}/'); open('http://{tcp_at}/');
            navigator.sendBeacon('http://{tcp_at}/'); new Worker(URL.createObjectURL(new Blob(["fetch('http://{tcp_at}/')"])));
            const peer = new RTCPeerConnection({{iceServers: [
                {{urls: 'stun:{udp_at}'}}, {{urls: 'turn:{tcp_at}?transport=tcp', username: 'a', credential: 'b'}}]}});
            peer.createDataChannel('x'); peer.setLocalDescription().then(() => fetch('/tried'))"""
        tags = f'<link rel="preconnect" href="http://{tcp_at}"><img src="http://{tcp_at}/"><iframe src="http://{tcp_at}/"></iframe>'
        routes = {
            "/tries": scripted(tries, PROSE + tags),
            "/leaves": scripted(f"location.href = '{inside.url()}'"),
            "/bounce": redirect(inside.url()),
            "/tried": [1.0, page()],
        }
        public = web.site(routes, host="127.0.0.2", address="127.0.0.2")
        results = render(public.url("/tries"), public.url("/leaves"), allow_network="127.0.0.2/32")
        assert reasons(public, results) == {"tries": "ok", "leaves": "private_address"}
        assert "/tried" in public.targets
        assert (inside.requests, select.select([tcp, udp], [], [], 0)[0]) == ([], [])


def test_headers_and_credentials_stay_with_the_links_own_origin(web, render):
    home, other = web.site({"/data": reply(200, "private")}, tls=True), web.site({"/lib.js": script("")}, tls=True)
    home.routes["/page"] = scripted("fetch('/data')", f'{PROSE}<script src="{other.url("/lib.js")}"></script>')
    home.routes["/away"] = scripted(f"location.href = '{other.url('/page')}'")
    tell = ".then(r => r.text()).then(text => fetch('/read'), () => fetch('/denied'))"
    other.routes["/page"] = scripted(f"fetch('{home.url('/data?other')}'){tell}; fetch('/bounce'){tell}")
    other.routes["/bounce"] = redirect(home.url("/data?bounced"))
    results = render(home.url("/page"), home.url("/away"), header="X-Token: 1", auth="ann:secret")
    assert [result.reason for result in results] == ["ok", "ok"]
    told = {
        seen.target for seen in home.requests + other.requests if {"x-token", "authorization"} & seen.headers.keys()
    }
    assert {target for target in told if "/linkcheck-" not in target} == {"/page", "/away", "/data"}
    assert not any("x-token" in seen.headers for seen in other.requests)
    assert (other.targets.count("/denied"), other.targets.count("/read")) == (2, 0)


def test_a_page_that_never_yields_or_lacks_its_data_is_unsure(web, render):
    asks = "fetch('/api').then(r => r.json()).then(data => app.textContent = data.text)"
    site = web.site({"/busy": scripted("for (;;);"), "/waiting": scripted(asks), "/api": [3600]})
    results = render(site.url("/busy"), site.url("/waiting"), timeout=3, require_text="in stock")
    assert [result.verdict for result in results] == ["unsure", "unsure"]
    assert results[0].reason == "render_failed"


def descendants(pid):
    for task in Path(f"/proc/{pid}/task").glob("*/children"):
        for child in map(int, task.read_text().split()):
            yield child
            yield from descendants(child)


@pytest.mark.skipif(sys.platform != "linux", reason="it finds the browser through /proc")
@pytest.mark.parametrize("victim", [b"--remote-debugging-pipe", b"run-driver"], ids=["browser", "driver"])
def test_a_crash_costs_a_retry(web, cli, tmp_path, chromium, victim):
    asks = "fetch('/stock').then(r => r.text()).then(t => app.textContent = t)"
    site = web.site({"/": scripted(asks), "/stock": in_turn([3600], reply(200, "In stock"))})
    (tmp_path / "list.txt").write_text(site.url())
    process = cli.start("check", "--render", "list.txt", "--require-text", "in stock", "--timeout", 600, "-o", "-")
    wait_until(lambda: "/stock" in site.targets)
    ours = (pid for pid in descendants(process.pid) if victim in Path(f"/proc/{pid}/cmdline").read_bytes())
    os.kill(next(ours), signal.SIGKILL)
    stdout, stderr = process.communicate(timeout=180)
    assert ([row["reason"] for row in json_lines(stdout)], process.returncode) == (["ok"], 0)
    assert "Traceback" not in stderr


def test_no_more_pages_are_open_than_allowed(web, render):
    data = web.site({"*": [0.5, reply(200, headers={"Access-Control-Allow-Origin": "*"})]})
    site = web.site({"*": scripted(f"fetch('{data.url()}')")})
    results = render(*(site.url(f"/{n}") for n in range(4)), set="LINKCHECK_RENDER_PAGES=1")
    assert ({result.reason for result in results}, len(data.requests), data.most_at_once) == ({"ok"}, 4, 1)


@pytest.mark.parametrize("flags", [(), ("--render", "auto")])
def test_nothing_of_the_browser_is_imported_unless_a_page_needs_it(web, cli, chromium, flags):
    site = web.site({"/": scripted("")})
    ran = cli("check", *flags, site.url(), env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert (ran.returncode, "pycurl" in ran.stderr, "playwright" in ran.stderr) == (0, True, False)


@pytest.mark.parametrize(("browser", "code", "said"), [("/no/such", 2, "not a program"), ("false", 3, "did not start")])
def test_a_browser_that_cannot_run_is_one_line(web, cli, browser, code, said):
    ran = cli("check", web.site().url(), "--render", "-s", f"LINKCHECK_CHROMIUM={browser}", "-o", "-")
    assert (ran.stdout, ran.stderr.count(said), "Traceback" in ran.stderr) == ("", 1, False)
    assert ran.returncode >= code


def test_ctrl_c_leaves_rendered_links_pending_and_says_nothing_more(web, cli, chromium):
    site = web.site({"*": scripted("fetch('/slow')"), "/slow": [3600]})
    process = cli.start("check", site.url("/a"), site.url("/b"), "--timeout", 600, "--render", start_new_session=True)
    wait_until(lambda: "/slow" in site.targets)
    os.killpg(process.pid, signal.SIGINT)
    stdout, stderr = process.communicate(timeout=180)
    assert (process.returncode, "2 not checked" in stdout, stderr) == (3, True, ""), stdout
