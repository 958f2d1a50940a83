"""The HYPERLINK formulas of an xlsx file, of which calamine gives only the labels."""

import posixpath
import re
import zipfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from lxml import etree

_TERM = r'"((?:[^"]|"")*+)"|(\$?)([A-Z]{1,3})(\$?)([0-9]{1,7})'
_JOINED = rf"(?:{_TERM})(?:\s*&\s*(?:{_TERM}))*+"
_ADDRESS = re.compile(
    rf"(?<![\w.])HYPERLINK\(\s*(?:(?:_xlfn\.)?CONCAT(?:ENATE)?\((?P<listed>{_JOINED}(?:\s*,\s*{_JOINED})*+)\s*\)"
    rf"|(?P<joined>{_JOINED}))\s*[,)]",
    re.IGNORECASE,
)


class Formula(NamedTuple):
    text: str
    down: int = 0  # From the cell that it was filled from.
    right: int = 0

    def link(self, grid: list[list[str]]) -> str | None:
        """None for a place in the workbook, and for an address made by more than joining texts and cells."""
        if not (address := _ADDRESS.search(self.text)):
            return None
        link = ""
        for text, fixed_column, letters, fixed_row, digits in re.findall(_TERM, address["listed"] or address["joined"]):
            if not letters:
                link += text.replace('""', '"')
                continue
            row, column = _place(letters + digits)
            row, column = row + (0 if fixed_row else self.down), column + (0 if fixed_column else self.right)
            link += grid[row][column] if 0 <= row < len(grid) and 0 <= column < len(grid[row]) else ""
        return None if link.startswith("#") else link


def link_formulas(path: Path, sheet: str) -> dict[int, dict[int, Formula]]:
    """By row and column, from 0."""
    found: dict[int, dict[int, Formula]] = defaultdict(dict)
    shared: dict[str, tuple[str, int, int]] = {}
    with zipfile.ZipFile(path) as archive:
        part = _part_of(archive, sheet)
        if part is None or not _mentions_hyperlink(archive, part):
            return {}
        with archive.open(part) as xml:
            for _, cells in etree.iterparse(xml, tag="{*}row", resolve_entities=False):
                for formula in cells.iterfind("{*}c[@r]/{*}f"):
                    row, column = _place(formula.getparent().get("r"))
                    if formula.text and formula.get("si"):
                        shared[formula.get("si")] = formula.text, row, column
                    text, top, left = shared.get(formula.get("si"), (formula.text or "", row, column))
                    if "HYPERLINK" in text.upper():
                        found[row][column] = Formula(text, row - top, column - left)
                cells.clear()
    return found


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str | None:
    parser = etree.XMLParser(resolve_entities=False)
    book = etree.fromstring(archive.read("xl/workbook.xml"), parser)
    relations = etree.fromstring(archive.read("xl/_rels/workbook.xml.rels"), parser)
    ids = book.xpath("//*[local-name()='sheet'][@name=$name]/@*[local-name()='id']", name=sheet)
    parts = (posixpath.join("/xl", each.get("Target", ""))[1:] for each in relations if each.get("Id") in ids)
    return next((part for part in parts if part in archive.namelist()), None)


def _mentions_hyperlink(archive: zipfile.ZipFile, part: str) -> bool:
    """Far cheaper than parsing the sheet a second time."""
    with archive.open(part) as xml:
        block = b""
        while more := xml.read(1 << 20):
            block = block[-10:] + more.upper()
            if b"HYPERLINK(" in block:
                return True
    return False


def _place(reference: str) -> tuple[int, int]:
    letters = reference.rstrip("0123456789")
    column = 0
    for letter in letters.upper():
        column = column * 26 + ord(letter) - ord("A") + 1
    return int(reference[len(letters) :]) - 1, column - 1
