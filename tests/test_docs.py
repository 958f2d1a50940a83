"""The docs stay true: their examples run, their links lead somewhere, and nothing is missing from them."""

import hashlib
import hmac
import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest

from linkcheck.cli import COMMANDS, group
from linkcheck.scrapy_core.components import DEFAULTS
from tests.support.doors import ROOT
from tests.support.web import page, redirect, reply

EXAMPLE = "https://example.com"
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


def examples(name):
    return re.findall(r"(?:Save this as `(\S+)`:\n\n)?```(sh|python)\n(.*?)```", PAGES[name], re.DOTALL)


@pytest.mark.parametrize(
    "name", ["docs/checking.md", "docs/callbacks.md", "docs/python.md", "docs/scrapy.md", "docs/url-checker.md"]
)
def test_the_examples_run(name, web, tmp_path):
    site = web.site({"/gone": reply(404), "*": page("Teapot", "<p>Add to basket</p>")})
    (tmp_path / "urls.txt").write_text(site.url("/a"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "SCRAPY_SETTINGS_MODULE": "linkcheck.settings"}
    for file_name, language, code in examples(name):
        if file_name:
            (tmp_path / file_name).write_text(code)
        command = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
        code = code.replace(EXAMPLE, site.url(""))
        run = subprocess.run([*command, "-c", code], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert (run.returncode, "Traceback" in run.stderr) == (0, False), code + run.stderr
    assert "/a" in site.targets


def test_the_example_verifies_signatures():
    [(_, _, code)] = [example for example in examples("docs/callbacks.md") if example[1] == "python"]
    exec(code, names := {})
    signature = "sha256=" + hmac.new(b"s", b"{}", hashlib.sha256).hexdigest()
    assert [names["is_genuine"](body, signature, "s") for body in (b"{}", b"[]")] == [True, False]


def test_the_options_page_is_up_to_date():
    assert PAGES["docs/options.md"] == runpy.run_path(ROOT / "docs/generate_options.py")["page"]()


def test_every_command_setting_and_page_is_mentioned():
    text = "".join(PAGES.values())
    wanted = [f"linkcheck {command}" for command in COMMANDS] + [n for n in DEFAULTS if n.startswith("LINKCHECK_")]
    assert [name for name in wanted if name not in text] == []
    assert [name for name in PAGES if name != "README.md" and f"({name})" not in PAGES["README.md"]] == []


def test_every_command_line_that_is_shown_can_be_parsed():
    text = "".join(page for name, page in PAGES.items() if name != "docs/speed.md")
    lines = re.findall(r"^(?:\$ )?linkcheck ([a-z].*?)&?$", "".join(re.findall(r"```.*?```", text, re.DOTALL)), re.M)
    assert len(lines) > 40
    for line in lines:
        name, *arguments = shlex.split(line, comments=True)
        group.get_command(click.Context(group), name).make_context(name, arguments)


@pytest.mark.parametrize("name", PAGES)
def test_links_between_pages_lead_somewhere(name):
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", PAGES[name]):
        target = (ROOT / name).parent / file if file else ROOT / name
        assert target.exists(), file
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


@pytest.fixture
def shop(web, tmp_path):
    """The site and the files that the manual's examples speak of. Returns the site's address."""
    logo, script = '<img src="logo.png">', '<p id=root></p><script>root.append("Out of", " stock")</script>'
    routes = {
        **dict.fromkeys(["/", "/a"], page()),
        "/old": redirect("/a", 301),
        "/offers": reply(503, "<title>Just a moment...</title>", {"cf-mitigated": "challenge"}),
        "/kettle": page("Kettle", "<p>Out of stock</p>"),
        "/app": page("Shop", script),
        "/docs/": page(body=f'\n<a href="about.html">About</a>\n<a href="setup.html#instal">Setup</a>\n{logo}'),
        "/docs/about.html": page(body=f"\n\n{logo} About us"),
        "/docs/setup.html": page(body="<h2 id=install>Install</h2>"),
    }
    address = web.site(routes).url("")
    files = {
        "urls.txt": "".join(f"{address}/{path}\n" for path in ("a", "old", "gone", "offers")),
        "ads.csv": re.search(r"```csv\n(.*?)```", PAGES["docs/ads.md"], re.DOTALL)[1].replace(EXAMPLE, address),
        "README.md": "# Shop\n\nSee [setup](docs/guide.md#instal).\n",
        "docs/guide.md": "# Install\n\n![Us](Logo.png)\n",
        "docs/logo.png": "",
    }
    (tmp_path / "docs").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    return address


def printed(program, shop, command):
    name, *arguments = shlex.split(command.replace(EXAMPLE, shop))
    done = program(name)(*arguments)
    return (done.stdout or done.stderr).replace(shop, EXAMPLE)


@pytest.mark.parametrize("name", ["checking", "ads", "documents", "sites", "rendering", "scrapy"])
def test_a_command_prints_what_its_page_shows(name, shop, program, tmp_path, request, monkeypatch):
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "linkcheck.settings")
    if name == "rendering":
        request.getfixturevalue("chromium")
    shown = re.findall(r"```sh\n([^\n]*)\n```\n\n```text\n(.*?)```", PAGES[f"docs/{name}.md"], re.DOTALL)
    assert shown
    for command, output in shown:
        for path in tmp_path.glob("linkcheck.db"):
            path.unlink()
        got = printed(program, shop, command)
        assert re.fullmatch(".*".join(map(re.escape, output.split("...\n"))), got, re.DOTALL), got


def test_the_readme_shows_lines_of_what_its_checks_print(shop, program):
    shown = re.findall(r"^\$ (.*)\n((?:[^`\n].*\n)+)", PAGES["README.md"], re.MULTILINE)
    assert [command.split()[1] for command, _ in shown] == ["check", "check", "site"]
    for command, output in shown:
        lines = printed(program, shop, command).splitlines()
        assert [line for line in lines if line in output.splitlines()] == output.splitlines()
