"""A workbook given back as it came, with its formatting and its formulas. All of it is held in memory."""

import datetime
import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any

import openpyxl
from lxml import etree
from openpyxl.cell.cell import Cell, MergedCell
from openpyxl.cell.rich_text import CellRichText
from openpyxl.styles import Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import to_excel

from linkcheck.items import ListRead, TableRead
from linkcheck.reasons import Verdict
from linkcheck.reports.sheets import answers as ours
from linkcheck.reports.sheets.answers import ANSWER_WIDTHS, Answers
from linkcheck.reports.sheets.cells import rows_of, sized, spelling_of_results, text_cell
from linkcheck.reports.sheets.moving import CannotMove, Gaps, has_room, insert_columns, move_widths, widen_filters
from linkcheck.reports.sheets.results import width_of

_NEW = len(ANSWER_WIDTHS)
_TIED_TO_CELLS = re.compile(r"xl/(?:charts|pivot|drawings/drawing)")
_NOT_COPIED = re.compile(r"xl/(?:drawings/drawing|vbaProject|slicer|threadedComments|richData|ctrlProps|connections)")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_AT_THE_END = "The answers follow the last column, since formulas or charts depend on where the others stand."
_LOSSES = "Pictures, shapes, charts, macros or newer Excel features may be simpler than in your workbook, or missing."
_LOOKS = {
    verdict: (Font(color=f"FF{ink[1:]}", bold=True), PatternFill("solid", fgColor=f"FF{paper[1:]}"))
    for verdict, (ink, paper) in ours.COLOURS.items()
}


def write_formatted(path: Path, content: bytes, read: ListRead, answers: Answers, notes: list[str]) -> None:
    """Adds to `notes`."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:  # LibreOffice also writes drawings with nothing in them.
        parts = [
            name for name in archive.namelist() if "drawings/drawing" not in name or b"Anchor" in archive.read(name)
        ]
    with warnings.catch_warnings(record=True) as dropped:
        warnings.simplefilter("always", UserWarning)
        book = openpyxl.load_workbook(io.BytesIO(content), rich_text=True)
    if any("removed" in str(warning.message) for warning in dropped) or any(map(_NOT_COPIED.match, parts)):
        notes.append(_LOSSES)
    tables = {table.sheet or "": table for table in read.tables}
    for sheet in book.worksheets:
        if sheet.title not in tables and ours.is_from_earlier_run(sheet.title, _row(sheet, 1)):
            book.remove(sheet)
    shown = _values_of_formulas(book, content)
    _mask_passwords(book)
    places, gaps = _make_room(book, tables, notes, can_move=not any(map(_TIED_TO_CELLS.match, parts)))
    for name, table in tables.items():
        _write_answers(book[name], table, places[name], answers)
        widen_filters(book[name], gaps[name], table.header)
    results, rows = _add_results(book, answers)
    if notes:
        sheet = book.create_sheet(ours.free_name(ours.NOTES, book.sheetnames))
        for row, note in enumerate(notes, 1):
            _put(sheet, row, 1, note)
    _open_on(book, book[next(iter(tables))])
    book.save(saved := io.BytesIO())
    values: dict[str, dict[str, Any]] = defaultdict(dict)
    for cell, value in shown:
        values[cell.parent.path[1:]][cell.coordinate] = value
    with zipfile.ZipFile(saved) as draft, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as final:
        for name in draft.namelist():
            part = draft.read(name)
            if name == results.path[1:]:
                part = sized(part, 1 + answers.count, len(answers.headings))
                part = part.replace(b"</sheetData>", rows + b"</sheetData>")
            final.writestr(name, _with_values(part, values[name], book.epoch) if name in values else part)


def _make_room(
    book: Any, tables: dict[str, TableRead], notes: list[str], *, can_move: bool
) -> tuple[dict[str, dict[str, int]], dict[str, Gaps]]:
    """By sheet: where each link column's answers start, counted from 1; and the gaps that were made for them."""
    new = {
        name: {
            c: at + 1
            for c, at in table.columns.items()
            if ours.earlier_answers(_row(book[name], table.header), c) is None
        }
        for name, table in tables.items()
    }
    gaps = {name: dict.fromkeys(columns.values(), _NEW) for name, columns in new.items()}
    lasts = {name: _last_column(book[name]) for name in tables}
    try:
        if moving := {name: gap for name, gap in gaps.items() if min(gap, default=lasts[name]) < lasts[name]}:
            if not can_move or not all(has_room(book[name], gaps[name], tables[name].header) for name in moving):
                raise CannotMove
            insert_columns(book, moving)
    except CannotMove:
        notes.append(_AT_THE_END)
        new = {name: dict.fromkeys(columns, lasts[name]) for name, columns in new.items()}
        gaps = {name: {lasts[name]: _NEW * len(columns)} for name, columns in new.items()}
    places = {}
    for name, table in tables.items():
        header = _row(book[name], table.header)
        in_order = sorted(new[name].items(), key=lambda item: item[1])
        places[name] = {column: after + 1 + _NEW * before for before, (column, after) in enumerate(in_order)}
        places[name] |= {c: (ours.earlier_answers(header, c) or 0) + 1 for c in table.columns if c not in new[name]}
    return places, gaps


def _write_answers(sheet: Any, table: TableRead, places: dict[str, int], answers: Answers) -> None:
    move_widths(sheet, int)
    for column, start in places.items():
        for at, (heading, width) in enumerate(zip(ours.headings_for(column), ANSWER_WIDTHS, strict=True), start):
            settings = sheet.column_dimensions[get_column_letter(at)]
            settings.width, settings.hidden = max(width, min(len(heading) + 3, 30)), False
            if table.header:
                cell, beside = _put(sheet, table.header, at, heading), sheet.cell(table.header, start - 1)
                cell.font, cell.fill, cell.border = copy(beside.font), copy(beside.fill), copy(beside.border)
                cell.alignment = copy(beside.alignment)
        by_line = answers.in_column(table, column)
        for line in range(table.header + 1, sheet.max_row + 1):
            answer = by_line.get(line)
            if answer or sheet.cell(line, start).value:  # An earlier run's must not pass for today's.
                for at, value in enumerate(answer or [None] * _NEW, start):
                    _put(sheet, line, at, value or None)
                if not answer:
                    sheet.cell(line, start).fill = PatternFill()


def _add_results(book: Any, answers: Answers) -> tuple[Any, bytes]:
    """The sheet with its header, and the rows to put below that once it is saved."""
    sheet = book.create_sheet(ours.free_name(ours.RESULTS, book.sheetnames))
    for at, heading in enumerate(answers.headings, 1):
        _put(sheet, 1, at, heading).font = Font(bold=True)
        sheet.column_dimensions[get_column_letter(at)].width = width_of(heading)
    sheet.freeze_panes = "A2"
    sheet.auto_filter.ref = f"A1:{get_column_letter(len(answers.headings))}{1 + answers.count}"
    looks = {verdict: f' s="{_coloured(Cell(sheet), verdict).style_id}"' for verdict in Verdict}
    spelling, rows, first = spelling_of_results(looks, lambda text: text_cell(ours.fitted(text))), [], 2
    for columns in ours.spooled(answers.path):
        rows.append(rows_of(list(map(spelling.of_column, columns)), first, len(columns[0])))
        first += len(columns[0])
    return sheet, b"".join(rows)


def _put(sheet: Any, row: int, column: int, text: str | None) -> Any:
    cell = sheet.cell(row, column)
    if isinstance(cell, MergedCell):
        return cell
    cell.value = text and ours.fitted(_NOT_IN_XML.sub("\ufffd", str(text)))
    if text:
        cell.data_type = "s"  # The library takes text that starts with = for a formula.
    return _coloured(cell, text) if type(text) is Verdict else cell


def _coloured(cell: Any, verdict: Verdict) -> Any:
    cell.font, cell.fill = _LOOKS[verdict]
    return cell


def _open_on(book: Any, first: Any) -> None:
    first.sheet_state, book.active = "visible", book.index(first)
    for sheet in book.worksheets:
        sheet.sheet_view.tabSelected = sheet is first


def _cells(sheet: Any) -> Iterator[Any]:
    return (cell for row in sheet.iter_rows() for cell in row)


def _row(sheet: Any, number: int) -> list[Any]:
    return [cell.value for cell in sheet[number]] if number else []


def _last_column(sheet: Any) -> int:
    filled = (cell.column for cell in _cells(sheet) if cell.value is not None or isinstance(cell, MergedCell))
    return int(max(filled, default=0))


def _mask_passwords(book: Any) -> None:
    for cell in (cell for sheet in book.worksheets for cell in _cells(sheet)):
        if isinstance(cell.value, str | CellRichText) and (shown := ours.masked(str(cell.value))) != str(cell.value):
            kind = cell.data_type
            cell.value = shown
            cell.data_type = kind
        if cell.hyperlink and cell.hyperlink.target:
            cell.hyperlink.target = ours.masked(cell.hyperlink.target)
            cell.hyperlink.display = cell.hyperlink.display and ours.masked(cell.hyperlink.display)


def _values_of_formulas(book: Any, content: bytes) -> list[tuple[Any, Any]]:
    """Each cell with what it last showed. The library would leave that out, and previews would show nothing."""
    formulas = [cell for sheet in book.worksheets for cell in _cells(sheet) if cell.data_type == "f"]
    if not formulas:
        return []
    values = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    grids = {}
    for title in {cell.parent.title for cell in formulas}:
        values[title].reset_dimensions()  # Some programs write them wrong.
        grids[title] = list(values[title].values)
    return [(cell, grids[cell.parent.title][cell.row - 1][cell.column - 1]) for cell in formulas]


def _with_values(sheet: bytes, values: dict[str, Any], epoch: datetime.datetime) -> bytes:
    """`values` are those of its formulas, by cell."""
    root = etree.fromstring(sheet)
    for cell in root.iterfind("{*}sheetData/{*}row/{*}c[{*}f]"):
        if (value := values.get(cell.get("r"))) is not None:
            kind, cell.find("{*}v").text = _stored(value, epoch)
            cell.set("t", kind)
    return bytes(etree.tostring(root, encoding="UTF-8", xml_declaration=True))


def _stored(value: Any, epoch: datetime.datetime) -> tuple[str, str]:
    """Its type and its text, as a sheet's XML has them."""
    if isinstance(value, str):
        return "e" if value in openpyxl.cell.cell.ERROR_CODES else "str", ours.masked(value)
    if isinstance(value, bool):
        return "b", str(int(value))
    return "n", repr(value if isinstance(value, int | float) else to_excel(value, epoch))
