"""Text files: one link to a line, or a table with some separator."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice, repeat
from typing import TextIO

from linkcheck.errors import InputError
from linkcheck.items import Link, Terms
from linkcheck.lists.cells import COMMENTS, NO_LINK, NoLinks, is_full_link, is_meant_as_link, is_path, new_link, tidy
from linkcheck.lists.columns import is_link_heading
from linkcheck.lists.decoding import rewound
from linkcheck.lists.limits import MAX_LINE
from linkcheck.lists.macros import Ad, resolve_macros
from linkcheck.lists.paths import paths_as_links, with_base
from linkcheck.lists.reading import Reading
from linkcheck.lists.table import Row
from linkcheck.lists.tables import read_table
from linkcheck.lists.typed import (
    are_bare,
    holds_link,
    is_bare,
    links_in,
    may_hold_remark,
    mentions_link,
    names_in_hosts_line,
)

SAMPLE_LINES = 200
JSON_LINES_ENDINGS = (".jsonl", ".ndjson", ".jl")
_SEPARATORS = "\t;,|"
_TABLE_ENDINGS = (".csv", ".tsv", ".tab")
_MAY_HOLD_REMARK = "The words after its space were taken as part of it; put # before a remark, or %20 for a space."


def read_text(text: TextIO, ending: str, reading: Reading) -> Iterator[Link]:
    source, named, base = reading.source, reading.headings_named, reading.options.base_url
    sample = _sample(lines_of(text, source))
    if not sample:
        return iter(())
    if 2 * sum(names_in_hosts_line(line) is not None for line in sample) > len(sample):
        return _hosts_file(lines_of(text, source), source)
    csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))
    is_named_table = ending in _TABLE_ENDINGS
    if base or not any("://" in line for line in sample):
        sample = list(map(paths_as_links, sample))
    if separator := _separator(sample, is_named_table, named):
        reading.separator = separator
        return read_table(_separated_rows(lines_of(text, source), separator, source), reading.only_sheet(), reading)
    if is_named_table or any(is_link_heading(line, named) for line in _above_first_link(sample)):
        return read_table(_single_cells(lines_of(text, source)), reading.only_sheet(), reading)
    if not base and not any(map(mentions_link, lines_of(text, source))):
        has_paths = any(map(is_path, lines_of(text, source)))
        raise NoLinks(f"there are no links in {source}" + "; complete its bare paths with --base-url" * has_paths)
    links = _plain_list(_blocks_of_lines(text, source), source, Ad(on_phone=reading.options.mobile))
    return (with_base(link, base) for link in links) if base else links


def lines_of(text: TextIO, source: str) -> Iterator[str]:
    """From the start of the file."""
    return chain.from_iterable(_blocks_of_lines(text, source))


def _blocks_of_lines(text: TextIO, source: str) -> Iterator[list[str]]:
    rewound(text)
    while block := text.read(1 << 16):
        lines = (block + text.readline(MAX_LINE + 1)).removesuffix("\n").split("\n")
        if len(lines[-1]) > MAX_LINE:
            raise InputError(f"{source} has a line of more than {MAX_LINE:,} characters")
        yield lines


def _plain_list(blocks: Iterable[list[str]], source: str, ad: Ad) -> Iterator[Link]:
    def by_block() -> Iterator[Iterator[Link]]:
        start, none = 1, repeat(None)
        for lines in blocks:
            if are_bare(lines):
                yield map(new_link, zip(repeat(source), count(start), lines, none, none, none, none, none))
            else:
                yield _typed_lines(enumerate(lines, start), source, ad)
            start += len(lines)

    return chain.from_iterable(by_block())


def _typed_lines(lines: Iterable[tuple[int, str]], source: str, ad: Ad) -> Iterator[Link]:
    for number, line in lines:
        if is_bare(line):
            yield new_link((source, number, line, None, None, None, None, None))
        elif (line := tidy(line)) in NO_LINK:
            if line:
                yield Link(source, number, line, None, ())
        elif not line.startswith(COMMENTS):
            for link in links_in(line, among_words=True):
                targets, terms = resolve_macros(link, ad) if "{" in link else (None, None)
                if may_hold_remark(link):
                    terms = (terms or Terms())._replace(doubt=_MAY_HOLD_REMARK, host_is_sure=True)
                yield Link(source, number, link, None, targets, None, terms)


def _hosts_file(lines: Iterable[str], source: str) -> Iterator[Link]:
    for number, line in enumerate(lines, 1):
        if (names := names_in_hosts_line(line)) is None:
            names = [] if not (line := tidy(line)) or line.startswith(COMMENTS) else links_in(line, among_words=True)
        yield from (Link(source, number, name) for name in names)


def _single_cells(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        if not line.lstrip().startswith(COMMENTS):
            yield number, [line[1:-1].replace('""', '"') if line[:1] == line[-1:] == '"' else line]


def _separated_rows(lines: Iterable[str], separator: str, source: str) -> Iterator[Row]:
    lines, put_back, taken = iter(lines), list[str](), list[str]()

    def taking() -> Iterator[str]:
        while (line := put_back.pop() if put_back else next(lines, None)) is not None:
            taken.append(line := line + "\n")
            yield line

    number, spaced, reader = 0, f"{separator} ", _split(taking(), separator)
    try:
        for line in lines:
            number += 1
            if line[:1].isalnum() and '"' not in line and spaced not in line:  # The library would take longer.
                yield number, line.split(separator)
                continue
            put_back.append(line)
            taken.clear()
            cells = next(reader)
            if len(taken) > 1:  # A stray quote would swallow the rows after it.
                list(_split(taken, separator, strict=True))
            is_rule = separator == "|" and not line.strip("|-: ")  # Below the header of a Markdown table.
            if not is_rule and not (line.startswith(COMMENTS) and _is_comment(cells)):
                yield number, cells
            number += len(taken) - 1
    except csv.Error:
        raise InputError(f"{source}, line {number}: a quotation mark opens a cell and is not closed") from None


def _is_comment(cells: list[str]) -> bool:
    """A first cell may also be `#`, `#12` or `#sale`."""
    return len(cells) == 1 or "://" in cells[0] or (cells[0].startswith("# ") and not any(map(_is_telling, cells)))


def _is_telling(cell: str) -> bool:
    return holds_link(cell) or is_link_heading(cell)


def _split(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _sample(lines: Iterable[str]) -> list[str]:
    """The first lines that are not blank or comments, and the first links if none is among them."""
    filled = (line[:20_000] for line in lines if line.strip() and not _is_remark(line))
    sample = list(islice(filled, SAMPLE_LINES))
    if not any("://" in line for line in sample):
        sample += islice((line for line in islice(filled, 100_000) if "://" in line), 20)
    return sample


def _is_remark(line: str) -> bool:
    """Not a row that starts with #, nor the end of a quoted cell."""
    if not line.lstrip().startswith(COMMENTS) or line.count('"') % 2:
        return False
    return not any(map(_is_telling, re.split(f"[{_SEPARATORS}]", line)[1:]))


def _above_first_link(sample: list[str]) -> list[str]:
    return sample[: next((at for at, line in enumerate(sample) if is_meant_as_link(links_in(line)[0])), len(sample))]


def _separator(sample: list[str], is_named_table: bool, columns: list[str]) -> str | None:
    """None for a list with one link to a line, whose commas and semicolons belong to the links."""
    fits = {
        separator: _fit(sample, separator, is_named_table, columns)
        for separator in _SEPARATORS
        if any(separator in line for line in sample)
    }
    best = max(fits, key=fits.__getitem__, default=None)
    return best if best and fits[best] else None


def _fit(sample: list[str], separator: str, is_named_table: bool, columns: list[str]) -> tuple[int, ...]:
    """How well the lines read as a table with this separator: more is better, and () is not at all."""
    rows = list(_split((f"{line}\n" for line in sample), separator))
    has_link = [any(map(holds_link, row)) for row in rows]
    split = [row for row, linked in zip(rows, has_link, strict=True) if linked and len(row) > 1]
    width, alike = Counter(map(len, split)).most_common(1)[0] if split else (0, 0)
    above = rows[: has_link.index(True)] if any(has_link) else rows
    if any(len(row) > 1 and any(is_link_heading(cell, columns) for cell in row) for row in above):
        return 2, len(split), alike
    whole = sum(map(holds_link if is_named_table else mentions_link, sample))
    # No link holds a tab, but one may be indented by it.
    is_tabbed = separator == "\t" and 2 * sum("\t" in line.strip() for line in sample) >= sum(has_link)
    if separator == "\t" and not is_tabbed and not is_named_table:
        return ()
    if not split or (len(split) < 0.8 * max(whole, sum(has_link)) and not is_tabbed):
        # Rows with empty link cells, or a header above rows that leave their last cells out, still make a table.
        return (0, len(split), alike) if is_named_table and not whole and len(rows[-1]) > 1 else ()
    is_prose = not is_named_table and f"{separator} " in sample[0]
    has_header = not is_prose and any(len(row) == width for row in above)
    if not has_header and any(is_link_heading(line, columns) for line in _above_first_link(sample)):
        return ()  # One heading, so one column.
    is_table = has_header or is_named_table or is_tabbed or whole < len(split)
    return (int(has_header), len(split), alike) if is_table or all(map(_is_plainly_split, split)) else ()


def _is_plainly_split(row: list[str]) -> bool:
    """What follows its first cell is not the rest of a link."""
    return any(" " in cell.strip() or is_full_link(cell) for cell in row[1:]) or not any(row[1:])
