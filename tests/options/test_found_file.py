import pytest
from click.testing import CliRunner

from linkcheck.cli import group
from linkcheck.errors import OptionError
from linkcheck.options import SPECS, Options

HARMFUL = """
    allow_network allow_private auth auth_host callback callback_secret cluster db file header insecure notify proxy
    render resolve set urls warc wayback
"""


@pytest.fixture
def found(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return (tmp_path / "linkcheck.toml").write_text


@pytest.mark.parametrize("key", [key for key in HARMFUL.split() if key in SPECS])
def test_a_found_file_cannot_set_what_could_do_harm(found, key):
    found(f'timeout = 3\n{key.replace("_", "-")} = "env:NOT_SET_ANYWHERE"')
    with pytest.raises(OptionError, match=f"'{key.replace('_', '-')}'; if you trust it, pass --config linkcheck.toml$"):
        Options.build({})


@pytest.mark.parametrize("line", ['header = "X: env:HOME"', 'auth = "a:b"', "insecure = true", "render = true"])
def test_nor_can_its_rules_until_the_file_is_named(found, line):
    found(f'[[rule]]\nhost = "a.example"\n{line}')
    with pytest.raises(OptionError, match=f"rule 1: .*'{line.split()[0]}'.*--config linkcheck.toml"):
        Options.build({})
    assert len(Options.build({"config": "linkcheck.toml"}).rules) == 1


def test_a_found_file_tunes_the_check(found):
    found('timeout = 3\naccept = 403\n[[rule]]\nhost = "a.example"\nlink = "x"\nexclude = true\nretries = 0')
    options = Options.build({}).for_link("http://a.example/x")
    assert (options.timeout, options.accept, options.excluded, options.retries) == (3, ("403",), True, 0)


def test_the_command_ends_in_one_line_before_it_touches_anything(found, web, cli, tmp_path):
    site = web.site()
    (tmp_path / "precious").write_text("mine")
    found('warc = "precious"')
    done = cli("check", site.url())
    assert (done.returncode, done.stderr.count("\n"), "'warc'" in done.stderr, site.requests) == (2, 1, True, [])
    assert (tmp_path / "precious").read_text() == "mine"


@pytest.mark.parametrize("command", ["report", "prune", "keys create", "keys list", "url-checker", "serve", "site"])
def test_every_command_that_reads_the_file_can_name_it(command):
    assert "--config" in CliRunner().invoke(group, [*command.split(), "--help"]).output
