"""The sheet of full results. What does not fit in a sheet or a cell goes on in another sheet."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from linkcheck.errors import OutputError
from linkcheck.reasons import Verdict
from linkcheck.reports.exporters import cell_text
from linkcheck.reports.sheets.answers import CELL_CHARACTERS, COLOURS, NOTES, RESULTS, free_name

# Excel's own limits.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
EXACT_NUMBERS = 10**15

_WIDTHS = {"input": 50, "url": 40, "message": 50, "final_url": 40, "suggestion": 40}
_WIDTHS |= {"line": 8, "status": 9, "verdict": 10, "size": 10, "response_ms": 15}
_TOO_LONG = -2  # From xlsxwriter, which has then cut the text.


def width_of(heading: str) -> int:
    return _WIDTHS.get(heading, 21)


def is_exact_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < EXACT_NUMBERS


class Book:
    """A workbook that is written row by row, in constant memory."""

    def __init__(self, path: Path) -> None:
        from xlsxwriter import Workbook

        self._book = Workbook(path, {"constant_memory": True, "tmpdir": str(path.parent), "use_zip64": True})
        self.add_format = self._book.add_format
        self.bold = self.add_format({"bold": True, "bottom": 1})
        self.looks = {
            verdict: self.add_format({"font_color": ink, "bg_color": paper, "bold": True})
            for verdict, (ink, paper) in COLOURS.items()
        }

    def add_sheet(self, name: str) -> Any:
        return self._book.add_worksheet(free_name(name, self._book.sheetnames))

    def close(self, notes: Iterable[str] = ()) -> None:
        from xlsxwriter.exceptions import FileCreateError

        for row, note in enumerate(notes):
            sheet = self._book.worksheets()[-1] if row else self.add_sheet(NOTES)
            sheet.write_string(row, 0, note)
        try:
            self._book.close()
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError that it wraps.


class _Table:
    """Rows under a frozen header with filters, on as many sheets as they need."""

    def __init__(self, book: Book, name: str, headings: list[str]) -> None:
        self._book, self._name, self._headings = book, name, headings
        self._row = 0
        self.sheet: Any = None

    def next_row(self) -> int:
        if self.sheet is None or self._row == SHEET_ROWS - 1:
            self.next_sheet()
        self._row += 1
        return self._row

    def next_sheet(self) -> None:
        self.finish()
        self.sheet, self._row = self._book.add_sheet(self._name), 0
        self.sheet.freeze_panes(1, 0)
        for column, heading in enumerate(self._headings):
            self.sheet.set_column(column, column, width_of(heading))
            self.sheet.write_string(0, column, heading, self._book.bold)

    def finish(self) -> None:
        if self.sheet is not None and self._headings:
            self.sheet.autofilter(0, 0, self._row, len(self._headings) - 1)


class ResultsSheet:
    def __init__(self, book: Book, headings: list[str]) -> None:
        if len(headings) > SHEET_COLUMNS:
            raise OutputError(f"a workbook holds {SHEET_COLUMNS:,} columns, not {len(headings):,}; use CSV")
        self._looks = book.looks
        self._table = _Table(book, RESULTS, headings)
        self._long = _Table(book, "Long cells", ["sheet", "cell", "part", "text"])
        self._table.next_sheet()

    def add(self, cells: Iterable[Any]) -> None:
        row, sheet = self._table.next_row(), self._table.sheet
        for column, value in enumerate(cells):
            if value is None:
                continue
            if is_exact_number(value):
                sheet.write_number(row, column, value)
            elif text := cell_text(value):
                # `write` would make formulas and links of some strings.
                look = self._looks[value] if type(value) is Verdict else None
                if sheet.write_string(row, column, text, look) == _TOO_LONG:
                    self._carry_over(sheet, row, column, text)

    def finish(self) -> None:
        self._table.finish()
        self._long.finish()

    def _carry_over(self, sheet: Any, row: int, column: int, text: str) -> None:
        from xlsxwriter.utility import xl_rowcol_to_cell

        sheet.write_string(row, column, f'{text[:CELL_CHARACTERS]}… [in full on the sheet "Long cells"]')
        for part, start in enumerate(range(0, len(text), CELL_CHARACTERS), 1):
            at = self._long.next_row()
            self._long.sheet.write_string(at, 0, sheet.name)
            self._long.sheet.write_row(at, 1, [xl_rowcol_to_cell(row, column), part])
            self._long.sheet.write_string(at, 3, text[start : start + CELL_CHARACTERS])
