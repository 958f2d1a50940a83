"""The sheet of full results. What does not fit in a sheet or a cell goes on in another sheet."""

from typing import Any

from xlsxwriter.utility import xl_rowcol_to_cell

from linkcheck.reports.sheets.answers import CELL_CHARACTERS, RESULTS, fits
from linkcheck.reports.sheets.book import Book, Sheet
from linkcheck.reports.sheets.cells import CellTooLong
from linkcheck.reports.spelling import Columns, cell_text

_WIDTHS = {"input": 50, "url": 40, "message": 50, "final_url": 40, "suggestion": 40}
_WIDTHS |= {"line": 8, "status": 9, "verdict": 10, "size": 10, "response_ms": 15}


def width_of(heading: str) -> int:
    return _WIDTHS.get(heading, 21)


class _Table:
    """Rows under a header, on as many sheets as they need."""

    def __init__(self, book: Book, name: str, headings: list[str]) -> None:
        self._book, self._name, self._headings = book, name, headings
        self._sheet: Sheet | None = None

    def sheet_with_room(self) -> Sheet:
        if self._sheet is None or not self._sheet.room:
            self._sheet = self._book.add_sheet(self._name, map(width_of, self._headings))
            self._sheet.add_header(self._headings, self._book.spelling)
        return self._sheet


class ResultsSheet:
    def __init__(self, book: Book, headings: list[str]) -> None:
        self.book = book
        self._table = _Table(book, RESULTS, headings)
        self._long = _Table(book, "Long cells", ["sheet", "cell", "part", "text"])
        self._table.sheet_with_room()

    def add(self, columns: Columns) -> None:
        while columns[0]:
            sheet = self._table.sheet_with_room()
            page, columns = [each[: sheet.room] for each in columns], [each[sheet.room :] for each in columns]
            try:
                sheet.add(page, self.book.spelling)
            except CellTooLong:
                rows = (
                    [self._carried_over(sheet, row, column, value) for column, value in enumerate(cells)]
                    for row, cells in enumerate(zip(*page, strict=True), sheet.rows)
                )
                sheet.add(list(zip(*rows, strict=True)), self.book.spelling)

    def _carried_over(self, sheet: Sheet, row: int, column: int, value: Any) -> Any:
        if fits(text := cell_text(value)):
            return value
        for part, start in enumerate(range(0, len(text), CELL_CHARACTERS), 1):
            cells = sheet.name, xl_rowcol_to_cell(row, column), part, text[start : start + CELL_CHARACTERS]
            self._long.sheet_with_room().add([[cell] for cell in cells], self.book.spelling)
        return f'{text[:CELL_CHARACTERS]}… [in full on the sheet "Long cells"]'
