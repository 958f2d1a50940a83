"""The links in the Markdown cells of a Jupyter notebook, at their places in its file."""

import json
import re
from bisect import bisect_right
from collections import defaultdict, deque
from collections.abc import Callable
from itertools import accumulate

from linkcheck.documents.contents import Address, Contents, Lines, Mention, Unreadable
from linkcheck.documents.markdown import find_in_markdown

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_SOURCE = re.compile(rf'"source"\s*:\s*(\[(?:\s*+{_STRING.pattern}\s*+,?)*+\s*\]|{_STRING.pattern})')


def find_in_notebook(text: str) -> Contents:
    """Its anchors are left unknown, since Jupyter, GitHub and nbviewer each make their own."""
    try:
        notebook = json.loads(text)
        cells = notebook["cells"] if "cells" in notebook else notebook["worksheets"][0]["cells"]
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]
        written: defaultdict[str, deque[re.Match[str]]] = defaultdict(deque)
        for each in _SOURCE.finditer(text):
            written["".join(json.loads(each[1]))].append(each)
        found = [(source, written[source].popleft()) for source in sources]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Unreadable("is not a valid notebook") from None
    lines = Lines(text)
    links: list[Mention] = []
    addresses: list[Address] = []
    undefined: list[Mention] = []
    for source, in_file in found:
        cell, place = find_in_markdown(source.encode(errors="replace").decode()), _placer(source, in_file, lines)
        links += ((it[0], *place(*it[1:3]), it[3]) for it in cell.links if not it[0].startswith("attachment:"))
        addresses += (Address(it.written, *place(it.line, it.column), it.url) for it in cell.addresses)
        undefined += ((it[0], *place(*it[1:3]), it[3]) for it in cell.undefined)
    return Contents(links, addresses=addresses, undefined=undefined)


def _placer(source: str, in_file: re.Match[str], lines: Lines) -> Callable[[int, int], tuple[int, int]]:
    """From a place in a cell to one in the file, where the cell is a list of JSON strings."""
    strings, of_cell = list(_STRING.finditer(in_file.string, *in_file.span(1))), Lines(source)
    starts = [0, *accumulate(len(json.loads(string[0])) for string in strings)]
    last = (-1, 0, 0)  # A string's number, and an offset in the cell with its offset in the file.

    def place(line: int, column: int) -> tuple[int, int]:
        nonlocal last
        offset = of_cell.offset(line, column)
        number = bisect_right(starts, offset) - 1
        if last[0] != number or last[1] > offset:
            last = (number, starts[number], strings[number].start() + 1)
        between = json.dumps(source[last[1] : offset], ensure_ascii=strings[number][0].isascii())
        last = (number, offset, last[2] + len(between) - 2)
        return lines.place(last[2])

    return place
