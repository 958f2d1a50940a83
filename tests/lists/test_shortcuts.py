"""The readers' quick ways with plain lines must give what their careful ways would."""

import csv
import io
import random

import pytest

from linkcheck.lists import text, typed
from linkcheck.lists.cells import Labelled

PIECES = ["http://", "https://", "a.example", "www.", "/x", "1", "é", "localhost", "doi:10.1000/", "h"] * 3
PIECES += [*" \t\xa0\u200b,;|.-*()[]{}<>\"'#=?:•·", "](", "--"]


def texts(seed, count):
    chance = random.Random(seed)
    return ["".join(chance.choices(PIECES, k=chance.randrange(6))) for _ in range(count)]


@pytest.mark.parametrize("among_words", [False, True])
def test_no_shortcut_changes_the_links_of_a_cell(monkeypatch, among_words):
    cells = texts(1, 20_000)
    quick = [typed.links_in(cell, among_words=among_words) for cell in cells]
    assert 2000 < sum(map(typed.is_bare, cells)) < 18_000
    monkeypatch.setattr(typed, "is_bare", lambda _: False)
    monkeypatch.setattr(typed, "_IN_ANY_LINK", typed.re.compile(""))
    assert quick == [typed.links_in(cell, among_words=among_words) for cell in cells]


def test_a_block_is_bare_only_if_each_line_is():
    blocks = [block for block in zip(texts(2, 20_000), texts(3, 20_000), strict=True) if typed.are_bare(block)]
    assert len(blocks) > 100
    assert all(typed.is_bare(line) for block in blocks for line in block)
    assert not typed.is_bare(Labelled("https://a.example/"))


def test_lines_keep_their_numbers_from_block_to_block(read):
    lines = [f"https://a.example/{number}" for number in range(1, 12_001)]
    lines[5000], lines[5001] = "# a remark", "- https://a.example/5002"
    links = read("\n".join(lines), "list.txt")
    assert [(link.line, link.input) for link in links] == [
        (number, f"https://a.example/{number}") for number in range(1, 12_001) if number != 5001
    ]


@pytest.mark.parametrize("separator", ",;\t")
def test_rows_are_split_and_numbered_as_by_the_standard_library(separator):
    chance, file = random.Random(4), io.StringIO()
    cells = ["a", "b c", " d", "", "é", 'e"f', "g\nh", f"i{separator}j", "https://a.example/"]
    csv.writer(file, delimiter=separator, lineterminator="\n").writerows(
        chance.choices(cells, k=3) for _ in range(2000)
    )
    reader = csv.reader(io.StringIO(file.getvalue()), delimiter=separator, skipinitialspace=True)
    expected = [(reader.line_num - "".join(row).count("\n"), row) for row in reader]
    assert list(text._separated_rows(file.getvalue().split("\n")[:-1], separator, "list")) == expected
