"""A workbook that is written many rows at a time, in constant memory.

XlsxWriter makes all of it but the cells, for which it would take ten times as long as reading them does.
"""

import io
import re
import shutil
import zipfile
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from types import NoneType
from typing import IO, Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_col_to_name

from linkcheck.errors import OutputError
from linkcheck.reasons import Verdict
from linkcheck.reports.sheets.answers import CELL_CHARACTERS, COLOURS, NOTES, fits, fitted, free_name
from linkcheck.reports.spelling import Columns, Spelling, cell_text, side_by_side

# Excel's own limits.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
EXACT_NUMBERS = 10**15

LAST_FROZEN_ROW = 5

# The text of a cell is what follows `<c r="A1`. A look is the attribute that names its format.
_EMPTY = '"/>'
# A workbook spells what XML cannot hold as _x001B_, and so must escape text that looks like that.
_NOT_PLAIN = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class CellTooLong(Exception):
    """None of the rows that came with it was added."""


def is_exact_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < EXACT_NUMBERS


def text_cell(text: str, look: str = "") -> str:
    """It never becomes a formula or a link."""
    if not text:
        return _EMPTY
    if len(text) > CELL_CHARACTERS and not fits(text):
        raise CellTooLong
    if "&" in text or "<" in text or ">" in text:
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if not text.isprintable() or "_x" in text or text[0] == " " or text[-1] == " ":
        text = _NOT_PLAIN.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        return f'"{look} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
    return f'"{look} t="inlineStr"><is><t>{text}</t></is></c>'


def number_cell(number: float | str, look: str = "") -> str:
    return f'"{look}><v>{number}</v></c>'


def boolean_cell(value: bool) -> str:
    return f'" t="b"><v>{value:d}</v></c>'


def _exact_cell(number: float) -> str:
    return number_cell(number) if -EXACT_NUMBERS < number < EXACT_NUMBERS else text_cell(str(number))


class Book:
    def __init__(self, path: Path) -> None:
        self.path, self._frame = path, io.BytesIO()
        self._book = Workbook(self._frame, {"in_memory": True})
        self._sheets: dict[str, Sheet] = {}  # By their files in the zip.
        self.number_look = cache(lambda pattern: self._look(num_format=pattern))
        self.bold = self._look(bold=True, bottom=1)
        verdicts = {
            verdict: text_cell(verdict, self._look(font_color=ink, bg_color=paper, bold=True))
            for verdict, (ink, paper) in COLOURS.items()
        }
        self.spelling = Spelling(
            text=text_cell,
            other=lambda value: _EMPTY if value == [] else text_cell(cell_text(value)),
            by_type={Verdict: verdicts.__getitem__, int: _exact_cell, float: _exact_cell, NoneType: lambda _: _EMPTY},
        )

    def add_sheet(self, name: str, widths: Iterable[int] = ()) -> "Sheet":
        frame = self._book.add_worksheet(free_name(name, self._book.sheetnames))
        for column, width in enumerate(widths):
            frame.set_column(column, column, width)
        number = len(self._sheets) + 1
        sheet = self._sheets[f"xl/worksheets/sheet{number}.xml"] = Sheet(self, frame, f"{self.path}.{number}")
        return sheet

    def close(self, notes: Sequence[str] = ()) -> None:
        if notes:
            self.add_sheet(NOTES).add([list(map(fitted, notes))], self.spelling)
        for sheet in self._sheets.values():
            sheet.finish()
        self._book.close()
        with (
            zipfile.ZipFile(self._frame) as frame,
            zipfile.ZipFile(self.path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as whole,
        ):
            for name in frame.namelist():
                if filled := self._sheets.get(name):
                    with whole.open(name, "w", force_zip64=filled.size > 2_000_000_000) as part:
                        filled.copy_to(part, frame.read(name))
                else:
                    whole.writestr(name, frame.read(name))

    def _look(self, **properties: Any) -> str:
        # The library has no public way to tell a format's number.
        return f' s="{self._book.add_format(properties)._get_xf_index()}"'


class Sheet:
    """Its rows wait in a file, since their number comes before them."""

    def __init__(self, book: Book, frame: Any, path: str) -> None:
        self.name: str = frame.name
        self.rows = self.size = 0
        self._book, self._frame, self._path = book, frame, Path(path)
        self._width = self._header = self._headings = 0
        self._path.write_bytes(b"")

    @property
    def room(self) -> int:
        return SHEET_ROWS - self.rows

    def hide(self) -> None:
        if self._frame.index:  # A workbook opens on its first sheet.
            self._frame.hide()

    def add_header(self, headings: Sequence[str]) -> None:
        """It gets filters, and stays in view if it is near the top."""
        self._add([text_cell(heading, self._book.bold) for heading in headings], 1)
        self._header, self._headings = self.rows, len(headings)
        if self.rows <= LAST_FROZEN_ROW:
            self._frame.freeze_panes(self.rows, 0)

    def add(self, columns: Columns, spelling: Spelling) -> None:
        """No more rows than there is room for."""
        self._add(list(map(spelling.of_column, columns)), len(columns[0]))

    def finish(self) -> None:
        if self._headings:
            self._frame.autofilter(self._header - 1, 0, self.rows - 1, self._headings - 1)

    def copy_to(self, part: IO[bytes], frame: bytes) -> None:
        """`frame` is the sheet as the library has made it, with no cell."""
        last = f"{xl_col_to_name(max(0, self._width - 1))}{max(1, self.rows)}"
        before, after = frame.split(b"<sheetData/>")
        part.write(before.replace(b'<dimension ref="A1"', f'<dimension ref="A1:{last}"'.encode()) + b"<sheetData>")
        with open(self._path, "rb") as rows:
            shutil.copyfileobj(rows, part, 1 << 18)
        part.write(b"</sheetData>" + after)
        self._path.unlink()

    def _add(self, cells: Sequence[str | list[str]], rows: int) -> None:
        if len(cells) > SHEET_COLUMNS:
            raise OutputError(f"a workbook holds {SHEET_COLUMNS:,} columns, not {len(cells):,}; use CSV")
        numbers = list(map(repr, range(self.rows + 1, self.rows + rows + 1)))
        parts: list[str | list[str]] = ['<row r="', numbers, '">']
        for place, column in enumerate(cells):
            if column != _EMPTY:
                parts += (f'<c r="{xl_col_to_name(place)}', numbers, column)
        with open(self._path, "ab") as file:
            self.size += file.write(side_by_side([*parts, "</row>"], rows).encode())
        self.rows, self._width = self.rows + rows, max(self._width, len(cells))
