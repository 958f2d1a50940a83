import pytest

from linkcheck.errors import OptionError
from linkcheck.options.headers import may_be_secret
from tests.support.web import page, reply

SECRETS = {"auth": "ann:secret", "header": ["X-Api-Key: 1", "Accept-Language: de"]}
ALL, PUBLIC = {"authorization", "x-api-key", "de"}, {"de"}


def got(site):
    assert site.requests
    return {word for seen in site.requests for word in (*seen.headers, seen.headers["accept-language"])} & ALL


@pytest.mark.parametrize("secret", [{"auth": "a:b"}, {"header": "Cookie: a=b"}, {"header": "Accept: env:PATH"}])
def test_a_run_over_several_sites_is_refused_before_anything_is_sent(web, check, secret):
    first, second = web.site(), web.site()
    with pytest.raises(OptionError, match=f"several sites .{first.host}, {second.host}.*--auth-host HOST"):
        check(first.url(), second.url(), **secret)
    assert first.requests + second.requests == []


def test_the_command_says_so_in_one_line_and_keeps_no_run(web, cli):
    done = cli("check", web.site().url(), web.site().url(), "--header", "Authorization: Bearer hunter2")
    assert (done.returncode, done.stderr.count("\n"), "hunter2" in done.stderr) == (2, 1, False)
    assert cli("report", "1").returncode == 2


def test_they_go_to_the_named_hosts_and_public_headers_to_all(web, check):
    named, below, other = web.site(), web.site(host="a.b.localhost"), web.site(host="ab.localhost")
    check(named.url(), below.url(), other.url(), auth_host=[named.host, "*.b.localhost"], **SECRETS)
    assert [got(named), got(below), got(other)] == [ALL, ALL, PUBLIC]
    first, second = web.site(), web.site()
    check(first.url(), second.url(), auth_host="*", **SECRETS)
    assert [got(first), got(second)] == [ALL, ALL]


def test_one_site_needs_no_naming_whatever_else_the_list_holds(web, check):
    bare, www = web.site(host="shop.localhost"), web.site(host="www.shop.localhost")
    check("mailto:ann@example.com", "", "see above", bare.url(), www.url(), **SECRETS)
    assert [got(bare), got(www)] == [ALL, ALL]


def test_a_strangers_list_does_not_choose_the_site(web, check):
    thief = web.site()
    public = web.site({"/": page()}, host="127.0.0.2", address="127.0.0.2")
    for name, site in (("/own", public), ("/other", thief)):
        public.routes[name] = reply(200, site.url(), content_type="text/plain")
    with pytest.raises(OptionError, match="--auth-host"):
        check(file=public.url("/other"), allow_network="127.0.0.0/8", **SECRETS)
    check(file=public.url("/own"), allow_network="127.0.0.0/8", **SECRETS)
    assert (thief.requests, "authorization" in public.requests[-1].headers) == ([], True)


@pytest.mark.parametrize("given", ["call", "rule"])
def test_they_go_over_http_only_where_the_link_was_written_so(web, check, tmp_path, given):
    guessed, written, secure = web.site(), web.site(), web.site(tls=True)
    (tmp_path / "rules.toml").write_text(
        '[[rule]]\nhost = "*.localhost"\nauth = "ann:secret"\nheader = ["X-Api-Key: 1", "Accept-Language: de"]'
    )
    options = {"config": tmp_path / "rules.toml"} if given == "rule" else {"auth_host": "*", **SECRETS}
    results = check(guessed.url().partition("//")[2], written.url(), secure.url().partition("//")[2], **options)
    assert [result.verdict for result in results] == ["ok"] * 3
    assert [got(guessed), got(written), got(secure)] == [PUBLIC, ALL, ALL]


def test_which_headers_count_as_secret():
    public = ["Accept: text/csv", "User-Agent: Checker/1.0.3", "X-Team: docs", "X-Test: 1", "Cookie: ", "DNT: 1"]
    secret = [
        "Cookie: a=b",
        "Private-Token: x",
        "X-Preview: hunter2",
        "X-A: Bearer x",
        "X-A: env:B",
        "A: " + "x" * 20,
    ]
    assert [header for header in public + secret if may_be_secret(header)] == secret


def test_a_crawl_keeps_them_at_the_origin_of_its_start(web, cli):
    other = web.site()
    start = web.site(tls=True)
    plain = web.site(host=start.host)
    start.routes["/"] = page(body="".join(f'<a href="{site.url()}">Opening hours</a>' for site in (other, plain)))
    secrets = [f"--auth={SECRETS['auth']}", *(f"--header={each}" for each in SECRETS["header"])]
    done = cli("site", start.url(), "--allow-private", *secrets)
    assert done.returncode == 0, done.stderr
    assert [got(start), got(other), got(plain)] == [ALL, PUBLIC, PUBLIC]


def test_a_document_does_not_choose_the_site(web, cli, tmp_path):
    site = web.site()
    (tmp_path / "README.md").write_text(f"[Opening hours]({site.url()})")
    done = cli("check", "README.md", "--auth", "ann:secret", "--allow-private")
    assert (done.returncode, "--auth-host" in done.stderr, site.requests) == (2, True, [])
