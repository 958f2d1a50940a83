import json
import random
import re
import time

import pytest

from linkcheck.errors import OptionError
from linkcheck.options import Options
from linkcheck.options.rules import RULE_OPTIONS
from tests.support.doors import ROOT, json_lines
from tests.support.web import page, redirect, reply

MANUAL = (ROOT / "docs/configuration.md").read_text()


@pytest.fixture
def config(tmp_path):
    def config(text):
        path = tmp_path / "linkcheck.toml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(path)

    return config


def reasons(results):
    return [result.reason for result in results]


def test_the_manuals_example_does_what_it_says(web, cli, config, monkeypatch, tmp_path):
    config(re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1].replace('render = "auto"', ""))
    monkeypatch.setenv("WIKI_TOKEN", "hunter2")
    wiki = web.site(host="wiki.example.com", certificate=web.authority.issue_cert("other.example.com"))
    shop = web.site({"*": page(body="Out of stock"), "/a.pdf": reply(403), "/a": reply(403)}, host="shop.example.com")
    shop.routes["/old"] = page(body="This listing has ended")
    links = [wiki.url(), *map(shop.url, ("/products/7", "/faq", "/old", "/a.pdf", "/a")), "http://de.linkedin.com:1/"]
    pins = [f"--resolve={host}=127.0.0.1" for host in (wiki.host, shop.host, "de.linkedin.com")]
    rows = json_lines(cli("check", *links, *pins, "--config", "linkcheck.toml", "-o", "-").stdout)
    expected = ["ok", "failure_text", "ok", "failure_text", "ok", "forbidden", "excluded"]
    assert {row["input"]: row["reason"] for row in rows} == dict(zip(links, expected, strict=True))
    assert wiki.requests[0].headers["authorization"] == "Bearer hunter2"
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.glob("linkcheck.db*"))


def test_the_manual_names_every_key_of_a_rule():
    assert [name for name in RULE_OPTIONS if f"`{name}`" not in MANUAL] == []


def test_scrapy_reads_the_file_too(web, scrapy, config):
    config("accept = 404")
    ran = scrapy("crawl", "check", "-a", f"urls={web.site({}).url()}", "-o", "-:jsonlines")
    assert [(row["verdict"], row["status"]) for row in json_lines(ran.stdout)] == [("ok", 404)]


def test_rules_come_after_the_call_which_comes_after_the_defaults(config):
    path = config("""timeout = 1\nretries = 1\nfailure-text = "a"
        [[rule]]\nhost = "*.Bücher.example"\ntimeout = 3\nfailure_text = ["b"]\nexclude = true
        [[rule]]\nhost = "www.bücher.example"\nlink = '/keep$'\ntimeout = 4\nexclude = false""")
    options = Options.from_json(Options.build({"config": path, "timeout": 2}).to_json())
    links = ["http://notbücher.example/", "https://bücher.example:8/keep", "http://u:p@www.bücher.example./keep#x"]
    assert [(o.timeout, o.retries, o.failure_text, o.excluded) for o in map(options.for_link, links)] == [
        (2, 1, ("a",), False),
        (3, 1, ("a", "b"), True),
        (4, 1, ("a", "b"), False),
    ]
    assert "rules" in json.loads(options.to_json(verdict_only=True))


def test_host_rules_match_as_a_plain_comparison_would(config):
    rng = random.Random(5)
    names = [".".join(rng.choices(["a", "b", "ab"], k=rng.randint(1, 4))) for _ in range(200)]
    patterns = [rng.choice(["", "*."]) + name for name in names[:60]]
    options = Options.build(
        {"config": config("".join(f'[[rule]]\nhost="{p}"\nfailure_text="{p}"\n' for p in patterns))}
    )
    for name in names:
        expected = [p for p in patterns if p in (name, f"*.{name}") or (p[0] == "*" and name.endswith(p[1:]))]
        assert list(options.for_link(f"http://{name}/").failure_text) == expected


def test_a_file_saved_on_windows_reads_the_same(config):
    text = 'timeout = 5\n[[rule]]\nhost = "a.example"\nfailure_text = "épuisé"\n'
    clean = Options.build({"config": config(text)})
    assert Options.build({"config": config(text.replace("\n", "\r\n").encode("utf-8-sig"))}) == clean


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("timout = 3", "there is no option 'timout'; did you mean 'timeout'?"),
        ('timeout = "soon"', "option 'timeout': expected a time"),
        ("timeout = ", "not valid TOML: Invalid value (at"),
        ('[[rule]]\nlink = "\\d"', "'single quotes'"),
        ("timeout = 5".encode("utf-16"), "not in UTF-8"),
        ('[rule]\nhost = "a.example"', "[[rule]]"),
        ('[[rules]]\nhost = "a.example"', "[[rule]]"),
        ("[[rule]]\ntimeout = 3", "rule 1: give it a 'host' or a 'link'"),
        ('[[rule]]\nhost = "a.example"\nlink = ""', "key 'link': expected some text"),
        ('[[rule]]\nhost = []\nlink = "x"', "key 'host': expected at least one value"),
        ('[[rule]]\nhots = "a.example"', "did you mean 'host'?"),
        ('[[rule]]\nhost = "https://a.example/"', "key 'host': expected a host"),
        ('[[rule]]\nlink = "("', "key 'link': expected a regular expression"),
        ('[[rule]]\nhost = "a.example"\ndb = "x"', "option 'db' cannot be set here"),
        ('[[rule]]\nlink = "x"\nhost_delay = 1', "'host_delay' holds for a whole host"),
        ('accept = "504-500"', "option 'accept': expected the lower status"),
        ('header = "X-Key: env:NOT_SET_ANYWHERE"', "the environment variable NOT_SET_ANYWHERE is not set"),
        ('header = "X-Key: a\\r\\nX-Other: b"', "option 'header': expected one line"),
        ('header = ["X-Key", "secret"]', "option 'header': expected \"Name: value\""),
        ('proxy = "ftp://ann:secret@proxy"', "option 'proxy': expected an address"),
    ],
)
def test_a_bad_file_is_one_line_that_names_the_key(config, text, said):
    with pytest.raises(OptionError) as refusal:
        Options.build({"config": (path := config(text))})
    message = str(refusal.value)
    assert (message.startswith(path), said in message) == (True, True), message
    assert not re.search("\n|secret", message)


def test_a_file_that_is_named_must_exist(cli):
    ran = cli("check", "http://a.invalid/", "--config", "none.toml")
    assert (ran.returncode, ran.stderr.count("\n"), "none.toml" in ran.stderr) == (2, 1, True)


def test_secrets_are_not_shown():
    options = Options.build({"header": {"X-Key": "secret"}, "auth": "a:secret", "proxy": "http://a:secret@proxy"})
    assert "secret" not in repr(options) + options.to_json(redacted=True)


def test_headers_and_credentials_go_to_the_links_own_origin_only(web, check):
    home = web.site({"/a": redirect("/b"), "/back": page()})
    other_port = web.site({"/": redirect(home.url("/back"))}, host=home.host)
    home.routes["/b"] = redirect(other_port.url())
    headers = ["X-Key: 1", "accept: text/csv", "Accept-Language:"]
    assert reasons(check(home.url("/a"), header=headers, auth="ann:p@ss:%41")) == ["ok"]
    names = ("x-key", "authorization", "accept", "accept-language")
    assert [tuple(map(seen.headers.get, names)) for seen in home.requests] == [
        ("1", "Basic YW5uOnBAc3M6JTQx", "text/csv", None)
    ] * 3
    assert not {"x-key", "authorization"} & other_port.requests[0].headers.keys()


def test_the_search_for_a_working_form_sends_no_headers(web, check):
    plain = web.site()
    [result] = check(plain.url().replace("http:", "https:"), header="X-Key: 1", retries=0)
    assert result.suggestion == plain.url()
    assert not any("x-key" in seen.headers for seen in plain.requests)


def test_a_rule_for_one_host_does_not_follow_a_redirect(web, check, config):
    wrong = web.authority.issue_cert("other.localhost")
    strict, barred = web.site(certificate=wrong), web.site()
    lax = web.site(
        {"/": page(), "/strict": redirect(strict.url()), "/barred": redirect(barred.url())}, certificate=wrong
    )
    plain = web.site({"/": redirect(lax.url())})
    path = config(f'[[rule]]\nhost = "{lax.host}"\ninsecure = true\n[[rule]]\nhost = "{barred.host}"\nexclude = true')
    results = check(plain.url(), lax.url("/strict"), lax.url("/barred"), config=path)
    assert (reasons(results), barred.requests) == (["ok", "certificate_wrong_name", "excluded"], [])


def test_a_host_that_is_down_one_way_is_still_tried_another(web, check, config):
    site = web.site({"*": page()}, certificate=web.authority.issue_cert("other.localhost"))
    proxy = web.site({"*": page()}, host="127.0.0.1")
    path = config(f"[[rule]]\nlink = '/z'\ninsecure = true\n[[rule]]\nlink = '/via'\nproxy = '{proxy.url('')}'")
    links = [site.url(f"/{letter}{n:02}") for letter, count in (("a", 40), ("z", 6)) for n in range(count)]
    links += ["http://gone.invalid/a", "http://gone.invalid/via"]
    results = check(*links, config=path, host_concurrency=1, set="LINKCHECK_HOST_DOWN_AFTER=0")
    assert reasons(results) == ["certificate_wrong_name"] * 40 + ["ok"] * 6 + ["no_such_host", "ok"]
    assert "not fetched" in results[39].message


def test_a_rule_sets_one_hosts_pace(web, check, config):
    slow, single = web.site({"*": page()}), web.site({"*": [0.4, page()]})
    rules = f'[[rule]]\nhost = "{slow.host}"\nhost_delay = 0.5\n[[rule]]\nhost = "{single.host}"\nhost_concurrency = 1'
    began = time.monotonic()
    check(*(site.url(f"/{n}") for site in (slow, single) for n in range(4)), config=config(rules))
    assert (slow.requests[3].at - began > 1.4, single.most_at_once) == (True, 1)


def test_an_accepted_status_is_not_retried_and_a_redirect_can_be_the_answer(web, check):
    site = web.site({"/busy": reply(503), "/limit": reply(429), "/moved": redirect("/gone", 301)})
    results = check(
        *map(site.url, (*site.routes, "/gone")), accept="429,500-504", follow_redirects=False, no_second_look=True
    )
    assert [(r.reason, r.status) for r in results] == [("ok", 503), ("ok", 429), ("ok", 301), ("not_found", 404)]
    assert len(site.requests) == 4
