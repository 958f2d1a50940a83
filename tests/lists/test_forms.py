"""However a list is saved, its rows are those of the clean file."""

import csv
import gzip
import json
import random

import pytest

from tests.support.lists import sitemap, table, workbook

HEADER = ["Name", "URL", "Note"]
ROWS = [
    ["Café Größe", "https://example.com/café?a=1&b=2", "“Señor”, 5 €"],
    ["Map", "https://example.com/@48.1,11.5;zoom=3", 'a "b"; c'],
    ["Bare", "www.example.org/a", ""],
    ["Typo", "not a link", "two\nlines"],
    ["Last", "http://example.net", "x"],
]
LINKS = [row[1] for row in ROWS]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
CLEAN = table([HEADER, *ROWS])
TITLE = [["Link report", "", ""], ["January 1, 2026 - January 31, 2026"], []]


def with_links(change):
    return [HEADER, *([name, change(link), note] for name, link, note in ROWS)]


TABLES = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.txt": table([HEADER, *ROWS], "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf16-big-endian.csv": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "google-ads.csv": table([*TITLE, HEADER, *ROWS], "\t").encode("utf-16"),
    "excel-german.csv": table([HEADER, *ROWS], ";", lineterminator="\r\n").encode("cp1252"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "tabs.tsv": table([HEADER, *ROWS], "\t"),
    "pipes.txt": table([HEADER, *ROWS], "|"),
    "no-ending": CLEAN,
    "sep.csv": "sep=;\n" + table([HEADER, *ROWS], ";"),
    "title.csv": table([*TITLE, HEADER, *ROWS]),
    "link-in-title.csv": table([["Source", "https://example.com/export"], HEADER, *ROWS]),
    "comments.csv": "# Exported today, by me\n" + CLEAN + "# https://example.com/old\n",
    "empty-rows.csv": table([[], HEADER, ["", "", ""], *ROWS[:2], [], [" "], *ROWS[2:], ["", "", ""]]),
    "empty-columns.csv": table([*row, "", ""] for row in [HEADER, *ROWS]),
    "joined.csv": table([HEADER, *ROWS[:2], HEADER, *ROWS[2:]]),
    "all-quoted.csv": table([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "spaces.csv": table(with_links(lambda link: f"\u00a0 {link} \u200b")),
    "quotes.csv": table(with_links(lambda link: f"'{link}'")),
    "formulas.csv": table(with_links(lambda link: f'=HYPERLINK("{link}","Open")')),
    "arrays.csv": table(with_links(lambda link: json.dumps([link]))),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "clean.xlsx": workbook([HEADER, *ROWS]),
    "title.xlsx": workbook([*TITLE, HEADER, [], *ROWS], at=(2, 1)),
    "second-sheet.xlsx": workbook([["Read me"], ["Ask Ann"]], [], [HEADER, *ROWS]),
    "packed.xlsx.gz": gzip.compress(workbook([HEADER, *ROWS])),
    "workbook.csv": workbook([HEADER, *ROWS]),
    "records.json": json.dumps(RECORDS),
    "utf16.json": json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-16"),
    "wrapped.json": json.dumps({"tags": ["a"], "result": {"count": 5, "records": RECORDS}}, indent=1),
    "rows.json": json.dumps([HEADER, *ROWS]),
    "records.jsonl": "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
    "pasted.jsonl": "```json\n// today\n" + ",\n".join(map(json.dumps, RECORDS)) + "\n```",
    "pasted.csv": f"```csv\n{CLEAN}```",
    "lines.json": "\n".join(map(json.dumps, RECORDS)),
}
PLAIN = "\n".join(LINKS) + "\n"
LISTS = {
    "clean.txt": PLAIN,
    "list.uri": "# A comment, with a comma\r\n" + PLAIN.replace("\n", "\r\n"),
    "windows.txt": PLAIN.replace("\n", " \r\n\r\n").encode("cp1252") + b"\x1a",
    "utf16.txt": PLAIN.encode("utf-16"),
    "no-last-newline.txt": PLAIN.strip().encode("utf-8-sig"),
    "quoted.txt": "".join(f'  "{link}"\n' for link in LINKS),
    "angled.txt": "".join(f"<{link}>\n" for link in LINKS),
    "pasted.txt": f"```\n{PLAIN}```",
    "heading.txt": "URL\n" + PLAIN,
    "packed": gzip.compress(PLAIN.encode()),
    "one-column.csv": PLAIN,
    "one-quoted-column.csv": table([["Link report"], ["Page"], *([link] for link in LINKS)]),
    "no-header.csv": table(ROWS),
    "no-header-title.csv": table([["My links"], *ROWS], ";"),
    "no-header-link-first.txt": table(row[1:] + row[:1] for row in ROWS),
    "no-header.xlsx": workbook(ROWS),
    "unnamed-column.csv": table([["Titel", "Ziel", "Notiz"], *ROWS]),
    "strings.json": json.dumps({"urls": LINKS}),
    "strings.jsonl": "\n".join(map(json.dumps, LINKS)),
    "mapping.json": json.dumps({name: link for name, link, _ in ROWS}),
    "sitemap.xml": sitemap(*LINKS),
    "sitemap.xml.gz": gzip.compress(("\ufeff\n\n" + sitemap(*LINKS)).encode()),
    "cdata.xml": "<urlset>" + "".join(f"<url><loc>\n<![CDATA[{link}]]></loc></url>" for link in LINKS) + "</urlset>",
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_gives_the_rows_of_the_clean_file(read, name):
    rows = [(link.input, link.extra, link.targets) for link in read(TABLES[name], name)]
    assert rows == [(link, {"Name": title, "Note": note}, None) for title, link, note in ROWS]


@pytest.mark.parametrize("name", LISTS)
def test_a_list_gives_the_links_of_the_clean_file(read, name):
    assert [link.input for link in read(LISTS[name], name)] == LINKS


@pytest.mark.parametrize(
    ("contents", "name", "lines"),
    [
        (TABLES["title.csv"], "title.csv", [5, 6, 7, 8, 10]),
        (TABLES["title.xlsx"], "title.xlsx", [8, 9, 10, 11, 12]),
        (LISTS["windows.txt"], "windows.txt", [1, 3, 5, 7, 9]),
        (TABLES["records.jsonl"], "records.jsonl", [1, 3, 5, 7, 9]),
        (LISTS["sitemap.xml.gz"], "sitemap.xml.gz", [5, 6, 7, 8, 9]),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_line_is_where_an_editor_shows_the_row(read, contents, name, lines):
    assert [(link.source, link.line) for link in read(contents, name)] == [(name, line) for line in lines]


@pytest.mark.parametrize(
    "lines",
    [
        ["https://example.com/a,b", "https://example.com/c,d"],
        ["https://example.com/a;jsessionid=1"],
        ["nonsense", "https://example.com/a,b"],
        ["oops, a bad line", "https://example.com/a,b", "https://example.com/c,d"],
        ["oops, a bad line", "https://example.com/a", "ht!tp://x", "a\0b"],
        ["invalid url", "https://example.com/a"],
        ["<script>alert(1)</script>", "https://example.com/a"],
        ["[::1]:8000/a", "mailto:ann@example.com"],
    ],
)
def test_a_plain_list_keeps_each_line_whole(read, lines):
    assert [(link.input, link.extra) for link in read("\n".join(lines), "list.txt")] == [(line, None) for line in lines]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_first_odd_byte_may_come_late(read, encoding):
    text = "https://example.com/a\n" * 60_000 + "https://example.com/año\n"
    links = read(text.encode(encoding), "list.txt")
    assert (links[-1].line, links[-1].input) == (60_001, "https://example.com/año")


def test_another_code_page_can_be_named(read):
    [link] = read("https://example.com/новости".encode("cp1251"), encoding="cp1251")
    assert link.input == "https://example.com/новости"


def test_any_table_survives_any_way_of_saving_it(read):
    pick = random.Random(4)
    for _ in range(300):
        width, place = pick.randint(2, 5), pick.randint(0, 1)
        rows = [
            ["x" + "".join(pick.choices("ab é€ß,;\"'\t\n#1", k=pick.randint(0, 6))) for _ in range(width)]
            for _ in range(pick.randint(1, 6))
        ]
        for row in rows:
            row[place] = "https://example.com/" + "".join(pick.choices("añ,;=?|", k=pick.randint(0, 5)))
        header = [f"Field {at}" if at != place else pick.choice(["URL", "Final URL", "Ziel"]) for at in range(width)]
        text = table([*TITLE[: pick.randint(0, 1)], header, *rows], pick.choice(",;\t"))
        saved = text.replace("\n", pick.choice(["\n", "\r\n"])).encode(pick.choice(["utf-8", "utf-16", "cp1252"]))
        expected = [(row[place], row[:place] + row[place + 1 :]) for row in rows]
        assert [(link.input, list((link.extra or {}).values())) for link in read(saved)] == expected, text
