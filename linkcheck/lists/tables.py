"""From the rows of any table to links, each with the rest of its row."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, dropwhile, islice
from typing import Any, TypeVar

from linkcheck.errors import InputError
from linkcheck.items import Link
from linkcheck.lists.cells import NO_LINK, Labelled, NoLinks, is_meant_as_link, links_in, tidy
from linkcheck.lists.columns import (
    LINK_COLUMN,
    choose_columns,
    distinct_names,
    final_url_column,
    find_header,
    heading,
)
from linkcheck.lists.limits import MAX_COLUMNS, MAX_MISSING_CELLS
from linkcheck.lists.macros import resolve_macros

T = TypeVar("T")
SAMPLE_ROWS = 1000
Row = tuple[int, list[Any]]  # Its line, and its cells.


class Table:
    """Its columns are chosen from the first rows. `add_columns` adds those that only a later row has."""

    def __init__(self, names: list[str], sample: Iterable[list[Any]], source: str, wanted: Sequence[str]) -> None:
        self.names = names
        self._source = source
        self._missing_cells = 0
        self._check_width(len(names))
        self.chosen = choose_columns(names, sample, wanted, source)
        self._final = final_url_column(names)
        self._name_columns()

    def add_columns(self, names: list[str]) -> None:
        self._check_width(len(self.names) + len(names))
        self.names += names
        self._name_columns()

    def note_missing(self, cells: int) -> None:
        self._missing_cells += cells
        if self._missing_cells > MAX_MISSING_CELLS:
            raise InputError(
                f"the rows of {self._source} leave out more than {MAX_MISSING_CELLS:,} cells of its columns"
            )

    def _check_width(self, width: int) -> None:
        if width > MAX_COLUMNS:
            raise InputError(f"{self._source} has more than {MAX_COLUMNS:,} columns")

    def _name_columns(self) -> None:
        self._distinct = distinct_names(self.names)
        self._others = [(at, name) for at, name in enumerate(self._distinct) if at not in self.chosen]

    def links(self, rows: Iterable[Row]) -> Iterator[Link]:
        """Each row has a cell for each column."""
        source, chosen = self._source, self.chosen
        any_link = False
        for line, cells in rows:
            extra = {name: cells[at] for at, name in self._others}
            for at in chosen:
                cell = cells[at]
                own = {LINK_COLUMN: self.names[at], **extra} if len(chosen) > 1 else extra
                if type(cell) is Labelled:
                    own = {**own, self._distinct[at]: cell.label}
                for link in links_in(cell):
                    any_link = any_link or is_meant_as_link(link)
                    targets = () if link in NO_LINK else self._resolve(link, at, cells) if "{" in link else None
                    yield Link(source, line, link, own or None, targets)
        if not any_link:
            named = " or ".join(repr(self.names[at][:40]) for at in chosen)
            raise NoLinks(f"there are no links in {source}, under {named}")

    def _resolve(self, link: str, at: int, cells: list[Any]) -> tuple[str, ...] | None:
        final_url = "" if self._final in (None, at) else links_in(cells[self._final or 0])[0]
        return resolve_macros(link, "" if final_url in NO_LINK else final_url)


def read_table(rows: Iterable[Row], source: str, wanted: Sequence[str], separator: str = "") -> Iterator[Link]:
    """For rows of text, which may have a title and a header above them."""
    rows = (row for row in rows if "".join(row[1]).strip())
    sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        return
    at = find_header([cells for _, cells in sample], wanted)
    header = [] if at is None else sample[at][1]
    sample = sample[0 if at is None else at + 1 :]
    if at is None and len(sample[-1][1]) > 1:  # A title with no header below it.
        sample = list(dropwhile(lambda row: len(row[1]) == 1 and not is_meant_as_link(tidy(row[1][0])), sample))
    width = max(map(_filled_width, [header, *(cells for _, cells in sample)]))
    names = [heading(header[place] if place < len(header) else "", place) for place in range(width)]
    table = Table(names, [cells for _, cells in sample], source, wanted)
    yield from table.links(_evened(chain(sample, rows), header, table, source, separator))


def read_parts(parts: Mapping[str, T], read: Callable[[T, str], Iterator[Link]], source: str) -> Iterator[Link]:
    """The sheets of a workbook, or the like. One that holds no links is passed over, unless all are."""
    refusals = []
    for name, part in parts.items():
        try:
            yield from read(part, f"{source}#{name}" if len(parts) > 1 else source)
        except NoLinks as refusal:
            refusals.append(refusal)
    if len(refusals) == len(parts):
        raise NoLinks("; ".join(map(str, refusals[:3])) or f"there are no links in {source}")


def _evened(rows: Iterable[Row], header: list[str], table: Table, source: str, separator: str) -> Iterator[Row]:
    for line, cells in rows:
        if cells == header:  # As where several exports are joined.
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
