"""A table comes back as it was, with the answers beside its links."""

import datetime
import io

import openpyxl
import pytest
from openpyxl.formatting.rule import CellIsRule
from openpyxl.styles import Font
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.datavalidation import DataValidation
from openpyxl.worksheet.table import Table

from linkcheck.items import COLUMNS, Result
from linkcheck.lists import read_list
from linkcheck.options import Options
from linkcheck.reasons import Finding, Reason
from linkcheck.reports.export import export_run
from linkcheck.store.database import Store
from linkcheck.store.results import read_rows, record
from linkcheck.store.runs import create_run, delete_run
from tests.support.lists import table, workbook
from tests.support.stored import HOSTILE
from tests.support.web import page

A, GONE, DAY = "https://example.com/a", "https://example.com/gone", datetime.datetime(2026, 3, 1)
OK, BROKEN, NONE = ("ok", "Fine.", None), ("broken", "=1+1", None), (None, None, None)


def answers_for(name):
    return tuple(f"{name} {column}" for column in ("verdict", "message", "suggestion"))


@pytest.fixture
def answered(tmp_path):
    """The workbook that comes back for these files, where only GONE is broken."""

    def answered(*files, **options):
        files = [file.encode() if isinstance(file, str) else file for file in files]
        options = Options(**options)
        links = [
            link
            for n, file in enumerate(files)
            for link in read_list(io.BytesIO(file), f"{n}.csv", options, trusted=True)
        ]
        with Store(tmp_path / "linkcheck.db") as store:
            run = create_run(store, options, links)
            found = {GONE: Finding(Reason.NOT_FOUND, "=1+1")}
            rows = read_rows(store, run.id)
            record(
                store,
                [
                    Result.of(found.get(r.input, Finding(Reason.OK, "Fine.")), run=run.id, id=r.id, extra=r.extra)
                    for r in rows
                ],
            )
            export_run(store, run, "xlsx", file := io.BytesIO())
            delete_run(store, run.id)
            run.release()
            assert store.execute("SELECT count(*) FROM run_lists") == [(0,)]
        return file.getvalue()

    return answered


def opened(data, **how):
    return openpyxl.load_workbook(io.BytesIO(data), **how)


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_text_table_comes_back_with_its_numbers_and_dates(answered):
    rows = [["Report"], ["Status", "URL", "Id", "Logo URL", "Day"], ["On", A, "007", GONE, "2026-03-01"]]
    rows += [["Off", A, "12"], [], ["On", f"{A}\n{GONE}", "1.50"], ["On", A.replace("//", "//ann:secret@"), "1" * 17]]
    book = opened(answered(table(rows, ";").encode("utf-16"), where=("Status=On",)))
    assert list(book.active.values) == [
        ("Report", *[None] * 10),
        ("Status", "URL", *answers_for("URL"), "Id", "Logo URL", *answers_for("Logo URL"), "Day"),
        ("On", A, *OK, "007", GONE, *BROKEN, DAY),
        ("Off", A, *NONE, 12, None, *NONE, None),
        (None,) * 11,
        ("On", f"{A}\n{GONE}", "broken", f"{GONE}: =1+1", None, 1.5, None, *NONE, None),
        ("On", A.replace("//", "//ann:***@"), *OK, "1" * 17, None, *NONE, None),
    ]
    header = next(book["Results"].values)
    assert (book.sheetnames, header[: len(COLUMNS)], header[-1]) == (["0", "Results"], COLUMNS, "link_trend")


def test_a_workbook_keeps_its_formatting_and_its_formulas_follow_their_cells(answered):
    book = openpyxl.Workbook()
    sheet, totals = book.active, book.create_sheet("My totals")
    for row in (["Members"], ["Name", "Site", "Fee", "More"], ["Ann", A, 0.5, "Open"], ["Bob", GONE, 2, "=C4*$C$3"]):
        sheet.append(row)
    sheet.merge_cells("A1:D1")
    sheet["C3"].number_format, sheet["B2"].font, sheet["D3"].hyperlink = "0%", Font(italic=True), "mailto:a@example.com"
    sheet.column_dimensions["C"].width = 33
    sheet.conditional_formatting.add("C3:C4", CellIsRule("greaterThan", ["$C$3"], font=Font(bold=True)))
    sheet.add_table(Table(displayName="Members", ref="A2:D4"))
    sheet.freeze_panes, sheet.print_area = "D3", "A1:D4"
    sheet.add_data_validation(DataValidation("decimal", "0", "$D$4", sqref="C3:C9"))
    totals.append(['=SUM(Sheet!C3:C4)&"C3"', "=C1", "=SUM(Members[Fee])"])
    book.defined_names["fees"] = DefinedName("fees", attr_text="Sheet!$C:$C")
    book = opened(answered(saved(book), column=("Site",)))
    sheet = book["Sheet"]
    assert list(sheet.values)[1:] == [
        ("Name", "Site", *answers_for("Site"), "Fee", "More"),
        ("Ann", A, *OK, 0.5, "Open"),
        ("Bob", GONE, *BROKEN, 2, "=F4*$F$3"),
    ]
    assert next(book["My totals"].values) == ('=SUM(Sheet!F3:F4)&"C3"', "=C1", "=SUM(Members[Fee])")
    assert (sheet["F3"].number_format, sheet["C2"].font.i, sheet.column_dimensions["F"].width) == ("0%", True, 33)
    assert (str(sheet.merged_cells), sheet["G3"].hyperlink.target) == ("A1:G1", "mailto:a@example.com")
    assert [(str(each.sqref), each.rules[0].formula) for each in sheet.conditional_formatting] == [("F3:F4", ["$F$3"])]
    assert (sheet.tables["Members"].ref, tuple(sheet.tables["Members"].column_names)) == (
        "A2:G4",
        list(sheet.values)[1],
    )
    [rule] = sheet.data_validations.dataValidation
    assert (sheet.freeze_panes, sheet.print_area[-9:], str(rule.sqref), rule.formula2) == (
        "G3",
        "$A$1:$G$4",
        "F3:F9",
        "$G$4",
    )
    assert book.defined_names["fees"].attr_text == "Sheet!$F:$F"
    results = book["Results"]
    assert [(cell.value, cell.fill.fgColor.rgb) for cell in results["E"][1:]] == [
        ("ok", "FFDCFCE7"),
        ("broken", "FFFEE2E2"),
    ]
    assert results.auto_filter.ref == results.dimensions


def test_nothing_moves_under_a_lookup_and_a_formula_keeps_its_value(answered):
    def look_up(sheet):
        sheet.write_formula("D3", '=VLOOKUP("Ann",B3:C3,2)', value=7.5)

    data = answered(workbook([["URL", "Fee", "Copy"], [A, 7.5]], at=(1, 1), finish=look_up))
    assert list(opened(data, data_only=True).active.values)[2] == (None, A, 7.5, 7.5, *OK)
    assert opened(data).active["D3"].value == '=VLOOKUP("Ann",B3:C3,2)'
    assert "follow the last column" in opened(data)["linkcheck notes"]["A1"].value


@pytest.mark.parametrize("others", [(), (f"url\n{A}\n",)], ids=["formatted", "values"])
def test_text_stays_text_and_a_second_round_replaces_the_answers(answered, others):
    def write_texts(sheet):
        for row, text in enumerate(HOSTILE, 2):
            sheet.write_string(row, 2, text.replace("\r", ""))
            sheet.write_number(row, 3, row)

    first = answered(
        workbook([["Day"], [DAY]], [["URL", "Note", "N"], *[[GONE]] * len(HOSTILE)], at=(1, 1), finish=write_texts),
        *others,
    )
    again = opened(answered(first, *others))
    for book in (opened(first), again):
        rows = [row[1:] for row in book["Sheet2"].values][2:]
        assert rows == [(GONE, *BROKEN, text.replace("\r", ""), n) for n, text in enumerate(HOSTILE, 2)]
        assert {cell.data_type for sheet in book for row in sheet for cell in row} == {"s", "n", "d"}
        assert book["Sheet1"]["B3"].value == DAY
    assert [name for name in again.sheetnames if name.startswith("Results")] == ["Results"]


def test_without_its_formatting_a_workbook_keeps_the_types_of_its_headings_and_cells(answered):
    rows = [["URL", 2026, DAY], [A, True, DAY.replace(hour=12)], [A, 0.25, "12"]]
    found = list(opened(answered(workbook(rows), f"url\n{A}\n")).active.values)
    assert [(row[0], *row[4:]) for row in found] == list(map(tuple, rows))
    assert found[1][4] is True


def test_past_the_size_at_which_formatting_is_kept_the_workbook_says_so(answered, caplog):
    header = ["URL", *(f"c{number}" for number in range(1000))]
    book = opened(answered(workbook([header, *[[A]] * 1000])), read_only=True)
    [(note,)] = book["linkcheck notes"].values
    assert "Formatting is not kept" in note and "1,000,000 cells" in note and note in caplog.text
    assert next(book.active.iter_rows(min_row=2, max_col=2, values_only=True)) == (A, "ok")


def test_a_scrapy_feed_and_a_recheck_give_the_sheet_back_too(web, scrapy, cli, tmp_path):
    site = web.site({"/": page()})
    (tmp_path / "list.csv").write_text(table([["Name", "URL"], ["Ann", site.url()], ["Bob", site.url("/gone")]]))
    scrapy("crawl", "check", "-a", "file=list.csv", "-O", "feed.xlsx")
    cli("check", "--recheck", "-o", "again.xlsx")
    for name in ("feed.xlsx", "again.xlsx"):
        rows = openpyxl.load_workbook(tmp_path / name).active.values
        assert [(row[0], row[2]) for row in rows] == [("Name", "URL verdict"), ("Ann", "ok"), ("Bob", "broken")]
