"""Rows of text as a table: its title and header, its sheets, and rows of uneven length."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, dropwhile, islice
from typing import TypeVar

from linkcheck.errors import InputError
from linkcheck.items import Link
from linkcheck.lists.cells import NoLinks, is_path
from linkcheck.lists.columns import find_header, heading
from linkcheck.lists.paths import paths_as_links
from linkcheck.lists.reading import Reading, Sheet
from linkcheck.lists.table import Row, Table
from linkcheck.lists.typed import mentions_link

T = TypeVar("T")
SAMPLE_ROWS = 1000


def read_table(rows: Iterable[Row], sheet: Sheet, reading: Reading) -> Iterator[Link]:
    """For rows of text, which may have a title and a header above them."""
    rows = (row for row in rows if "".join(row[1]).strip())
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        return
    at = find_header([_shown(cells, True) for _, cells in sample], reading.headings_named)
    sheet.header, header = (0, []) if at is None else sample[at]
    sample = sample[0 if at is None else at + 1 :]
    if at is None and len(sample[-1][1]) > 1:  # A title with no header below it.
        sample = list(dropwhile(lambda row: len(row[1]) == 1 and not mentions_link(row[1][0]), sample))
    width = max(map(_filled_width, [header, *(cells for _, cells in sample)]))
    names = [heading(header[place] if place < len(header) else "", place) for place in range(width)]
    has_base = bool(reading.options.base_url)
    table = Table(names, [_shown(cells, has_base) for _, cells in sample], sheet, reading)
    yield from table.links(_evened(chain(sample, rows), header, table, sheet.source, reading.separator))


def read_parts(parts: Mapping[str, T], read: Callable[[T, Sheet], Iterator[Link]], reading: Reading) -> Iterator[Link]:
    """The sheets of a workbook, or the like. One that holds no links is passed over, unless all are."""
    refusals, source = [], reading.source
    for name, part in parts.items():
        reading.sheets.append(sheet := Sheet(f"{source}#{name}" if len(parts) > 1 else source, name))
        try:
            yield from read(part, sheet)
        except NoLinks as refusal:
            refusals.append(refusal)
            sheet.why_unread = refusal.why
    if len(refusals) == len(parts):
        raise NoLinks("; ".join(map(str, refusals[:3])) or f"there are no links in {source}")


def _shown(cells: list[str], paths_count: bool) -> list[str]:
    return [paths_as_links(cell) if paths_count and is_path(cell.lstrip()) else cell for cell in cells]


def _evened(rows: Iterable[Row], header: list[str], table: Table, source: str, separator: str) -> Iterator[Row]:
    for row in rows:
        line, cells = row
        if cells == header:  # As where several exports are joined.
            continue
        if len(cells) == len(header) == len(table.names):
            yield row
            continue
        if len(cells) > len(header) and (width := _filled_width(cells)) > len(header):
            if header and separator in (",", ";", "|") and any(_may_be_cut(cells, at) for at in table.chosen):
                raise InputError(
                    f"{source}, line {line} has more cells than the header, so a {separator!r} may have cut its link;"
                    " put the link in quotes, or give the last column a heading"
                )
            if width > len(table.names):
                table.add_columns([heading("", place) for place in range(len(table.names), width)])
        if (missing := len(table.names) - len(cells)) > 0:
            table.note_missing(missing)
            cells += [""] * missing
        yield line, cells


def _may_be_cut(cells: list[str], at: int) -> bool:
    link, following = [*cells[at : at + 2], "", ""][:2]
    return "/" in link.rpartition("//")[2] and bool(following) and " " not in following


def _filled_width(cells: list[str]) -> int:
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width
