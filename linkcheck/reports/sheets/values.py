"""Tables given back row by row, at any size: their values and types, without their formatting."""

import csv
import datetime
import io
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path, PurePosixPath
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from linkcheck.items import ListRead, TableRead
from linkcheck.reasons import Verdict
from linkcheck.reports.sheets import results
from linkcheck.reports.sheets.answers import (
    ANSWER_WIDTHS,
    Answers,
    earlier_answers,
    fitted,
    headings_for,
    is_from_earlier_run,
    masked,
)

Row = tuple[int, list[Any]]  # Its line, and its cells.

ROWS_FOR_WIDTHS = 200
_TIMES = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
# Only what reads the same afterwards: "007" and a long id stay text.
_NUMBER = re.compile(r"(?=.{1,15}$)(?!-0$)-?(?:0|[1-9][0-9]*)(?:\.([0-9]+))?")
_DATE = re.compile(r"(?:19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}( [0-9]{2}:[0-9]{2}:[0-9]{2})?")


def write_values(path: Path, lists: Sequence[ListRead], answers: Answers, notes: list[str]) -> None:
    book = results.Book(path)
    writer = _Writer(book, answers)
    for read in lists:
        content = io.BytesIO(zlib.decompress(read.content or b""))
        if read.encoding:
            name = PurePosixPath(read.source.replace("\\", "/")).name.partition(".")[0]
            writer.write(name, _text_rows(content, read), read.tables[0], separator=read.separator)
        else:
            _write_workbook(writer, content, read)
    sheet = results.ResultsSheet(book, answers.headings)
    for cells in answers.full_rows():
        sheet.add(cells)
    sheet.finish()
    book.close(notes)


def _text_rows(content: io.BytesIO, read: ListRead) -> Iterator[Row]:
    text = io.TextIOWrapper(content, read.encoding)
    lines = chain([text.readline().removeprefix("\ufeff")], text)
    if not read.separator:
        for number, line in enumerate((line.removesuffix("\n") for line in lines), 1):
            yield number, [line[1:-1].replace('""', '"') if line[:1] == line[-1:] == '"' else line]
        return
    csv.field_size_limit(2**31 - 1)
    reader, number = csv.reader(lines, delimiter=read.separator, skipinitialspace=True), 1
    for cells in reader:
        yield number, cells
        number = reader.line_num + 1


def _write_workbook(writer: "_Writer", content: io.BytesIO, read: ListRead) -> None:
    book = CalamineWorkbook.from_filelike(content)
    tables = {table.sheet: table for table in read.tables}
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        margin: list[Any] = [""] * (sheet.start[1] if sheet.start else 0)
        rows = ((number, margin + cells) for number, cells in enumerate(sheet.iter_rows() if sheet.start else (), 1))
        first = list(islice(rows, 1))
        if about.name in tables or not (first and is_from_earlier_run(about.name, first[0][1])):
            written = writer.write(about.name, chain(first, rows), tables.get(about.name))
            if about.visible != SheetVisibleEnum.Visible and about.name not in tables and written.index:
                written.hide()


class _Writer:
    def __init__(self, book: results.Book, answers: Answers) -> None:
        self._book, self._answers = book, answers
        self._format = cache(lambda pattern: book.add_format({"num_format": pattern}))

    def write(self, name: str, rows: Iterator[Row], table: TableRead | None, *, separator: str | None = None) -> Any:
        """`separator` is for a table of text, whose numbers and dates are yet to be read. Returns the first sheet."""
        header, top = 0, list(islice(rows, max(ROWS_FOR_WIDTHS, table.header if table else 0)))
        if table:
            if separator is not None and not table.header:
                top.insert(0, (0, []))
            header = next((at for at, (line, _) in enumerate(top, 1) if line == table.header), 0)
            answered = self._answered(chain(top, rows), table, top[header - 1][1] if header else [])
            top, rows = list(islice(answered, len(top))), answered
        first = sheet = self._add_sheet(name, top, header)
        row = width = 0
        for _, cells in chain(top, rows):
            if row == results.SHEET_ROWS:
                sheet, row = self._add_sheet(name, top, 0), 0
            if sheet is first and row + 1 == header:
                width = len(cells)
                for column, cell in enumerate(cells):
                    self._write_cell(sheet, row, column, cell, None, self._book.bold)
            else:
                for column, cell in enumerate(cells):
                    self._write_cell(sheet, row, column, cell, separator)
            row += 1
        if width and sheet is first:
            sheet.autofilter(header - 1, 0, row - 1, width - 1)
        return first

    def _answered(self, rows: Iterable[Row], table: TableRead, header: list[Any]) -> Iterator[Row]:
        """From the right, so that no insertion moves the place of the next."""
        places = []
        for column, at in table.columns.items():
            earlier = earlier_answers(header, column)
            places.append((at + 1, 0, column) if earlier is None else (earlier, len(ANSWER_WIDTHS), column))
        places.sort(reverse=True)
        for line, cells in rows:
            if line >= table.header:
                cells += [""] * (places[0][0] - len(cells))
                for at, replaced, column in places:
                    ours = headings_for(column) if line == table.header else self._answers.at(table, line, column)
                    cells[at : at + replaced] = ours or [""] * len(ANSWER_WIDTHS)
            yield line, cells

    def _add_sheet(self, name: str, top: list[Row], header: int) -> Any:
        sheet = self._book.add_sheet(name)
        widths: dict[int, int] = {}
        for _, cells in top[max(0, header - 1) :]:
            for column, cell in enumerate(cells):
                widths[column] = max(widths.get(column, 8), min(len(str(cell)) + 3, 50))
        for column, width in widths.items():
            sheet.set_column(column, column, width)
        if 0 < header <= 5:
            sheet.freeze_panes(header, 0)
        return sheet

    def _write_cell(
        self, sheet: Any, row: int, column: int, cell: Any, separator: str | None, look: Any = None
    ) -> None:
        if cell == "":
            return
        if type(cell) is str and separator is not None and cell[-1].isdigit():
            cell, look = self._typed(cell, separator)
        if isinstance(cell, str):
            sheet.write_string(
                row, column, fitted(masked(cell)), self._book.looks[cell] if type(cell) is Verdict else look
            )
        elif type(cell) in _TIMES:
            sheet.write_datetime(row, column, cell, self._format(_TIMES[type(cell)]))
        else:
            sheet.write(row, column, cell, look)

    def _typed(self, text: str, separator: str) -> tuple[Any, Any]:
        # Where semicolons separate, a point may mark thousands.
        if (number := _NUMBER.fullmatch(text)) and not (separator == ";" and len(number[1] or "") == 3):
            return float(text), self._format(f"0.{'0' * len(number[1])}" if number[1] else "0")
        if date := _DATE.fullmatch(text):
            with suppress(ValueError):
                return (datetime.datetime if date[1] else datetime.date).fromisoformat(text), None
        return text, None
