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

import openpyxl
import pytest

from linkcheck.cli import COMMANDS
from linkcheck.scrapy_core.components import DEFAULTS
from tests.support.doors import ROOT
from tests.support.web import page, reply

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
        code = code.replace("https://example.com", site.url(""))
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


@pytest.mark.parametrize("name", PAGES)
def test_links_between_pages_lead_somewhere(name):
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", PAGES[name]):
        target = (ROOT / name).parent / file if file else ROOT / name
        assert target.exists(), file
        headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_readmes_checks_run(web, cli, tmp_path):
    site, book = web.site(), openpyxl.Workbook()
    (tmp_path / "urls.txt").write_text(site.url())
    for row in (["Campaign", "Final URL"], ["Spring", site.url()]):
        book.active.append(row)
    book.save(tmp_path / "ads.xlsx")
    commands = re.findall(r"^linkcheck (.*)", PAGES["README.md"], re.MULTILINE)
    assert [cli(*shlex.split(command)).returncode for command in commands] == [0, 0]
    assert all((tmp_path / name).exists() for name in ("report.html", "results.csv", "answers.xlsx"))
