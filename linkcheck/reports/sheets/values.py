"""Tables given back row by row, at any size: their values and types, without their formatting."""

import csv
import datetime
import io
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import chain, islice, zip_longest
from pathlib import Path, PurePosixPath
from typing import Any

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from linkcheck.items import ListRead, TableRead
from linkcheck.reasons import Verdict
from linkcheck.reports.sheets.answers import (
    ANSWER_WIDTHS,
    ROWS_PER_PAGE,
    Answers,
    earlier_answers,
    fitted,
    headings_for,
    is_from_earlier_run,
    masked,
    spooled,
)
from linkcheck.reports.sheets.book import Book, Sheet
from linkcheck.reports.sheets.cells import boolean_cell, number_cell, text_cell
from linkcheck.reports.sheets.results import ResultsSheet
from linkcheck.reports.spelling import Spelling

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
    book = Book(path)
    writer = _Writer(book, answers)
    for read in lists:
        content = io.BytesIO(zlib.decompress(read.content or b""))
        if read.encoding:
            name = PurePosixPath(read.source.replace("\\", "/")).name.partition(".")[0]
            writer.write(name, _text_rows(content, read), read.tables[0], separator=read.separator)
        else:
            _write_workbook(writer, content, read)
    sheet = ResultsSheet(book, answers.headings)
    for columns in spooled(answers.path):
        sheet.add(columns)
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
            if about.visible != SheetVisibleEnum.Visible and about.name not in tables:
                written.hide()


class _Writer:
    def __init__(self, book: Book, answers: Answers) -> None:
        self._book, self._answers = book, answers

    def write(self, name: str, rows: Iterator[Row], table: TableRead | None, *, separator: str | None = None) -> Sheet:
        """`separator` is for a table of text, whose numbers and dates are yet to be read. Returns the first sheet."""
        header, top = 0, list(islice(rows, max(ROWS_FOR_WIDTHS, table.header if table else 0)))
        if table:
            if separator is not None and not table.header:
                top.insert(0, (0, []))
            header = next((at for at, (line, _) in enumerate(top, 1) if line == table.header), 0)
            answered = self._answered(chain(top, rows), table, top[header - 1][1] if header else [])
            top, rows = list(islice(answered, len(top))), answered
        widths, spelling = _widths(top[max(0, header - 1) :]), self._spelling(separator)
        first = sheet = self._book.add_sheet(name, widths)
        for _, cells in top[: max(0, header - 1)]:
            sheet.add([[cell] for cell in cells or [""]], spelling)
        if header:
            sheet.add_header(top[header - 1][1], spelling)
        below = (cells or [""] for _, cells in chain(top[header:], rows))
        while page := list(islice(below, min(ROWS_PER_PAGE, sheet.room or 1))):
            if not sheet.room:
                sheet = self._book.add_sheet(name, widths)
            sheet.add(list(zip_longest(*page, fillvalue="")), spelling)
        return first

    def _answered(self, rows: Iterable[Row], table: TableRead, header: list[Any]) -> Iterator[Row]:
        """From the right, so that no insertion moves the place of the next."""
        places = []
        for column, at in table.columns.items():
            earlier = earlier_answers(header, column)
            places.append((at + 1, 0, column) if earlier is None else (earlier, len(ANSWER_WIDTHS), column))
        places.sort(reverse=True)
        answers = {column: self._answers.in_column(table, column) for column in table.columns}
        for line, cells in rows:
            if line >= table.header:
                cells += [""] * (places[0][0] - len(cells))
                for at, replaced, column in places:
                    ours = headings_for(column) if line == table.header else answers[column].get(line)
                    cells[at : at + replaced] = ours or [""] * len(ANSWER_WIDTHS)
            yield line, cells

    def _spelling(self, separator: str | None) -> Spelling:
        times = dict.fromkeys(_TIMES, self._time_cell)
        return Spelling(
            text=_own_text if separator is None else partial(self._typed_cell, separator),
            other=self._book.spelling.of,
            by_type={Verdict: self._book.spelling.of, float: number_cell, bool: boolean_cell, **times},
        )

    def _typed_cell(self, separator: str, text: str) -> str:
        if text[-1:].isdigit() and text[0] in "-0123456789":
            # Where semicolons separate, a point may mark thousands.
            if (number := _NUMBER.fullmatch(text)) and not (separator == ";" and len(number[1] or "") == 3):
                return number_cell(text, self._book.number_look(f"0.{'0' * len(number[1])}" if number[1] else "0"))
            if date := _DATE.fullmatch(text):
                with suppress(ValueError):
                    return self._time_cell((datetime.datetime if date[1] else datetime.date).fromisoformat(text))
        return _own_text(text)

    def _time_cell(self, time: Any) -> str:
        return number_cell(_days(time), self._book.number_look(_TIMES[type(time)]))


def _own_text(text: str) -> str:
    return text_cell(fitted(masked(text)))


@lru_cache(maxsize=10_000)
def _days(time: Any) -> float:
    from openpyxl.utils.datetime import to_excel  # It takes longer to import than a small sheet does to write.

    return float(to_excel(time))


def _widths(rows: list[Row]) -> list[int]:
    columns = zip_longest(*(cells for _, cells in rows), fillvalue="")
    return [max(8, min(max(len(str(cell)) for cell in column) + 3, 50)) for column in columns]
