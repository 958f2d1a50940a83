"""Which column is checked, what travels with it, and what ad macros become."""

import datetime
import io
import json

import pytest

from linkcheck.errors import InputError
from linkcheck.lists import survey_list
from linkcheck.options import Options
from tests.support.lists import table, workbook

A, B = "https://example.com/a", "https://example.com/b"


@pytest.mark.parametrize(
    ("header", "row"),
    [
        (["Unsubscribe link", "url"], [B, A]),
        (["Footer", "url"], [f"{B}/unsubscribe?u=1", A]),
        (
            ["url", "Domain", "IP address", "Link text", "Notes"],
            [A, "example.com", "192.0.2.1", "example.com", f"see {B}"],
        ),
        (["source", "line", "input", "url", "verdict", "reason", "final_url"], [B, 1, A, B, "ok", "ok", B]),
        (["Page", "Page verdict", "Page message", "Page suggestion"], [A, "ok", "Fine.", B]),
        (["Display URL", "Final URL", "Mobile final URL"], ["example.com", A, "--"]),
        (["File", "Owner", "Where"], ["report.pdf", "ann@example.com", A]),
        (["Tracking template", "Final URL"], [B, A]),
        (["Vorlage", "Ziel"], ["https://clicks.example/?u={lpurl}", A]),
        (["#", "Link text", "Link"], ["#1", "Home", A]),
    ],
)
def test_the_link_column_is_found(read, header, row):
    assert [link.input for link in read(table([header, row]))] == [A]


def test_every_column_of_links_is_read_and_an_empty_second_cell_is_no_row(read):
    rows = [["Name", "Logo URL", "Website", "DOI"], ["a", B, A, ""], ["b", "n/a", "example.org", "10.1000/182"], ["c"]]
    links = read(table(rows))
    assert [(link.line, link.input, link.extra["link_column"]) for link in links] == [
        *[(2, B, "Logo URL"), (2, A, "Website"), (3, "example.org", "Website"), (3, "10.1000/182", "DOI")],
        (4, "", "Logo URL"),
    ]
    assert links[-1].ends.note == "list.csv: checked 'Logo URL', 'Website', 'DOI'; not 'Name'."


def test_notes_that_are_sometimes_a_link_are_named_and_not_checked(read):
    links = read(table([["URL", "Anchor"], [A, B], [A, B], [A, "here"]]))
    assert (len(links), "not 'Anchor', since" in links[-1].ends.note) == (3, True)


def test_a_column_that_is_first_filled_late_is_read(read):
    links = read(table([["URL", "Mobile URL", "Note"], *[[A, "", ""]] * 1500, [A, B, "hello"]]))
    assert (len(links), links[-1].input, links[-1].terms.first_on_phone) == (1502, B, 0)


def test_the_account_names_what_was_not_read(read):
    sheets = [["URL", "Tracking template"], [A, B]], [["Homepage"], [B]], [["Notes"]], [["URL"], [B]]
    book = workbook(*sheets, finish=lambda sheet: sheet.hide())
    assert read(book, "a.xlsx", column="url")[-1].ends.note.split("\n") == [
        "a.xlsx#Sheet1: checked 'URL'; not 'Tracking template', since --column does not name it.",
        "a.xlsx#Sheet2: not read, since it has no column 'url'.",
        "a.xlsx#Sheet3: not read, since it has no column 'url'.",
        "a.xlsx#Sheet4: not read, since it is hidden; name it with --sheet.",
    ]
    assert [link.input for link in read(book, "a.xlsx", column=["url", "homepage"])] == [A, B]
    with pytest.raises(InputError, match="no column 'Hompage'"):
        read(book, "a.xlsx", column=["url", "Hompage"])
    survey = survey_list(io.BytesIO(book), "a.xlsx", Options(), trusted=False)
    assert (survey.links, [(sheet.name, sheet.checked, sheet.others) for sheet in survey.sheets[:2]]) == (
        2,
        [("Sheet1", ["URL"], ["Tracking template"]), ("Sheet2", ["Homepage"], [])],
    )


def test_where_chooses_rows_and_a_typo_in_it_is_refused(read):
    text = table([["Status", "Land", "url"], ["Enabled", "DE", A], ["Paused", "DE", A], [" Ｅnabled.", "FR", A]])

    def lines(*where):
        return [link.line for link in read(text, where=where)]

    assert lines("status=ENABLED") == lines("Status!=Paused") == [2, 4]
    assert (lines("Status=Enabled", "Land=DE"), lines("Land=DE", "Land=FR")) == ([2], [2, 3, 4])
    with pytest.raises(InputError, match=r"no row of list\.csv has Status=Enbled"):
        lines("Status=Enbled")
    with pytest.raises(InputError, match="no column 'State'; its columns are 'url', 'Status', 'Land'"):
        lines("State=Enabled")


@pytest.mark.parametrize(
    ("text", "name"),
    [("Old,New\n/a,/b\nb.html,/b\n", "map.csv"), ("From;To\n/a;/b\nb.html;/b\n", "map"), ("/a,/b\nb.html,/b", "m.csv")],
)
def test_a_base_completes_bare_paths(read, text, name):
    links = read(text, name, base_url="https://example.com", expect_column=2)
    assert [(link.input, link.targets, link.terms.expected) for link in links] == [
        ("/a", (A,), B),
        ("b.html", (f"{B}.html",), B),
    ]


@pytest.mark.parametrize("text", [f"Old,New\n/a,{B}\n", "/a\n/b\n", "URL\n/a\n"])
def test_bare_paths_with_no_base_name_the_option(read, text):
    with pytest.raises(InputError, match="--base-url"):
        read(text, "list", **{"expect_column": "New"} if "New" in text else {})


def test_columns_can_be_chosen(read):
    text = table([["Name", "Homepage", "Docs"], ["x", A, B]])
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


@pytest.mark.parametrize(
    "parameters",
    [
        "{_slug}=red-shoes {_Src}=a b",
        "{_slug}=red-shoes ; {_src}=a b",
        "{_slug}=red-shoes; {_src}=a b;",
        "_slug=red-shoes;_src=a b",
        '[{"key": "slug", "value": "red-shoes"}, {"key": "src", "value": "a b"}]',
    ],
)
def test_custom_parameters_and_the_suffix_come_from_the_row(read, parameters):
    header = ["Final URL", "Image URL", "Tracking template", "Custom parameters", "Final URL suffix"]
    text = table([header, [A + "/{_slug}?x=1#top", B, "{lpurl}", parameters, "src={_src}&k={keyword}"]])
    clicked = (f"{A}/red-shoes?x=1&src=a b&k=#top",)
    assert [link.targets for link in read(text)] == [clicked, None]
    assert [link.targets for link in read(text, column="Tracking template")] == [clicked]
