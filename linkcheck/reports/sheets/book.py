"""A workbook that is written many rows at a time, in constant memory. XlsxWriter makes all of it but the cells."""

import io
import shutil
import zipfile
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Any

from xlsxwriter import Workbook

from linkcheck.errors import OutputError
from linkcheck.reports.sheets.answers import COLOURS, NOTES, fitted, free_name, masked
from linkcheck.reports.sheets.cells import rows_of, sized, spelling_of_results, text_cell
from linkcheck.reports.spelling import Columns, Spelling

# Excel's own limits.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384

LAST_FROZEN_ROW = 5


class Book:
    def __init__(self, path: Path) -> None:
        self.path, self._frame = path, io.BytesIO()
        self._book = Workbook(self._frame, {"in_memory": True})
        self._sheets: dict[str, Sheet] = {}  # By their files in the zip.
        self.number_look = cache(lambda pattern: self._look(num_format=pattern))
        self.bold = self._look(bold=True, bottom=1)
        self.spelling = spelling_of_results(
            {
                verdict: self._look(font_color=ink, bg_color=paper, bold=True)
                for verdict, (ink, paper) in COLOURS.items()
            }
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

    def add_header(self, headings: Sequence[Any], spelling: Spelling) -> None:
        """It gets filters, and stays in view if it is near the top."""
        bold = self._book.bold
        self._add([text_cell(fitted(masked(it)), bold) if type(it) is str else spelling.of(it) for it in headings], 1)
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
        before, after = sized(frame, self.rows, self._width).split(b"<sheetData/>")
        part.write(before + b"<sheetData>")
        with open(self._path, "rb") as rows:
            shutil.copyfileobj(rows, part, 1 << 17)
        part.write(b"</sheetData>" + after)
        self._path.unlink()

    def _add(self, cells: Sequence[str | list[str]], rows: int) -> None:
        if len(cells) > SHEET_COLUMNS:
            raise OutputError(f"a workbook holds {SHEET_COLUMNS:,} columns, not {len(cells):,}; use CSV")
        with open(self._path, "ab") as file:
            self.size += file.write(rows_of(cells, self.rows + 1, rows))
        self.rows, self._width = self.rows + rows, max(self._width, len(cells))
