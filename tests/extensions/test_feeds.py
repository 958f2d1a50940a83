"""Outputs through the two doors that write them: Scrapy's feeds, and `linkcheck check -o`."""

import csv
import json
import os
import re
import shlex
from xml.etree import ElementTree

import openpyxl
import pytest

from linkcheck.items import COLUMNS, History
from tests.support.doors import ROOT, json_lines
from tests.support.web import page, reply

CRAWL = ("crawl", "check", "-a", "file=urls.txt")


@pytest.fixture
def site(web, tmp_path):
    site = web.site({"/good": page(), "/flips": page()})
    (tmp_path / "urls.txt").write_text("".join(f"{site.url(path)}\n" for path in ("/good", "/flips", "/gone")))
    return site


def test_every_format_is_a_feed_with_history_and_only(scrapy, check, site, tmp_path):
    check(file=tmp_path / "urls.txt", db=tmp_path / "linkcheck.db")
    site.routes["/flips"] = reply(404)
    names = ["r.csv", "r.json", "r.jsonl", "r.xml", "r.xlsx", "r.md", "r.html", "junit.xml", "other:junit"]
    # With -o, which opens each file to append.
    (tmp_path / "r.jsonl").write_text("{}\n")
    ran = scrapy(*CRAWL, "-a", "only=newly_broken", "-a", "history=1", *(w for name in names for w in ("-o", name)))
    assert ran.returncode == 0, ran.stderr

    def text(name):
        return (tmp_path / name).read_text()

    [row] = csv.DictReader(text("r.csv").splitlines())
    assert list(row) == [*COLUMNS, *History._fields]
    assert (row["input"], row["failed_checks"], row["link_trend"]) == (site.url("/flips"), "1", "newly_broken")
    assert [{}, *json.loads(text("r.json"))] == json_lines(text("r.jsonl"))
    assert [row["failed_checks"] for row in json.loads(text("r.json"))] == [1]
    assert [item.findtext("line") for item in ElementTree.parse(tmp_path / "r.xml").getroot()] == ["2"]
    assert [row[1] for row in openpyxl.load_workbook(tmp_path / "r.xlsx").active.values] == ["line", 2]
    assert (text("junit.xml").count("<failure"), text("other")) == (1, text("junit.xml"))
    for report in (text("r.md"), text("r.html")):
        assert "2 of 3 links fail" in report
        assert ("Newly broken" in report, "/flips" in report, "/gone" in report) == (True, True, False)


@pytest.mark.parametrize(
    ("door", "arguments", "why"),
    [
        ("scrapy", ["-O", "urls.txt:csv"], "a list to read"),
        ("scrapy", ["-o", "old.json"], "would corrupt"),
        ("scrapy", ["-o", "old.jsonl"], "unfinished line"),
        ("scrapy", ["-O", "urls.txt/x.csv"], "cannot write"),
        ("scrapy", ["-O", "old.json", "-a", "group_by=team"], "no column 'team'"),
        ("cli", ["-o", "alias.csv"], "a list to read"),
        ("cli", ["-o", "linkcheck.db:csv"], "the store"),
        ("cli", ["-o", "x.pdf"], "cannot tell the format"),
        ("cli", ["-o", "x.csv", "-o", "x.csv:json"], "two formats"),
        ("cli", ["--warc", "x.warc", "-o", "x.warc:csv"], "the WARC file"),
        ("cli", ["--warc", "x.warc", "--max-age", "1h"], "no record"),
    ],
)
def test_a_bad_output_is_refused_before_any_fetch(request, site, tmp_path, door, arguments, why):
    for name in ("old.json", "old.jsonl"):
        (tmp_path / name).write_text("[1]")
    (tmp_path / "alias.csv").symlink_to("urls.txt")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    ran = request.getfixturevalue(door)(*(CRAWL if door == "scrapy" else ("check", "urls.txt")), *arguments)
    assert (ran.returncode, ran.stderr.count("\n")) == (1 if door == "scrapy" else 2, 1), ran.stderr
    assert why in ran.stderr
    assert (site.requests, {path: path.read_bytes() for path in before}) == ([], before)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_is_one_line_and_spares_the_other_outputs(cli, scrapy, site, tmp_path):
    for format_ in ("xlsx", "csv"):
        ran = cli("check", "urls.txt", "-o", f"/dev/full:{format_}", "-o", "kept.jsonl")
        assert (ran.returncode, ran.stderr) == (3, "linkcheck: cannot write /dev/full: No space left on device\n")
        assert len(json_lines((tmp_path / "kept.jsonl").read_text())) == 3
    ran = scrapy(*CRAWL, "-O", "/dev/full:csv")
    assert (ran.returncode, "No space left" in ran.stderr, "Traceback" in ran.stderr) == (1, True, False)


@pytest.mark.parametrize("output", ["-", "-:csv"])
def test_a_closed_pipe_is_one_line(cli, site, output):
    process = cli.start("check", "urls.txt", "-o", output)
    process.stdout.close()
    errors = process.stderr.read()
    assert (process.wait(), "Traceback" in errors) == (3, False)
    assert errors.endswith("linkcheck: cannot write to standard output: Broken pipe\n")


@pytest.mark.parametrize("name", ["outputs.md", "history.md"])
def test_the_examples_in_the_docs_run(cli, scrapy, site, web, monkeypatch, name):
    monkeypatch.setenv("MAIL", f"json://127.0.0.1:{web.site(lambda _: reply(200)).port}/")
    examples = re.findall(r"^((?:linkcheck|scrapy) [^#\n]*)", (ROOT / "docs" / name).read_text(), re.MULTILINE)
    assert examples
    for program, *arguments in map(shlex.split, examples):
        ran = (cli if program == "linkcheck" else scrapy)(*arguments)
        assert ran.returncode == (arguments[0] == "check"), ran.stderr
