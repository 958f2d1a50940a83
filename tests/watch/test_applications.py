import math
import sys

import pytest

from linkcheck.errors import OptionError
from linkcheck.watch.alerts import Alert, Webhook
from linkcheck.watch.applications import load_applications
from linkcheck.watch.ruby_regex import ruby_regex
from linkcheck.watch.schedule import DEFAULT_TIERS, Tier
from tests.support.doors import ROOT

# In the manner of Watchbot's files: flow lists with comments, blank values, and keys that nothing reads.
OLD_STYLE = r"""
webhook:
  callback_url: http://newsroom/hooks/links
  secret_token: 0123
schedule: [
  # Fresh links
  { to: 7_200, interval: '*/2 * * * *' }, # two hours
  { to: , interval: '15 4 * * *' }
]
conditions: [
  {
    linkRegex: '\Ahttps?:\/\/(?<site>www\.)?café\.example\/\h+\z',
    condition: check404,
    removeIfApplies: true
  },
  { linkRegex: !ruby/regexp '/[[:digit:]]\.PDF$/i', condition: ':check_facebook_numbers', removeIfApplies: }
]
settings:
  google_email:
  google_pkcs12_path:
  facebook_auth_token:
queue_colour: green
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def load(content):
        (tmp_path / "news.yml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_applications(tmp_path)["news"]

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_file_in_watchbots_style_is_read_unchanged(load, encoding, newline):
    app = load(OLD_STYLE.replace("\n", newline).encode(encoding))
    assert app.webhook == Webhook("http://newsroom/hooks/links", "0123")
    assert app.schedule.tiers == (Tier("*/2 * * * *", 7200), Tier("15 4 * * *", math.inf))
    assert [(rule.name, rule.removes) for rule in app.rules] == [("check404", True), ("check_facebook_numbers", False)]
    links = ["https://café.example/c0ffee", "https://café.example/tea", "https://CAFÉ.example/c0", "http://a/1.pdf"]
    assert [[bool(rule.matches(link)) for link in links] for rule in app.rules] == [
        [True, False, False, False],
        [False, False, False, True],
    ]


def test_missing_keys_and_no_file_give_the_defaults(load, tmp_path):
    for app in (load("settings:"), load_applications(tmp_path)["other"], load_applications(None)["any"]):
        assert (app.schedule.tiers, app.webhook) == (DEFAULT_TIERS, None)
        assert [rule.name for rule in app.rules] == ["broken", "recovered"]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("schedule: [{interval: '61 * * * *'}]", "schedule[1].interval: expected a cron expression"),
        ("schedule: [{interval: '0 0 31 2 *'}]", "schedule[1].interval: expected a cron expression"),
        ("schedule: [{interval: '@daily'}, {to: soon, interval: '@daily'}]", "schedule[2].to: expected a time"),
        ("schedule: [{to: 60}]", "schedule[1].interval: a value is needed"),
        ("schedule:\n- interval: */5 * * * *", "line 2: this is not valid YAML"),
        ("shedule: []", "shedule: there is no such key; did you mean schedule?"),
        ("timezone: Mars/Olympus", "timezone: expected a time zone"),
        ("webhook: http://a.example/", "webhook: expected keys with values"),
        ("webhook: {callback_url: a.example}", "webhook.callback_url: expected an address"),
        ("webhook: {callback_url: 'http://a/', secret_token: 'env:NOT_SET'}", "secret_token: the environment variable"),
        ("conditions: [{condition: check_404}]", "conditions[1].condition: there is no condition 'check_404'; did you"),
        ("conditions: [{condition: 'nowhere:f'}]", "conditions[1].condition: nowhere:f cannot be loaded"),
        ("conditions: [{condition: 'math:pi'}]", "math:pi cannot be loaded"),
        ("conditions: [{condition: broken, times: 3}]", "conditions[1].times: the condition broken has no such option"),
        ("conditions: [{condition: broken, linkRegex: '(a'}]", "conditions[1].linkRegex: expected a Ruby regular"),
        ("conditions: [{condition: broken, linkRegex: [a-z]}]", "linkRegex: expected one value"),
        ("conditions: [{condition: broken, remove_if_applies: true}]", "did you mean removeIfApplies?"),
        ("conditions: [{condition: broken, removeIfApplies: maybe}]", "removeIfApplies: expected yes or no"),
        ("conditions: [{condition: broken, failures: 0}]", "conditions[1].failures: expected a whole number"),
        ("conditions: [{condition: changed, selector: 'p >>'}]", "selector: expected a CSS selector"),
        ("conditions:\n- condition: changed\n  selector: #price", "selector: a value is needed"),
        ("notify: ['pigeon://hunter2@loft']", "notify[1]: expected one address that Apprise knows"),
        ("settings: {google_key_path: gone.json}", "settings.google_key_path: cannot read"),
        ("settings: {google_key_path: news.yml}", "is not the JSON key of a service account"),
        ("settings: {google_pkcs12_path: news.yml}", "settings.google_issuer: a value is needed"),
        ("webhook:\n\tsecret_token: hunter2", "line 2: this is not valid YAML"),
        ("a: !!python/object/apply:os.getcwd []", "this is not valid YAML"),
        ("# café".encode("cp1252") + b"\n", "not text in UTF-8"),
        ("", "the file is empty"),
        ("webhook:\ncallback_url: http://a/", "callback_url: this key belongs under another"),
        ("webhook:\n\u00a0 callback_url: http://a/", "callback_url: there is a no-break space"),
        ("webhook:\n  callback_url:\u00a0http://a/\n  secret_token: a", "no-break spaces"),
        ("- a list", "expected keys with values"),
        pytest.param("a: " + "[" * 5000, "nested too deeply", id="deep"),
    ],
)
def test_a_fault_names_the_file_and_the_key(load, content, said):
    with pytest.raises(OptionError, match=r"news\.yml") as raised:
        load(content)
    assert said in str(raised.value) and "hunter2" not in str(raised.value)


def test_a_bad_file_stops_the_start(cli, tmp_path):
    (tmp_path / "news.yml").write_text("schedule: [{interval: often}]")
    ended = cli("serve", "--port", 0, "--apps", tmp_path)
    assert ended.returncode == 2 and "news.yml: schedule[1].interval: " in ended.stderr


def test_the_folder_above_the_files_is_refused(tmp_path):
    (tmp_path / "production").mkdir()
    (tmp_path / "production/news.yml").touch()
    with pytest.raises(OptionError, match=r"such as .*production"):
        load_applications(tmp_path)


def test_notices_need_their_extra(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "apprise", None)
    with pytest.raises(OptionError, match='notify: sending notices needs the "notify" extra'):
        load("notify: json://127.0.0.1")


def test_an_installed_condition_is_found_by_its_entry_point(load, tmp_path):
    (tmp_path / "extra-1.dist-info").mkdir()
    (tmp_path / "extra-1.dist-info/METADATA").write_text("Name: extra\nVersion: 1\n")
    (tmp_path / "extra-1.dist-info/entry_points.txt").write_text("[linkcheck.conditions]\nalways = operator:truth\n")
    sys.path.append(str(tmp_path))
    [rule] = load("conditions: [{condition: always, limit: 3}]").rules
    assert (rule.condition.decide.__name__, rule.options) == ("truth", {"limit": 3})


def test_the_webhook_in_the_docs_is_what_is_sent():
    webhook, alert = Webhook("http://a/", "secret"), Alert("http://example.com/a", "check404", 1700000000.7, True)
    body, docs = webhook.body(alert), (ROOT / "docs/watches.md").read_text()
    assert f"\n{body.decode()}\n" in docs
    for name, value in webhook.signatures(body).items():
        assert value == "sha1=d48cf3df0ec5ce17e37f8acb41daead428b6d3d8" and f"{name}: {value}" in docs
    assert Webhook("http://a/", "", encode_link=False).body(alert).startswith(b'{"link":"http://example.com/a",')


@pytest.mark.parametrize(
    ("pattern", "matching", "other"),
    [
        (r"\A[\h-]+\z", "0a-F", "0g"),
        (r"^\H\\h$", "g\\h", "a\\h"),
        (r"(?<x>[ab])\k<x>", "bb", "ab"),
        (r"\A(?<x>[ab])\g<x>\z", "ab", "ac"),
        (r"[a-z&&[^aeiou]]", "x", "e"),
        (r"A(?i)b\u{e9}", "ABÉ", "abé"),
        (r"(?x) a {,2} \/ [[:upper:]]\p{Alpha} # comment", "/Bc", "/bc"),
    ],
)
def test_patterns_are_read_as_ruby_reads_them(pattern, matching, other):
    assert (bool(ruby_regex(pattern)(matching)), bool(ruby_regex(pattern)(other))) == (True, False)
