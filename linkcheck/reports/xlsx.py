"""An Excel workbook. What does not fit in a sheet or a cell goes on in another sheet."""

import shutil
import tempfile
from pathlib import Path
from typing import IO, Any

from linkcheck.errors import OutputError
from linkcheck.reasons import Verdict
from linkcheck.reports.exporters import RowExporter, cell_text

# Excel's own limits.
SHEET_ROWS = 1_048_576
SHEET_COLUMNS = 16_384
EXACT_NUMBERS = 10**15
PIECE_CHARACTERS = 16_000  # A cell holds 32,767 UTF-16 units, and a character may take two.

_COLOURS = {
    Verdict.OK: ("#14532D", "#DCFCE7"),
    Verdict.BROKEN: ("#991B1B", "#FEE2E2"),
    Verdict.UNSURE: ("#78350F", "#FEF3C7"),
    Verdict.INVALID: ("#581C87", "#F3E8FF"),
    Verdict.SKIPPED: ("#374151", "#E5E7EB"),
}
_WIDTHS = {"input": 50, "url": 40, "message": 50, "final_url": 40, "suggestion": 40}
_WIDTHS |= {"line": 8, "status": 9, "verdict": 10, "size": 10, "response_ms": 15}
_TOO_LONG = -2  # From xlsxwriter, which has then cut the text.


class _Table:
    """Rows under a frozen header with filters, on as many sheets as they need."""

    def __init__(self, book: Any, name: str, headings: list[str]) -> None:
        self._book, self._name, self._headings = book, name, headings
        self._sheets = self._row = 0
        self.sheet: Any = None

    def next_row(self) -> int:
        if self.sheet is None or self._row == SHEET_ROWS - 1:
            self.next_sheet()
        self._row += 1
        return self._row

    def next_sheet(self) -> None:
        self.finish()
        self._sheets, self._row = self._sheets + 1, 0
        self.sheet = self._book.add_worksheet(self._name if self._sheets == 1 else f"{self._name} {self._sheets}")
        self.sheet.freeze_panes(1, 0)
        bold = self._book.add_format({"bold": True, "bottom": 1})
        for column, heading in enumerate(self._headings):
            self.sheet.set_column(column, column, _WIDTHS.get(heading, 21))
            self.sheet.write_string(0, column, heading, bold)

    def finish(self) -> None:
        if self.sheet is not None and self._headings:
            self.sheet.autofilter(0, 0, self._row, len(self._headings) - 1)


class XlsxExporter(RowExporter):
    def __init__(self, file: IO[bytes], **kwargs: Any) -> None:
        super().__init__(dont_fail=True, **kwargs)
        self.file = file
        self._results: _Table | None = None

    def start_exporting(self) -> None:
        from xlsxwriter import Workbook

        # Not straight into the file: a zip's writer goes back to fix headers, which a file opened to append ignores.
        self._folder = tempfile.TemporaryDirectory(prefix="linkcheck-")
        self._draft = Path(self._folder.name, "results.xlsx")
        self._book = Workbook(self._draft, {"constant_memory": True, "tmpdir": self._folder.name, "use_zip64": True})
        self._long = _Table(self._book, "Long cells", ["sheet", "cell", "part", "text"])
        self._looks = {
            verdict: self._book.add_format({"font_color": ink, "bg_color": paper, "bold": True})
            for verdict, (ink, paper) in _COLOURS.items()
        }

    def export_item(self, item: Any) -> None:
        cells = list(self.get_serialized_fields(item, include_empty=True))
        if not self.fields_to_export:
            self.fields_to_export = [name for name, _ in cells]
        table = self._table()
        row, sheet = table.next_row(), table.sheet
        for column, (_, value) in enumerate(cells):
            if value is None:
                continue
            if type(value) in (int, float) and abs(value) < EXACT_NUMBERS:
                sheet.write_number(row, column, value)
            elif text := cell_text(value):
                # `write` would make formulas and links of some strings.
                look = self._looks[value] if type(value) is Verdict else None
                if sheet.write_string(row, column, text, look) == _TOO_LONG:
                    self._carry_over(sheet, row, column, text)

    def finish_exporting(self) -> None:
        from xlsxwriter.exceptions import FileCreateError

        with self._folder:
            self._table().finish()
            self._long.finish()
            try:
                self._book.close()
            except FileCreateError as error:
                raise error.args[0] from None  # The OSError that it wraps.
            with self._draft.open("rb") as draft:
                shutil.copyfileobj(draft, self.file)

    def _table(self) -> _Table:
        if self._results is None:
            headings = self.headings()
            if len(headings) > SHEET_COLUMNS:
                raise OutputError(f"a workbook holds {SHEET_COLUMNS:,} columns, not {len(headings):,}; use CSV")
            self._results = _Table(self._book, "Results", headings)
            self._results.next_sheet()
        return self._results

    def _carry_over(self, sheet: Any, row: int, column: int, text: str) -> None:
        from xlsxwriter.utility import xl_rowcol_to_cell

        sheet.write_string(row, column, f'{text[:PIECE_CHARACTERS]}… [in full on the sheet "Long cells"]')
        for part, start in enumerate(range(0, len(text), PIECE_CHARACTERS), 1):
            at = self._long.next_row()
            self._long.sheet.write_row(at, 0, [sheet.name, xl_rowcol_to_cell(row, column), part])
            self._long.sheet.write_string(at, 3, text[start : start + PIECE_CHARACTERS])
