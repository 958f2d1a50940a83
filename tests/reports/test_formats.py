import csv
import io
import json
import random
from xml.etree import ElementTree

import openpyxl
import pytest
from markdown_it import MarkdownIt
from python_calamine import CalamineWorkbook
from selectolax.lexbor import LexborHTMLParser

from linkcheck.items import COLUMNS
from linkcheck.options import Options
from linkcheck.reports import html
from linkcheck.reports.export import export_run
from linkcheck.reports.sheets import book
from linkcheck.store.database import Store
from linkcheck.store.results import record
from tests.support.stored import HOSTILE, start_run, stored_run

A = "https://a.invalid/"
HOSTILE_ROWS = [(A + text, "not_found", {"message": text, "extra": {"my note": text}}) for text in HOSTILE]


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "linkcheck.db") as store:
        yield store


@pytest.fixture
def export(store):
    def export(format_, rows, **view):
        file = io.BytesIO()
        export_run(store, stored_run(store, rows) if isinstance(rows, list) else rows, format_, file, **view)
        return file.getvalue()

    return export


def sheets(data):
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return {name: book.get_sheet_by_name(name, load_merged_cells=False).to_python() for name in book.sheet_names}


READ_LAST_COLUMN = {
    "json": lambda data: [row["my note"] for row in json.loads(data)],
    "jsonl": lambda data: [json.loads(line)["my note"] for line in data.splitlines()],
    "csv": lambda data: [row[-1] for row in csv.reader(io.StringIO(data.decode(), newline=""))][1:],
    "xml": lambda data: [cell.text for cell in ElementTree.fromstring(data).iterfind("item/*[@name='my note']")],
    "junit": lambda data: [
        cell.text.removeprefix("my note: ").partition("\n1 <")[0]
        for cell in ElementTree.fromstring(data).iter("system-out")
    ],
    "xlsx": lambda data: [row[-1] for row in sheets(data)["Results"][1:]],
}


@pytest.mark.parametrize("format_", READ_LAST_COLUMN)
def test_any_text_comes_back_as_it_went_in(export, format_):
    chance = random.Random(1)
    texts = ["x" + "".join(chance.choices("".join(HOSTILE), k=20)) + "x" for _ in range(200)]
    texts += [text for text in HOSTILE if text[0] != "="]
    assert READ_LAST_COLUMN[format_](export(format_, [(A, "ok", {"extra": {"my note": t}}) for t in texts])) == texts


@pytest.mark.parametrize("format_", ["xml", "junit"])
def test_what_xml_cannot_hold_is_replaced(export, format_):
    rows = [(A, "ok", {"extra": {"my note": "a\x00\x1b\uffff", "1 <": 1, "": 2}})]
    assert READ_LAST_COLUMN[format_](export(format_, rows))[0] == "a\ufffd\ufffd\ufffd"


def test_no_csv_cell_is_a_formula(export):
    cells = ["=1+1", " +A1", "-2+3", "@SUM(1)", "\t=1", "=1", "-1.5"]
    header, *rows = csv.reader(io.StringIO(export("csv", [(A, "ok", {"extra": {"=x": c}}) for c in cells]).decode()))
    assert header == [*COLUMNS, "'=x"]
    assert [row[-1] for row in rows] == [*(f"'{cell}" for cell in cells[:-1]), "-1.5"]


def test_a_workbook_has_filters_colours_and_no_formula(export):
    sheet = openpyxl.load_workbook(io.BytesIO(export("xlsx", [(A, "ok"), *HOSTILE_ROWS]))).active
    assert (sheet.auto_filter.ref, sheet.freeze_panes) == (f"A1:Q{len(HOSTILE) + 2}", "A2")
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}
    assert [(sheet[at].value, sheet[at].fill.fgColor.rgb) for at in ("E2", "E3")] == [
        ("ok", "FFDCFCE7"),
        ("broken", "FFFEE2E2"),
    ]


def test_what_a_sheet_or_cell_cannot_hold_goes_on_in_another_sheet(export, monkeypatch):
    monkeypatch.setattr(book, "SHEET_ROWS", 4)
    long = "🙂" * 20_000
    found = sheets(export("xlsx", [(f"{A}{n}", "ok", {"extra": {"note": "" if n else long}}) for n in range(7)]))
    assert [row[1] for name in ("Results", "Results 2", "Results 3") for row in found[name][1:]] == [*range(1, 8)]
    assert "Long cells" in found["Results"][1][-1]
    assert [row[:2] for row in found["Long cells"][1:]] == [["Results", "Q2"]] * 2
    assert "".join(row[3] for row in found["Long cells"][1:]) == long


def test_junit_fails_what_the_exit_code_fails(export):
    reasons = ["ok", "not_found", "not_a_link", "forbidden", "excluded"]
    suite = ElementTree.fromstring(export("junit", [(A + reason, reason) for reason in reasons]))[0]
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["5", "2", "2"]
    assert [[part.tag for part in case] for case in suite] == [[], ["failure"], ["failure"], ["skipped"], ["skipped"]]


def test_junit_follows_fail_on(export, store):
    rows = [(A, "ok", {"warnings": ["missing_anchor"]}), (A + "x", "not_found"), (A + "y", "forbidden")]
    run = stored_run(store, rows, options=Options(fail_on=("missing_anchor,unsure",)))
    cases = ElementTree.fromstring(export("junit", run))[0]
    assert [(case[0].tag, case[0].get("type")) for case in cases] == [
        ("failure", "missing_anchor"),
        ("skipped", None),
        ("failure", "forbidden"),
    ]


def test_junit_suits_jenkins_and_gitlab(export):
    totals = {"name", "tests", "failures", "errors", "time"}
    allowed = {"testsuites": totals, "testsuite": {*totals, "skipped"}, "testcase": {"name", "classname", "time"}}
    allowed |= {"failure": {"type", "message"}, "skipped": {"type", "message"}, "system-out": set()}  # By junit-10.xsd.
    root = ElementTree.fromstring(export("junit", [(A, "ok"), (A, "forbidden"), (A, "not_found"), *HOSTILE_ROWS]))
    assert all(set(element.attrib) <= allowed[element.tag] for element in root.iter())
    assert len({(case.get("classname"), case.get("name")) for case in root[0]}) == len(root[0]) == 3 + len(HOSTILE)


def test_a_csv_with_accents_is_marked_as_utf_8_for_excel(export):
    assert export("csv", [(A, "ok", {"extra": {"note": "Größe"}})]).startswith(b"\xef\xbb\xbfsource,")
    assert export("csv", [(A, "ok")]).startswith(b"source,")


def test_the_export_of_a_stopped_run_has_its_unchecked_rows(export, store):
    run, results = start_run(store, [(A, "ok"), (A + "b", "ok", {"extra": {"ad": "B"}})])
    record(store, results[:1])
    run.release()
    rows = json.loads(export("json", run))
    assert [(row["input"], row["reason"], row.get("ad")) for row in rows] == [
        (A, "ok", None),
        (A + "b", "not_checked", "B"),
    ]


def test_only_takes_warnings(export):
    rows = [(A, "ok"), (A + "#x", "ok", {"warnings": ["missing_anchor"]}), (A + "b", "not_found")]
    assert [row["input"] for row in json.loads(export("json", rows, only=["missing_anchor"]))] == [A + "#x"]


def test_markdown_shows_hostile_text_as_text(export):
    text = export("md", [*HOSTILE_ROWS, ("javascript:alert(1)", "not_a_link")], group_by="My Note").decode()
    page = LexborHTMLParser(MarkdownIt("commonmark").enable("table").render(text))
    assert {node.tag for node in page.css("body *")} <= set("h2 h3 p table thead tbody tr th td code a".split())  # noqa: SIM905
    assert {link.attributes["href"][: len(A)] for link in page.css("a")} == {A}
    rows = [[cell.text() for cell in row.css("td")] for row in page.css("table")[2].css("tbody tr")]
    assert [row[2:] for row in rows[:7]] == [[text, text] for text in HOSTILE[:7]]
    assert rows[7][3].endswith("@someone")
    assert "Worst by my note" in text


def test_markdown_says_what_it_leaves_out(export):
    text = export("md", [(f"{A}{n}", "not_found") for n in range(350)] + [(A, "forbidden")], only=["broken"]).decode()
    assert "## 350 of 351 links fail" in text
    assert (text.count("list.csv:"), "And 250 more." in text, "forbidden" in text) == (100, True, False)


def test_a_page_too_long_keeps_the_worst_rows(export, monkeypatch):
    monkeypatch.setattr(html, "MAX_ROWS", 3)
    page = export("html", [(f"{A}{n}.csv", "ok" if n < 4 else "not_found") for n in range(6)]).decode()
    assert [n for n in range(6) if f"{A}{n}.csv" in page] == [0, 4, 5]
    assert "the worst 3 of 6 rows" in page


@pytest.mark.parametrize("format_", ["html", "md"])
def test_the_report_of_an_unfinished_run_says_so(export, store, format_):
    run, _ = start_run(store, [(A, "ok")])
    run.release()
    assert b"results for 0 of the run" in export(format_, run)
