"""What cannot be read is refused in one line that names the cause."""

import gzip
import io
import random
import zipfile

import pytest

from linkcheck.errors import InputError
from linkcheck.lists import read_list
from linkcheck.options import Options
from tests.support.lists import index, sitemap, workbook

A = "https://example.com/a"
BOOK = workbook([["url"], [A]])


def zipped(name, contents):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, contents)
    return file.getvalue()


def expanding_xml():
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    return f'<!DOCTYPE urlset [<!ENTITY e0 "ha">{entities}]><urlset><url><loc>&e12;</loc></url></urlset>'


CASES = {
    "cut.xlsx": (lambda: BOOK[: len(BOOK) // 2], "damaged workbook"),
    "garbled.xlsx": (lambda: zipped("xl/workbook.xml", "<workbook"), "damaged workbook"),
    "vast.xlsx": (lambda: workbook([[A]], finish=lambda sheet: sheet.write("XFD1048576", 1)), "too far apart"),
    "heavy.xlsx": (lambda: workbook([[A]], finish=lambda sheet: sheet.write("CL1048576", 1)), "GB of memory"),
    "bomb.xlsx": (lambda: zipped("xl/workbook.xml", b" " * 65_000_000), "unpacks to more than"),
    "no-links.xlsx": (lambda: workbook([["Name", "Age"], ["Ann", 3]]), "no links in no-links.xlsx"),
    "list.zip": (lambda: zipped("list.txt", A), "not a workbook; unpack it"),
    "bomb.gz": (lambda: gzip.compress(b"a" * 65_000_000), "unpacks to more than"),
    "cut.gz": (lambda: gzip.compress(A.encode())[:-9], "damaged gzip"),
    "entities.xml": (expanding_xml, "declares XML entities"),
    "cut.xml": (lambda: sitemap(A)[:-5], "not valid XML: .*line 4"),
    "deep.xml": (lambda: "<urlset>" + "<a>" * 5000, "not valid XML"),
    "other.xml": (lambda: '<?xml version="1.0"?><catalog/>', "not a sitemap"),
    "local.xml": (lambda: index("file:///tmp/list.txt"), "line 3: a sitemap must be at an http"),
    "page.txt": (lambda: "<!DOCTYPE html><p>Log in", "is a web page"),
    "deep.json": (lambda: "[" * 100_000, "nested more than 64"),
    "deep.jsonl": (lambda: f'"{A}"\n' + "[" * 100 + "]" * 100, "nested more than 64"),
    "cut.json": (lambda: f'[\n"{A}",\n"', "not valid JSON: .*line 3"),
    "comment.json": (lambda: f'// today\n[\n"{A}"\n]', "not valid JSON"),
    "no-links.json": (lambda: '{"a": [1]}', "no links"),
    "prose.txt": (lambda: "Dear Ann,\nthe list follows.\n", "no links in prose.txt"),
    "no-links.csv": (lambda: "name,age\nAnn,3\n", "no links in no-links.csv, whose columns are 'name', 'age'"),
    "empty-column.csv": (lambda: "name,url\nAnn,\n", "no links in empty-column.csv, under 'url'"),
    "quote.csv": (lambda: f'name,url\n"Ann,{A}\nBob,{A}\n"Cy",{A}\n', "line 2: a quotation mark"),
    "comma.csv": (lambda: f"name,url\nMap,{A}/@48.1,11.5\n", "line 2 has more cells than the header"),
    "wide.csv": (lambda: "url" + ",x" * 2000 + f"\n{A},1", "more than 2,000 columns"),
    "long.json": (lambda: f'["{A}{"a" * 16_200_000}"]', "value of more than"),
    "long.txt": (lambda: A + "a" * 16_000_000, "line of more than"),
    "noise.txt": (lambda: random.Random(1).randbytes(5000), "not a text file"),
    "mixed.txt": (lambda: f"{A}é\n".encode() * 60_000 + b"\xe9\n", "not utf-8 text throughout"),
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_with_its_cause(name):
    make, cause = CASES[name]
    contents = make()
    saved = contents.encode() if isinstance(contents, str) else contents
    with pytest.raises(InputError, match=cause) as refusal:
        list(read_list(io.BytesIO(saved), name, Options(), trusted=False))
    assert name in str(refusal.value) and "\n" not in str(refusal.value)


def test_a_damaged_file_is_read_or_refused_and_never_crashes(read):
    pick = random.Random(2)
    samples = [f'a,url\n"x",{A}\ny,{A}\n', f'{{"a":[{{"url":"{A}","n":[1.5]}},"x"]}}', sitemap(A, A), f'["{A}"]\n[1]']
    outcomes = set()
    for _ in range(1000):
        damaged = bytearray(pick.choice(samples).encode())
        for _ in range(pick.randint(1, 3)):
            at = pick.randrange(len(damaged))
            damaged[at : at + pick.randint(0, 3)] = bytes(
                pick.choices(b'\0\xff\n\r",;{}[]<>&\\#', k=pick.randint(0, 2))
            )
        try:
            outcomes.add(type(read(bytes(damaged), pick.choice(["a.csv", "a.jsonl", "a"]))))
        except InputError:
            outcomes.add(InputError)
    assert outcomes == {list, InputError}


@pytest.mark.parametrize("text", [f"url,a,b,c\n{A}\n{A}\n", f'[{{"url":"{A}","a":1,"b":2,"c":3}},"{A}","{A}"]'])
def test_rows_may_leave_out_only_so_many_cells(read, monkeypatch, text):
    monkeypatch.setattr("linkcheck.lists.table.MAX_MISSING_CELLS", 5)
    with pytest.raises(InputError, match="leave out more than 5 cells"):
        read(text)
