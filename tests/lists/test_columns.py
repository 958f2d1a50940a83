"""Which column is checked, what travels with it, and what ad macros become."""

import datetime
import json

import pytest

from linkcheck.errors import InputError
from tests.support.lists import table, workbook

A, B = "https://example.com/a", "https://example.com/b"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (["image_url", "url"], [B, A]),
        (["Display URL", "Final URL", "Mobile final URL"], ["example.com", A, "--"]),
        (["File", "Owner", "Where"], ["report.pdf", "ann@example.com", A]),
        (["Tracking template", "Final URL"], [B, A]),
        (["Vorlage", "Ziel"], ["https://clicks.example/?u={lpurl}", A]),
        (["#", "Link text", "Link"], ["#1", "Home", A]),
    ],
)
def test_the_link_column_is_found(read, header, row):
    assert [link.input for link in read(table([header, row]))] == [A]


def test_several_candidates_are_listed_and_can_be_chosen(read):
    text = table([["Name", "Homepage", "Docs"], ["x", A, B]])
    with pytest.raises(InputError, match="several columns: 'Homepage', 'Docs'; choose with --column"):
        read(text)
    assert [link[2:4] for link in read(text, column="docs")] == [(B, {"Name": "x", "Homepage": A})]
    assert [link[1:4] for link in read(text, column=["2", "Docs"])] == [
        (2, A, {"link_column": "Homepage", "Name": "x"}),
        (2, B, {"link_column": "Docs", "Name": "x"}),
    ]
    with pytest.raises(InputError, match="no column 'Doc'; its columns are 'Name', 'Homepage', 'Docs'"):
        read(text, column="Doc")


def test_a_tracking_template_is_fetched_only_when_named(read):
    text = table([["Ad", "Tracking template"], ["x", A]])
    with pytest.raises(InputError, match="can count as a click"):
        read(text)
    assert [link.input for link in read(text, column="tracking_template")] == [A]


def test_other_columns_get_distinct_names(read):
    [link] = read(table([["url", "status", "list_status", "run", "x", "x", ""], [A, *"123456"]]))
    assert link.extra == {
        "list_status_2": "1",
        "list_status": "2",
        "list_run": "3",
        "x": "4",
        "x_2": "5",
        "column 7": "6",
    }


def test_rows_with_no_link_are_kept(read):
    links = read(table([["Ad", "Final URL"], ["a", ""], ["b", " --"], ["c"], ["d", A]]))
    assert [(link.extra["Ad"], link.targets) for link in links] == [("a", ()), ("b", ()), ("c", ()), ("d", None)]


def test_cells_and_members_that_come_late_are_kept(read):
    assert read(table([["url", "n"], *[[A, 1]] * 1500, [B, "a b", "more"]]))[-1].extra == {
        "n": "a b",
        "column 3": "more",
    }
    last = {"url": B, "by": {"id": 10**30}, "sizes": [1.5]}
    assert read(json.dumps([{"url": A}] * 1500 + [last]))[-1].extra == {"by.id": 10**30, "sizes": [1.5]}


def test_one_json_object_is_a_row(read):
    assert [link[2:4] for link in read(json.dumps({"url": A, "name": "x"}))] == [(A, {"name": "x"})]


def test_a_tab_ends_a_link(read):
    assert [link.input for link in read(f"{A}\tHome\n{B}\n", "list.txt")] == [A, B]
    assert [link.input for link in read(f"\toops\n\t{A}\n", "list.txt")] == ["oops", A]


def test_a_bad_json_line_is_a_row(read):
    assert [link.input for link in read(f'{{"url": "{A}"}}\n{{"url": oops\n', "a.jsonl")] == [A, '{"url": oops']


def test_a_label_gives_its_link(read):
    def links(sheet):
        sheet.write_url("B2", f"{A}#top", string="Home")
        sheet.write_formula("B3", f'=HYPERLINK("{B}","Shop")', value="Shop")
        sheet.write_formula("B4", '=HYPERLINK("https://example.com/"&A4,"Item")', value="Item")
        sheet.write_url("B5", "https://example.com/{keyword}")

    day = datetime.date(2026, 3, 1)
    rows = [["Id", "Open", "Day"], [1, "", day], [2.5, "", day], [3, "", day], [True, "", day]]
    assert [link[2:4] for link in read(workbook(rows, finish=links), "a.xlsx")] == [
        (f"{A}#top", {"Id": "1", "Day": "2026-03-01", "Open": "Home"}),
        (B, {"Id": "2.5", "Day": "2026-03-01", "Open": "Shop"}),
        ("https://example.com/3", {"Id": "3", "Day": "2026-03-01", "Open": "Item"}),
        ("https://example.com/{keyword}", {"Id": "TRUE", "Day": "2026-03-01"}),
    ]


def test_every_sheet_with_links_is_read(read):
    book = workbook([["url"], [A]], [["Notes"]], [["link"], [B]])
    assert [link[:3] for link in read(book, "a.xlsx")] == [("a.xlsx#Sheet1", 2, A), ("a.xlsx#Sheet3", 2, B)]
    assert [link[:3] for link in read(book, "a.xlsx", sheet="sheet3")] == [("a.xlsx", 2, B)]


@pytest.mark.parametrize(
    ("template", "final", "targets"),
    [
        (A + "?k={keyword}&c={_campaign}&d={KeyWord:shoes}", "", (A + "?k=&c=&d=shoes",)),
        (A + "{ifmobile:/m/{keyword:x}}{ifnotmobile:/d}", "", (A + "/d", A + "/m/x")),
        (A + '/{id}?q={"a":1}', "", None),
        ("{lpurl}?s=ads", A + "?k={keyword}", (A + "?k=&s=ads",)),
        ("{lpurl}", A + "{ifmobile:/m}", (A, A + "/m")),
        (B + "?u={lpurl}", A, (B + "?u=https%3A%2F%2Fexample.com%2Fa",)),
        (B + "?u={lpurl+2}", A, (B + "?u=https%253A%252F%252Fexample.com%252Fa",)),
        (B + "?u={unescapedlpurl}", A, (f"{B}?u={A}",)),
        ("{lpurl}?s=ads", "--", ()),
    ],
)
def test_macros_are_resolved_and_the_row_keeps_the_original(read, template, final, targets):
    [link] = read(table([["Final URL", "Tracking template"], [final, template]]), column="Tracking template")
    assert (link.input, link.targets) == (template, targets)
