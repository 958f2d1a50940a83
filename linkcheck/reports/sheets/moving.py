"""Making room for columns in an openpyxl workbook. The library moves the cells, but nothing that refers to them."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from typing import Any

from openpyxl.formatting.formatting import ConditionalFormattingList
from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.worksheet.cell_range import CellRange, MultiCellRange
from openpyxl.worksheet.table import TableColumn

LAST_COLUMN = 16_384
Gaps = dict[int, int]  # How many new columns come after each column, counted from 1.

_REFERENCE = re.compile(r"(\$?)([A-Z]{1,3})(\$?\d*)(?::(\$?)([A-Z]{1,3})(\$?\d*))?", re.IGNORECASE)
_BY_POSITION = re.compile(r"\b(?:INDIRECT|OFFSET|COLUMNS?|ADDRESS|CELL)\(|:", re.IGNORECASE)
_ONE_TABLE_COLUMN = re.compile(r"[^\[]*\[(?:[^\[\]#]+|\[#[\w ]+\], ?\[[^\[\]]+\])\]")


class CannotMove(Exception):
    """Some value could change, as that of a VLOOKUP does when a column is put inside its range."""


def insert_columns(book: Any, gaps: dict[str, Gaps]) -> None:
    """`gaps` are by sheet. If it raises CannotMove, nothing has changed."""
    for change in list(_changes_of_formulas(book, gaps)):
        change()
    for name, of_sheet in gaps.items():
        _move_sheet(book[name], of_sheet)


def widen_filters(sheet: Any, gaps: Gaps, header: int) -> None:
    """So that sorting keeps the answers with their rows. Call it once the new columns have their headings."""
    if sheet.auto_filter.ref:
        _widen_filter(sheet.auto_filter, gaps)
    for table in sheet.tables.values():
        was = CellRange(table.ref)
        is_ours = was.min_row == header
        table.ref, table.sortState = (_widened if is_ours else _moved_range)(table.ref, gaps), None
        if table.autoFilter and table.autoFilter.ref:
            _widen_filter(table.autoFilter, gaps, table.ref if not is_ours else None)
        now, columns = CellRange(table.ref), table.tableColumns
        own = {_moved(at, gaps) for at in range(was.min_col, was.max_col + 1)}
        for at in sorted(set(range(now.min_col, now.max_col + 1)) - own):
            new_id = max(column.id for column in columns) + 1
            columns.insert(at - now.min_col, TableColumn(id=new_id, name=sheet.cell(header, at).value))


def _changes_of_formulas(book: Any, gaps: dict[str, Gaps]) -> Iterator[Callable[[], None]]:
    tables = {name.casefold() for sheet in book.worksheets for name in sheet.tables}
    by_sheet = {name.casefold(): of_sheet for name, of_sheet in gaps.items()}

    def change(owner: Any, field: str, sheet: str) -> Iterator[Callable[[], None]]:
        if isinstance(formula := getattr(owner, field), str):
            yield partial(setattr, owner, field, _moved_formula(formula, sheet.casefold(), by_sheet, tables))

    for name in book.defined_names.values():
        yield from change(name, "attr_text", "")
    for sheet in book.worksheets:
        for name in sheet.defined_names.values():
            yield from change(name, "attr_text", sheet.title)
        for cell in (cell for row in sheet.iter_rows() for cell in row):
            if cell.data_type == "f" and not isinstance(cell.value, str):
                raise CannotMove
            if cell.data_type == "f":
                yield from change(cell, "value", sheet.title)
            if cell.hyperlink and not cell.hyperlink.target:
                yield from change(cell.hyperlink, "location", sheet.title)
        for rule in sheet.data_validations.dataValidation:
            yield from (*change(rule, "formula1", sheet.title), *change(rule, "formula2", sheet.title))
        for rule in (rule for styled in sheet.conditional_formatting for rule in styled.rules):
            moved = [_moved_formula(each, sheet.title.casefold(), by_sheet, tables) for each in rule.formula]
            yield partial(setattr, rule, "formula", moved)
        for column in (column for table in sheet.tables.values() for column in table.tableColumns):
            if column.calculatedColumnFormula:
                yield from change(column.calculatedColumnFormula, "attr_text", sheet.title)


def has_room(sheet: Any, gaps: Gaps, header: int) -> bool:
    """A merged title only grows, but a merged row would hide its answer, and a second table would be cut in two."""
    merged = (cells for cells in sheet.merged_cells.ranges if cells.max_row >= header)
    tables = (cells for table in sheet.tables.values() if (cells := CellRange(table.ref)).min_row != header)
    return not any(cells.min_col <= at < cells.max_col for cells in (*merged, *tables) for at in gaps)


def _moved_formula(formula: str, sheet: str, gaps: dict[str, Gaps], tables: set[str]) -> str:
    sign = "=" * formula.startswith("=")
    try:
        tokens = Tokenizer(formula if sign else f"={formula}").items
    except (TokenizerError, IndexError):
        raise CannotMove from None
    for token in tokens:
        if token.type == Token.FUNC and _BY_POSITION.search(token.value):
            raise CannotMove
        if token.subtype == Token.RANGE:
            named, mark, cells = token.value.rpartition("!")
            if ":" in named or cells.casefold() in tables or ("[" in cells and not _ONE_TABLE_COLUMN.fullmatch(cells)):
                raise CannotMove
            of_sheet = gaps.get(named.strip("'").replace("''", "'").casefold() if named else sheet)
            token.value = named + mark + _moved_reference(cells, of_sheet) if of_sheet else token.value
    return sign + "".join(token.value for token in tokens)


def _moved_reference(cells: str, gaps: Gaps) -> str:
    if not (found := _REFERENCE.fullmatch(cells)) or not (found[3] or found[5]):
        if ":" in cells and "[" not in cells:  # Whole rows.
            raise CannotMove
        return cells  # A name.
    first, last = sorted(map(column_index_from_string, (found[2], found[5] or found[2])))
    if _moved(last, gaps) - _moved(first, gaps) != last - first:
        raise CannotMove
    return _moved_range(cells, gaps)


def _moved(column: int, gaps: Gaps) -> int:
    return min(LAST_COLUMN, column + sum(count for after, count in gaps.items() if after < column))


def _moved_range(cells: str, gaps: Gaps) -> str:
    return re.sub(
        "[A-Za-z]+", lambda letters: get_column_letter(_moved(column_index_from_string(letters[0]), gaps)), cells
    )


def _widened(cells: str, gaps: Gaps) -> str:
    """With the new columns that follow its last."""
    moved = CellRange(_moved_range(cells, gaps))
    moved.expand(right=gaps.get(CellRange(cells).max_col, 0))
    return str(moved.coord)


def _widen_filter(auto_filter: Any, gaps: Gaps, ref: str | None = None) -> None:
    left = CellRange(auto_filter.ref).min_col
    for column in auto_filter.filterColumn:
        column.colId = _moved(left + column.colId, gaps) - _moved(left, gaps)
    auto_filter.ref, auto_filter.sortState = ref or _widened(auto_filter.ref, gaps), None


def _move_sheet(sheet: Any, gaps: Gaps) -> None:
    for after, count in sorted(gaps.items(), reverse=True):
        sheet.insert_cols(after + 1, count)
    for cell in (cell for row in sheet.iter_rows() for cell in row if cell.hyperlink):
        cell.hyperlink.ref = cell.coordinate
    sheet.merged_cells = MultiCellRange(_moved_range(str(sheet.merged_cells), gaps))
    for rule in sheet.data_validations.dataValidation:
        rule.sqref = _moved_range(str(rule.sqref), gaps)
    styled, sheet.conditional_formatting = sheet.conditional_formatting, ConditionalFormattingList()
    for each in styled:
        for rule in each.rules:
            sheet.conditional_formatting.add(_moved_range(str(each.sqref), gaps), rule)
    if sheet.print_area:
        sheet.print_area = [
            _widened(area.replace("$", ""), gaps) for area in re.findall(r"!([$\w:]+)", sheet.print_area)
        ]
    if (pane := sheet.sheet_view.pane) and pane.state == "frozen" and pane.xSplit:
        pane.xSplit = _moved(int(pane.xSplit), gaps)
        pane.topLeftCell = f"{get_column_letter(int(pane.xSplit) + 1)}{int(pane.ySplit or 0) + 1}"
    move_widths(sheet, partial(_moved, gaps=gaps))


def move_widths(sheet: Any, moved: Callable[[int], int]) -> None:
    """Each column gets settings of its own, where neighbours shared theirs."""
    shared = list(sheet.column_dimensions.values())
    sheet.column_dimensions.clear()
    for settings in shared:
        settings.reindex()
        for at in map(moved, range(settings.min, settings.max + 1)):
            own = copy(settings)
            own.index, own.min, own.max = get_column_letter(at), at, at
            sheet.column_dimensions[own.index] = own
