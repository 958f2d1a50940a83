"""JSON and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import chain, islice
from typing import Any, TextIO

import ijson
import orjson

from linkcheck.errors import InputError
from linkcheck.items import Link
from linkcheck.lists.cells import COMMENTS, NoLinks, is_meant_as_link, tidy
from linkcheck.lists.columns import heading, is_link_heading
from linkcheck.lists.decoding import rewound
from linkcheck.lists.limits import MAX_ARRAYS, MAX_LINE, MAX_NESTING
from linkcheck.lists.reading import Reading, Sheet
from linkcheck.lists.table import Row, Table
from linkcheck.lists.tables import SAMPLE_ROWS, read_parts, read_table
from linkcheck.lists.text import JSON_LINES_ENDINGS, lines_of
from linkcheck.lists.typed import holds_link

Record = tuple[int, Any]  # Its line or its place, and its value.


def read_json(text: TextIO, ending: str, reading: Reading) -> Iterator[Link]:
    source, reading.can_be_given_back = reading.source, False
    if _has_value_on_each_line(text, ending):
        yield from _read_records(_line_values(text, source), reading.only_sheet(), reading)
        return
    try:
        if arrays := _arrays_with_links(text, source):
            yield from read_parts(
                {path: _items(text, f"{path}.item" if path else "item") for path in arrays},
                lambda records, sheet: _read_records(records, sheet, reading),
                reading,
            )
        else:
            yield from _read_records(_members(text), reading.only_sheet(), reading)
    except _LongValue:
        raise InputError(f"{source} has a value of more than {MAX_LINE:,} characters") from None
    except ijson.JSONError as error:
        raise InputError(f"{source} is not valid JSON: {_why(text, error)}") from None


class _LongValue(Exception):
    pass


class _Utf8:
    """ijson reads bytes. It scans an unfinished string again for each block, so an endless one must be stopped."""

    def __init__(self, text: TextIO) -> None:
        self._text = rewound(text)
        self._since_quote = 0

    def read(self, size: int) -> bytes:
        block = self._text.read(size)
        self._since_quote = 0 if re.search(r'[^\\]"', block) else self._since_quote + len(block)
        if self._since_quote > MAX_LINE:
            raise _LongValue
        return block.encode()


def _why(text: TextIO, error: Exception) -> str:
    """ijson does not say where; Python's own parser does, for a file small enough to hold."""
    try:
        if len(whole := rewound(text).read(MAX_LINE)) < MAX_LINE:
            json.loads(whole)
    except (ValueError, RecursionError) as located:
        return str(located)
    return str(error).partition("\n")[0]


def _has_value_on_each_line(text: TextIO, ending: str) -> bool:
    head = rewound(text).read(1 << 20).split("\n")
    lines = list(islice((line for line in head if line.strip() and not line.startswith(COMMENTS)), 3))
    are_json = [not isinstance(_parsed(line), _Unparsed) for line in lines]
    if ending in JSON_LINES_ENDINGS:
        return any(are_json) or len(lines) < 2
    return len(lines) > 1 and are_json[0]


class _Unparsed(str):
    """A line that is not JSON. Like any bad line of a list, it becomes a row."""


def _parsed(line: str) -> Any:
    try:
        return orjson.loads(line.rstrip().removesuffix(","))  # As left by cutting lines out of an array.
    except orjson.JSONDecodeError:
        return _Unparsed(line)


def _line_values(text: TextIO, source: str) -> Iterator[Record]:
    for number, line in enumerate(lines_of(text, source), 1):
        if line.strip() and not line.startswith(COMMENTS):
            value = _parsed(line.lstrip("\ufeff"))
            if line.count("[") + line.count("{") > MAX_NESTING and _depth(value) > MAX_NESTING:
                raise _too_deep(source)
            yield number, value


def _depth(value: Any) -> int:
    depth, level = 0, [value]
    while level := [each for each in level if isinstance(each, dict | list)]:
        depth += 1
        level = [inner for each in level for inner in (each.values() if isinstance(each, dict) else each)]
    return depth


def _too_deep(source: str) -> InputError:
    return InputError(f"{source} is nested more than {MAX_NESTING} levels deep")


def _arrays_with_links(text: TextIO, source: str) -> list[str]:
    """The paths of those that are in no other array. This also finds any fault before a row is given out."""
    keys: list[str] = []
    found: dict[str, None] = {}
    in_array = 0  # Levels below the start of the outermost array.
    is_found = False
    for event, value in ijson.basic_parse(_Utf8(text)):
        if event == "string":
            if in_array and not is_found and is_meant_as_link(tidy(value)):
                is_found = True
                found[".".join(keys)] = None
        elif event == "map_key":
            if not in_array:
                keys[-1] = value
        elif event in ("start_map", "start_array"):
            if in_array or event == "start_array":
                in_array += 1
            else:
                keys.append("")
            if in_array + len(keys) > MAX_NESTING:
                raise _too_deep(source)
        elif event in ("end_map", "end_array"):
            if in_array:
                in_array -= 1
                is_found = is_found and in_array > 0
            else:
                keys.pop()
    if len(found) > MAX_ARRAYS:
        raise InputError(f"{source} has links in more than {MAX_ARRAYS} arrays; put them in one")
    return list(found)


def _items(text: TextIO, prefix: str) -> Iterator[Record]:
    yield from enumerate(ijson.items(_Utf8(text), prefix), 1)


def _members(text: TextIO) -> Iterator[Record]:
    """An object that maps names to links or to records, or that is one record."""
    first = dict(islice(ijson.kvitems(_Utf8(text), ""), SAMPLE_ROWS))
    if len(first) < SAMPLE_ROWS and any(is_link_heading(key) and holds_link(value) for key, value in first.items()):
        yield 1, first
        return
    for place, (key, value) in enumerate(ijson.kvitems(_Utf8(text), ""), 1):
        yield place, {"key": key, **value} if isinstance(value, dict) else {"key": key, "value": value}


def _read_records(records: Iterable[Record], sheet: Sheet, reading: Reading) -> Iterator[Link]:
    records = iter(records)
    sample = list(islice(records, SAMPLE_ROWS))
    if not sample:
        raise NoLinks(f"there are no links in {sheet.source}")
    records = chain(sample, records)
    if all(isinstance(value, list) for _, value in sample):
        return read_table(((place, _texts(value)) for place, value in records), sheet, reading)
    flat = [_flat(value) for _, value in sample if isinstance(value, dict)]
    if not any(flat):
        flat = [{"url": value} for _, value in sample]
        reading.columns_found.update(reading.options.column)  # An array of links has no columns to choose from.
        reading = replace(reading, options=replace(reading.options, column=()))
    keys = dict.fromkeys(chain.from_iterable(flat))
    names = [heading(key, place) for place, key in enumerate(keys)]
    table = Table(names, (list(map(record.get, keys)) for record in flat), sheet, reading)
    return table.links(_rows(records, keys, table))


def _rows(records: Iterable[Record], keys: dict[str, None], table: Table) -> Iterator[Row]:
    link_key = list(keys)[table.chosen[0]]
    for place, value in records:
        record = _flat(value) if isinstance(value, dict) else {link_key: value}
        if not record.keys() <= keys.keys():
            new = [key for key in record if key not in keys]
            table.add_columns([heading(key, at) for at, key in enumerate(new, len(keys))])
            keys |= dict.fromkeys(new)
        if len(record) < len(keys):
            table.note_missing(len(keys) - len(record))
        yield place, list(map(record.get, keys))


def _texts(row: Any) -> list[str]:
    return ["" if cell is None else str(cell) for cell in (row if isinstance(row, list) else [row])]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """The members of an inner object become columns with dotted names."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        if type(value) is dict and value:
            flat |= {f"{key}.{inner}": each for inner, each in _flat(value).items()}
        else:
            flat[key] = _with_floats(value) if type(value) in (Decimal, list) else value
    return flat


def _with_floats(value: Any) -> Any:
    """ijson gives decimals; asked for floats, it refuses long integers."""
    if isinstance(value, dict):
        return {key: _with_floats(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_with_floats, value))
    return float(value) if isinstance(value, Decimal) else value
