"""`linkcheck check` on documents, with their web links."""

import json
import os
import threading

import pytest

from linkcheck.verdicts.inputs import read_input
from tests.support.documents import pdf, write
from tests.support.doors import json_lines, wait_until
from tests.support.web import page, reply


def rows(run):
    return sorted((row["source"], row["line"], row["verdict"]) for row in json_lines(run.stdout))


def test_documents_and_lists_share_a_run(cli, web, tmp_path):
    site = web.site({"/gone": reply(404), "/cut": reply(404), "*": page()})
    good, gone = site.url("/good"), site.url("/gone")
    files = {
        "README.md": f"{good}\n{gone}\n[x](docs/none.md)\n{good}#part",
        "docs/a.rst": f"{gone}\n{good}\n{site.url('/never')}",
        "paper.pdf": pdf([("Text", gone)], [site.url("/cut"), "short by a line"]),
        "urls.txt": site.url("/listed"),
    }
    write(tmp_path, files)
    run = cli(
        "check", "README.md", "docs/", "paper.pdf", "urls.txt", "--allow-private", "--exclude", "never", "-o", "-"
    )
    assert (run.returncode, rows(run)) == (
        1,
        [
            ("README.md", 1, "ok"),
            ("README.md", 2, "broken"),
            ("README.md", 3, "broken"),
            ("docs/a.rst", 1, "broken"),
            ("docs/a.rst", 3, "skipped"),
            ("paper.pdf", 1, "broken"),
            ("paper.pdf", 2, "unsure"),
            ("urls.txt", 1, "ok"),
        ],
    )
    assert (site.targets.count("/good"), "/never" in site.targets) == (1, False)

    write(tmp_path, {"docs/none.md": ""})
    again = cli("check", "--recheck", "--history", "-o", "-")
    assert [row["link_trend"] for row in json_lines(again.stdout) if row["input"] == "docs/none.md"] == ["recovered"]
    assert (len(rows(again)), site.targets.count("/good")) == (8, 1)


def test_a_documents_link_to_a_private_address_is_skipped(check, web, tmp_path):
    site = web.site()
    write(tmp_path, {"a.md": site.url()})
    assert ([result.reason for result in check(file=tmp_path / "a.md")], site.requests) == (["private_address"], [])


def test_a_callback_gets_the_local_rows_too(check, web, tmp_path):
    receiver = web.site(lambda _: reply(200))
    write(tmp_path, {"a.md": "[x](a.md) [y](b.md)"})
    check(file=tmp_path / "a.md", callback=receiver.url("/hook"))
    sent = [row["verdict"] for seen in receiver.requests for row in json.loads(seen.body)["results"]]
    assert sent == ["ok", "broken"]


def test_a_killed_run_resumes(cli, web, tmp_path):
    answer = threading.Event()
    site = web.site(lambda _: [answer, reply(410)])
    write(tmp_path, {"a.md": f"{site.url('/a')}\n[x](b.md)\n{site.url('/a')}"})
    first = cli.start("check", "a.md", "--allow-private")
    wait_until(lambda: site.requests)
    first.kill()
    first.wait()
    answer.set()
    run = cli("check", "a.md", "--allow-private", "--resume", "-o", "-")
    assert (rows(run), "Run 1: 3 links" in run.stderr) == ([("a.md", line, "broken") for line in (1, 2, 3)], True)


def test_a_run_with_no_web_links_never_imports_scrapy(cli, tmp_path):
    write(tmp_path, {"docs/a.md": "[x](b.html) <mailto:a@example.com>", "docs/b.html": "<a href=a.md></a><a href=c>"})
    outputs = [f"--output=out.{ending}" for ending in ("csv", "json", "xml", "html", "md", "xlsx", "junit", "sarif")]
    run = cli("check", "docs", "-o", "-", *outputs, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert (run.returncode, imported & {"scrapy", "twisted", "pyromark"}) == (1, {"pyromark"})
    assert json_lines(cli("report", "1", "-o", "-").stdout) == json_lines(run.stdout) != []


def test_a_document_with_no_links_is_fine(cli, tmp_path):
    write(tmp_path, {"a.md": "Nothing here."})
    run = cli("check", "*.md", "-o", "out.html")
    assert (run.returncode, "Looked in 1 document." in run.stdout, (tmp_path / "out.html").exists()) == (0, True, True)


@pytest.mark.parametrize(
    ("written", "address"),
    [
        ("10.1038/nphys1170", "https://doi.org/10.1038/nphys1170"),
        ("DOI: 10.1000/a#b?c", "https://doi.org/10.1000/a%23b%3Fc"),
        ("arXiv:hep-th/9901001v2", "https://arxiv.org/abs/hep-th/9901001v2"),
        ("hdl:20.500.12345/6", "https://hdl.handle.net/20.500.12345/6"),
        ("10.0.0.1/x", "https://10.0.0.1/x"),
    ],
)
def test_an_identifier_is_a_link_to_its_resolver(written, address):
    assert read_input(written)[0].wire == address


def test_identifiers_in_lists_are_links(check, tmp_path):
    write(tmp_path, {"a.txt": "10.1038/x\ndoi: 10.1038/y\n", "b.csv": "title,doi\nFirst,10.1038/z\n"})
    results = check(file=[tmp_path / "a.txt", tmp_path / "b.csv"], exclude=r"^https://doi\.org/10\.1038/[xyz]$")
    assert [result.reason for result in results] == ["excluded"] * 3
