"""A whole run is exported column by column, and a chosen or unfinished one row by row. Both must write the same."""

import csv
import io
import json
import random
import subprocess
import sys

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

from linkcheck.items import Result
from linkcheck.reasons import Finding, Reason
from linkcheck.reports import EXPORTERS
from linkcheck.reports.export import export_run
from linkcheck.reports.exporters import CsvExporter, JsonLinesExporter, spreadsheet_text
from linkcheck.reports.sheets.cells import spelling_of_results
from linkcheck.reports.spelling import flat
from linkcheck.store.database import Store
from linkcheck.store.results import read_rows
from tests.support.stored import HOSTILE, stored_run

A = "https://a.invalid/"
PIECES = [*HOSTILE, *',"\r\n\t =+-@＝[\x1b\x85\u2028\uffff', "-1.5", "_x0041_", "x", ""]
VALUES = [1, 1.0, True, 0, False, None, "1", "ok", -2.5, 1e20, 10**17, [], ["a", "b"], ["a b", 1], {"a": {"b": "é"}}]


def text(chance):
    return "".join(chance.choices(PIECES, k=chance.randrange(4)))


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    chance, rows = random.Random(7), []
    for n in range(1000):
        extra = {"text": text(chance), "=mixed": chance.choice(VALUES), "few": chance.choice([1, True]), "same": "a,b"}
        extra |= {"late": text(chance)} if n > 900 else {}
        facts = {"message": text(chance), "extra": extra, "size": chance.choice([None, n]), "status": 200}
        if chance.random() < 0.2:
            facts |= {"redirects": [{"url": A + text(chance), "status": 301}], "warnings": ["redirect_chain"]}
        rows.append((f"{A}{n}", chance.choice(["ok", "not_found", "forbidden"]), facts))
    with Store(tmp_path_factory.mktemp("columns") / "linkcheck.db") as store:
        yield store, stored_run(store, rows)


def exported(stored, format_, **view):
    store, run = stored
    export_run(store, run, format_, file := io.BytesIO(), **view)
    return file.getvalue()


def cells(data):
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    return book.get_sheet_by_name("Results", load_merged_cells=False).to_python()


@pytest.mark.parametrize("history", [False, True])
@pytest.mark.parametrize("format_", ["csv", "json", "jsonl", "xml", "xlsx"])
def test_columns_and_rows_give_the_same_file(stored, format_, history):
    by_column, by_row = (exported(stored, format_, history=history, keep=keep) for keep in (None, bool))
    read = cells if format_ == "xlsx" else bytes.splitlines
    assert read(by_column) == read(by_row)


def test_csv_is_what_the_standard_library_writes(stored):
    store, run = stored
    rows = [result.row() for result in read_rows(store, run.id)]
    names = list(rows[-1])
    writer = csv.writer(expected := io.StringIO())
    writer.writerow(map(spreadsheet_text, names))
    writer.writerows([spreadsheet_text(flat(row.get(name))) for name in names] for row in rows)
    assert exported(stored, "csv").decode("utf-8-sig") == expected.getvalue()


@pytest.mark.parametrize("encoding", [None, "utf-8"])
def test_a_json_feed_is_what_the_standard_library_writes(stored, encoding):
    store, run = stored
    results = list(read_rows(store, run.id))
    results[0].extra, results[1].extra = {"100%": 1, "%s": "%s"}, {"message": "a pipeline's own"}
    exporter = JsonLinesExporter(file := io.BytesIO(), encoding=encoding)
    for result in results:
        exporter.export_item(result)
    expected = [json.dumps(result.row(), ensure_ascii=not encoding).encode() for result in results]
    assert file.getvalue().splitlines() == expected


def test_a_workbook_gives_back_each_text_and_states_its_size(stored):
    data = exported(stored, "xlsx")
    texts = [row["text"] for row in json.loads(exported(stored, "json"))]
    header, *rows = cells(data)
    found = [row[header.index("text")] for row in rows]
    assert [each.replace("_xFFFF_", "\uffff") for each in found] == texts  # calamine unescapes only up to _x00FF_.
    sheet = openpyxl.load_workbook(io.BytesIO(data), read_only=True).active
    assert (sheet.max_row, sheet.max_column) == (1001, len(header))


@pytest.mark.parametrize("odd", [None, "", "a b", " a", "a ", "a\nb", "a\tb", "a&b", "_x0041_", "é", 0, -(10**15)])
def test_one_odd_value_in_a_column_gets_the_cell_that_it_would_alone(odd):
    column = [*range(40), odd] if isinstance(odd, int) else [*(f"{A}{n}" for n in range(40)), odd]
    spelling = spelling_of_results({})
    assert spelling.of_column(column) == spelling.of_each(column)


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"fields_to_export": {"message": "Why", "size": "Bytes"}, "delimiter": ";"}, b"Why;Bytes\r\n'=1,2;\r\n"),
        ({"fields_to_export": ["size"]}, b'size\r\n""\r\n'),
    ],
)
def test_a_csv_feed_may_have_another_dialect_or_one_column(keywords, expected):
    exporter = CsvExporter(file := io.BytesIO(), **keywords)
    exporter.start_exporting()
    exporter.export_item(Result.of(Finding(Reason.OK, "=1,2")))
    exporter.finish_exporting()
    assert file.getvalue() == expected


def test_the_exporters_that_every_crawl_imports_bring_no_heavy_library():
    modules = ", ".join({path.rpartition(".")[0] for path in EXPORTERS.values()})
    program = f"import sys, {modules}; print(sys.modules.keys() & {{'xlsxwriter', 'openpyxl', 'jinja2', 'scrapy'}})"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
