import csv
import json
import re

import pytest

from tests.support.web import HANG, page, redirect, reply


@pytest.fixture
def url_checker(program, tmp_path):
    def run(seeds, pins=(), **options):
        (tmp_path / "seeds.txt").write_text("".join(f"{seed}\n" for seed in seeds))
        (tmp_path / "linkcheck.toml").write_text(f"retries = 0\nresolve = {json.dumps(list(pins))}\n")
        ran = program("url-checker")(
            "--config", "linkcheck.toml", "seeds.txt", json.dumps({"timeout": 60_000} | options)
        )
        assert (ran.returncode, ran.stderr) == (0, "")
        assert ran.stdout.startswith("timestamp,seed,url,status,status-type,response-time,exception\n")
        assert sorted(file.name for file in tmp_path.iterdir()) == ["linkcheck.toml", "seeds.txt"]
        return list(csv.DictReader(ran.stdout.splitlines()))

    return run


def brief(rows):
    return [(row["url"], row["status"], row["status-type"], row["exception"]) for row in rows]


def test_each_line_gets_its_row_in_order(web, url_checker):
    routes = {"/slow": [0.7, page()], "/a%2Fb": page(), "/old": redirect("new?x=1", 301), "/down": reply(503)}
    site, shut = web.site(routes | {"/odd": reply(700)}, host="127.0.0.1"), web.refusing_port()
    seeds = [*(site.url(path) for path in ("/slow", "/old", "/odd", "/gone", "/down")), f" 127.0.0.1:{site.port}/a%2Fb"]
    seeds += ["", "none.invalid", f"127.0.0.1:{shut}", site.url("/slow")]
    rows = url_checker(seeds)
    assert [row["seed"] for row in rows] == seeds
    assert brief(rows) == [
        (site.url("/slow"), "200", "accessible", ""),
        (site.url("/new?x=1"), "301", "redirect", ""),
        (site.url("/odd"), "700", "other", ""),
        (site.url("/gone"), "404", "client-error", ""),
        (site.url("/down"), "503", "server-error", ""),
        (site.url("/a%2Fb"), "200", "accessible", ""),
        ("", "999", "error", "host is null"),
        ("https://www.none.invalid/", "999", "error", "Name or service not known"),
        (f"https://127.0.0.1:{shut}/", "999", "error", "Connection refused"),
        (site.url("/slow"), "200", "accessible", ""),
    ]
    assert "/new?x=1" not in site.targets
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", row["timestamp"]) for row in rows)
    assert int(rows[0]["response-time"]) >= 700


def test_the_best_type_wins_and_a_tie_goes_to_the_first_form(web, url_checker):
    routes = {"/both": [0.5, page()], "/moved": redirect("/"), "/gone": HANG, "/hangs": HANG}
    www = web.site(routes, host="www.a.invalid", tls=True)
    routes = {"/both": page(), "/moved": page(), "/hangs": HANG}
    bare = web.site(routes, host="a.invalid", tls=True, address="127.0.0.2", port=www.port)
    seeds = [f"http://a.invalid:{www.port}{path}" for path in ("/both", "/moved", "/gone", "/hangs")]
    rows = url_checker(seeds, ["www.a.invalid=127.0.0.1", "a.invalid=127.0.0.2"], timeout=5000)
    assert brief(rows) == [
        (www.url("/both"), "200", "accessible", ""),
        (bare.url("/moved"), "200", "accessible", ""),
        (bare.url("/gone"), "404", "client-error", ""),
        (www.url("/hangs"), "408", "timeout", ""),
    ]


def test_the_json_options(web, url_checker):
    site = web.site({"/a": redirect("/b"), "/b": page()}, host="127.0.0.1")
    options = {"follow-redirects": True, "user-agent": "Old/1", "headers": {"x-k": "v"}, "basic-auth": ["u", "p"]}
    rows = url_checker([site.url("/a")], **options, keepalive=-1)
    assert brief(rows) == [(site.url("/a"), "200", "accessible", "")]
    sent = site.requests[0].headers
    assert (sent["user-agent"], sent["x-k"], sent["authorization"]) == ("Old/1", "v", "Basic dTpw")
    assert "accept-language" not in sent


def test_certificates_are_verified_unless_that_is_turned_off(web, url_checker):
    site = web.site(host="127.0.0.1", certificate=web.authority.issue_cert("other.invalid"))
    assert brief(url_checker([site.url()]))[0][1:] == (
        "999",
        "error",
        "The certificate of the host is for another name",
    )
    assert url_checker([site.url()], **{"insecure?": True})[0]["status"] == "200"


def test_a_password_for_https_is_not_sent_over_http(web, url_checker):
    site = web.site(host="127.0.0.1")
    [row] = url_checker([f"https://u:secret@127.0.0.1:{site.port}/"])
    assert (row["url"], "secret" in row["seed"]) == (site.url(), False)
    assert [seen.headers.get("authorization") for seen in site.requests] == [None]


def test_an_empty_file_gives_the_header(url_checker):
    assert url_checker([]) == []


@pytest.mark.parametrize(("arguments", "words"), [(["none.txt"], "none.txt"), (["none.txt", "[1"], "JSON object")])
def test_a_wrong_call_is_one_line(cli, arguments, words):
    ran = cli("url-checker", *arguments)
    assert (ran.returncode, ran.stdout, ran.stderr.count("\n"), words in ran.stderr) == (2, "", 1, True)


def test_a_password_for_several_sites_needs_its_hosts_named(web, program, tmp_path):
    own, other = web.site(host="127.0.0.1"), web.site(host="127.0.0.2", address="127.0.0.2")
    (tmp_path / "seeds.txt").write_text(f"{own.url()}\n{other.url()}")
    command = ["seeds.txt", '{"basic-auth": "u:p"}']
    assert (program("url-checker")(*command).returncode, own.requests) == (2, [])
    assert program("url-checker")(*command, "--auth-host", own.host).returncode == 0
    assert ["authorization" in site.requests[0].headers for site in (own, other)] == [True, False]
