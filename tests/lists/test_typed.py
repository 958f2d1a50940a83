"""Lines as people type them."""

import io
import random

import pytest

from linkcheck.lists import read_list
from linkcheck.options import Options
from tests.support.lists import table

A, B = "https://example.com/a", "https://example.com/b_(c)"
AROUND_ONE = [
    *("{} # remark", "{}\t# was https://example.com/old", "{} - old, and slow", "{} (new)", "{} // mine", "<{}> Home"),
    *(
        "- {}",
        "* <{}>",
        "•{}",
        "1.{}",
        "12. {}",
        "3) {}",
        "- [ ] {}",
        "[1] {}",
        "Annual report: {}",
        "See {}.",
        "Ann #5 ({})",
    ),
    *("[Maps]({})", '- [Maps, old]({} "Title") - new', "1. [https://example.com/label]({})", "Read [it]({}) today"),
]
AROUND_TWO = ["{} {}", "{}, {}", "{};{}", "- {} and {}", "[a]({}) [b]({})", "{} -> {}  # moved"]


def inputs(text, name="pasted links"):
    return [link.input for link in read_list(io.BytesIO(text.encode()), name, Options(), trusted=False)]


@pytest.mark.parametrize("shape", [*AROUND_ONE, *AROUND_TWO])
def test_a_typed_line_or_cell_gives_its_links(shape):
    lines = [shape.format(A, B), shape.format(B, A)]
    expected = [A, B] if shape in AROUND_ONE else [A, B, B, A]
    assert inputs("\n".join(lines)) == expected
    assert inputs(table([["Name", "Link"], *(["x", line] for line in lines)]), "list.csv") == expected


def test_any_mixture_of_typed_lines_gives_its_links():
    pick = random.Random(3)
    for _ in range(300):
        shapes = pick.choices(["{}", *AROUND_ONE, *AROUND_TWO], k=pick.randint(1, 6))
        text = "\n".join(shape.format(A, B) for shape in shapes)
        assert inputs(text) == [link for shape in shapes for link in (A, B)[: shape.count("{}")]], text


@pytest.mark.parametrize(
    "link",
    [
        f"{A}/my report.pdf",
        f"{A}/Plan - final (1).docx",
        f"{A}/My Files/x",
        f"{A}?to={B},{A}",
        f"{A}/{B}",
        "doi: 10.1000/182",
    ],
)
def test_an_odd_link_stays_whole(read, link):
    assert [(each.input, each.terms) for each in read(f"{link}\n{A}\n", "list.txt")] == [(link, None), (A, None)]


def test_words_that_may_be_a_remark_make_a_failure_uncertain(read):
    [link] = read(f"{A}/New York", "list.txt")
    assert (link.input, "put # before a remark" in link.terms.doubt) == (f"{A}/New York", True)


@pytest.mark.parametrize("gap", [" ", "\t"])
def test_a_hosts_file_gives_its_names(gap):
    lines = ["# Blocked", "127.0.0.1 localhost", "::1 ip6-localhost", "0.0.0.0 a.example b.example # two", "c.example"]
    assert inputs("\n".join(lines).replace(" ", gap)) == ["a.example", "b.example", "c.example"]


def test_a_markdown_table_is_a_table():
    assert inputs(f"| Name | Link |\n|---|:-:|\n| a | [a]({A}) |\n| b | {B} |\n") == [A, B]


def test_bookmarks_are_a_list():
    text = f'<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><DT><A HREF="{A}?x=1&copy=2" ICON="{B}">Tea</A>\n</DL>'
    assert inputs(text) == [f"{A}?x=1&copy=2"]
