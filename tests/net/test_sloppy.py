import gzip
import random
import zlib

import pytest

from tests.support.web import page, redirect, reply

TEXT = b"<title>Teapot</title><p>Sorry, this is sold out.</p>"
HTML = b"Content-Type: text/html\r\n"
LENGTH = b"Content-Length: %d\r\n" % len(TEXT)
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n2c\r\n%s\r\n8\r\n%s\r\n0\r\n\r\n" % (TEXT[:44], TEXT[44:])
FAULTY_LINES = {
    "no-colon": b"this is no header\r\n",
    "nul": b"X-Note: a\0b\r\n",
    "huge-line": b"X-Policy: " + b"a" * 150_000 + b"\r\n",
    "two-lengths": b"Content-Length: 7\r\n",
    "no-number": b"Content-Length: many\r\n",
    "odd-transfer-encoding": b"Transfer-Encoding: binary\r\n",
}


def raw(status, *lines, body=TEXT):
    return b"HTTP/1.1 %d Whatever\r\n" % status + b"".join(lines) + b"\r\n" + body


def by_path(site, results):
    return {result.input.removeprefix(site.url("/")): (result.reason, result.warnings) for result in results}


def check_all(check, site, paths, **options):
    return by_path(site, check(*(site.url(f"/{path}") for path in paths), **options))


@pytest.mark.parametrize("tls", [False, True])
def test_what_follows_a_faulty_header_line_is_still_read(web, check, tls):
    routes = {f"/{name}": raw(200, line, HTML, LENGTH) for name, line in FAULTY_LINES.items()}
    routes["/chunked"] = b"HTTP/1.1 200 OK\r\nno header\r\n" + HTML + CHUNKED
    routes["/until-closed"] = [raw(200, b"no header\r\n", HTML)]
    routes["/after-hints"] = raw(103, body=b"") + routes["/no-colon"]
    routes["/blank-line-first"] = b"\r\n" + raw(200, HTML, LENGTH)
    routes["/odd-version"] = raw(200, HTML, LENGTH).replace(b"1.1", b"1.2")
    site, paths = web.site(routes, tls=tls), [path[1:] for path in routes]
    assert check_all(check, site, paths) == dict.fromkeys(paths, ("ok", ["malformed_headers"]))
    assert check_all(check, site, paths, failure_text="sold out") == dict.fromkeys(
        paths, ("failure_text", ["malformed_headers"])
    )


def test_a_redirect_behind_a_faulty_line_is_followed(web, check):
    routes = {
        f"/{name}/{to}": raw(302, line, b"Location: /%s\r\n" % to.encode(), LENGTH)
        for name, line in FAULTY_LINES.items()
        for to in ("alive", "dead")
    }
    site = web.site(routes | {"/alive": page()})
    assert check_all(check, site, [path[1:] for path in routes]) == {
        path[1:]: ("ok" if path.endswith("alive") else "not_found", ["malformed_headers"]) for path in routes
    }


def test_the_second_reading_sends_credentials_and_keeps_cookies(web, check):
    site = web.site(
        {
            "/a": redirect("/b", headers={"Set-Cookie": "first=1"}),
            "/b": raw(302, b"oops\r\nSet-Cookie: second=2; Path=/\r\nLocation: /c\r\n", LENGTH),
            "/c": page(),
        }
    )
    [result] = check(site.url("/a"), auth="ann:secret", header="X-Team: docs")
    assert result.verdict == "ok"
    assert {(seen.headers["authorization"], seen.headers["x-team"]) for seen in site.requests} == {
        ("Basic YW5uOnNlY3JldA==", "docs")
    }
    cookies = [set(seen.headers.get("cookie", "").split("; ")) for seen in site.requests]
    assert cookies == [{""}, {"first=1"}, {"first=1"}, {"first=1", "second=2"}]


def test_odd_replies_that_libcurl_reads_cost_no_second_request(web, check):
    routes = {
        "/long-line": raw(200, b"X-Policy: " + b"a" * 70_000 + b"\r\n", HTML, LENGTH),
        "/many": raw(200, *(b"X-%d: y\r\n" % n for n in range(300)), HTML, LENGTH),
        "/bare-newlines": raw(200, HTML, LENGTH).replace(b"\r\n", b"\n"),
        "/same-length-twice": raw(200, HTML, LENGTH, LENGTH),
        "/gzip": reply(200, gzip.compress(TEXT), {"Content-Encoding": "gzip"}),
    }
    site, paths = web.site(routes), [path[1:] for path in routes]
    assert check_all(check, site, paths, require_text="sold out") == dict.fromkeys(paths, ("ok", []))
    # A thin page that says "Sorry" is also compared with a made-up link.
    assert sorted(target for target in site.targets if not target.startswith("/linkcheck-")) == sorted(routes)


def test_a_body_with_the_wrong_encoding_is_read_as_it_is(web, check):
    labels = ["UTF-8", "gzip", "deflate", "br"]
    site = web.site({f"/{label}": reply(200, TEXT, {"Content-Encoding": label}) for label in labels})
    site.routes["/corrupt"] = reply(200, b"\x1f\x8b\x07" + bytes(40), {"Content-Encoding": "gzip"})
    assert check_all(check, site, [*labels, "corrupt"], failure_text="sold out") == {
        **dict.fromkeys(labels, ("failure_text", ["wrong_encoding"])),
        "corrupt": ("text_unchecked", ["wrong_encoding"]),
    }


def test_bodies_that_end_early_or_never_are_ok(web, check):
    packer = zlib.compressobj(wbits=31)
    start, more = (packer.compress(b" " * 10_000_000) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    site = web.site(
        {
            "/short": [raw(200, HTML, b"Content-Length: 5000\r\n")],
            "/short-chunks": [raw(200, HTML, b"Transfer-Encoding: chunked\r\n", body=b"5\r\n<p>Hi\r\n")],
            "/endless": [raw(200, HTML), *[b"<p>and on</p>" * 5000] * 100_000],
            "/dripping": [raw(200, HTML), *[b".", 0.2] * 100_000],
            "/faulty-and-dripping": [raw(200, b"oops\r\n", HTML), *[b".", 0.2] * 100_000],
            "/bomb": [raw(200, HTML, b"Content-Encoding: gzip\r\n", body=start), *[more] * 100_000],
        }
    )
    assert check_all(check, site, [path[1:] for path in site.routes], timeout=600) == {
        **dict.fromkeys(["short", "short-chunks"], ("ok", ["short_body"])),
        **dict.fromkeys(["endless", "dripping", "bomb"], ("ok", [])),
        "faulty-and-dripping": ("ok", ["malformed_headers"]),
    }


def test_a_reply_that_stalls_among_its_headers_is_a_time_out(web, check):
    site = web.site(
        {f"/{status}": [b"HTTP/1.1 %d X\r\nServer: slow\r\nX: y\r\n" % status, 3600] for status in (200, 302)}
    )
    site.routes["/"] = page()
    assert check_all(check, site, ["200", "302"], timeout=2, retries=0) == dict.fromkeys(
        ["200", "302"], ("timeout", [])
    )


def test_what_is_not_http_is_a_bad_response(web, check):
    site = web.site({"/ssh": [b"SSH-2.0-OpenSSH_9.2\r\n"]})
    assert check_all(check, site, ["ssh"], retries=0) == {"ssh": ("bad_response", [])}


def test_no_junk_line_hides_a_redirect_to_a_dead_page(web, check):
    rng, routes = random.Random(3), {}
    for number in range(60):
        lines = [b"Location: /dead\r\n", HTML, LENGTH]
        for _ in range(rng.randint(1, 3)):
            junk = bytes(rng.choices(b'ab :;"\0\x7f\xe9\t', k=rng.randint(0, 12)))
            lines.insert(rng.randint(0, len(lines)), b"x" + junk + b"\r\n")
        routes[f"/{number}"] = raw(rng.choice([301, 302, 307]), *lines)
    site = web.site(routes)
    results = check(*map(site.url, routes), host_delay=0)
    assert {(result.reason, result.final_url) for result in results} == {("not_found", site.url("/dead"))}


def test_a_link_after_one_with_escapes_is_sent_as_itself(web, check):
    site = web.site({"*": page()})
    targets = ["/%7e%c3%a9", "/plain", "/a%2fb?c=%2f", "/z"]
    assert {result.reason for result in check(*map(site.url, targets), host_concurrency=1)} == {"ok"}
    assert sorted(site.targets) == sorted(targets)


def test_a_radio_stream_is_judged_by_its_status(web, check):
    radio = web.site(
        {"/live": [b"ICY 200 OK\r\ncontent-type:audio/mpeg\r\n\r\n" + bytes(900)], "*": [b"ICY 404 No\r\n\r\n"]}
    )
    assert [result.reason for result in check(radio.url("/live"), radio.url("/old"))] == ["ok", "not_found"]
