"""Cells and rows as a sheet's XML has them. The libraries take ten times as long over this as reading the rows does.

A cell here is what follows `<c r="A1`, and a look is the attribute that names its format.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from types import NoneType

from xlsxwriter.utility import xl_col_to_name

from linkcheck.reasons import Verdict
from linkcheck.reports.sheets.answers import CELL_CHARACTERS, fits
from linkcheck.reports.spelling import Spelling, cell_text, side_by_side

EXACT_NUMBERS = 10**15  # Excel rounds a longer one.

_EMPTY = '"/>'
# A workbook spells what XML cannot hold as _x001B_, and so must escape text that looks like that.
_NOT_PLAIN = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_PLAIN = bytes(range(ord(" "), ord("~") + 1)).translate(None, b"&<>")


class CellTooLong(Exception):
    """None of the rows that came with it was added."""


def text_cell(text: str, look: str = "") -> str:
    """It never becomes a formula or a link."""
    if not text:
        return _EMPTY
    if len(text) > CELL_CHARACTERS and not fits(text):
        raise CellTooLong
    if "&" in text or "<" in text or ">" in text:
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if not text.isprintable() or "_x" in text or text[0] == " " or text[-1] == " ":
        text = _NOT_PLAIN.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        return f'"{look} t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
    return f'"{look} t="inlineStr"><is><t>{text}</t></is></c>'


def number_cell(number: float | str, look: str = "") -> str:
    return f'"{look}><v>{number}</v></c>'


def boolean_cell(value: bool) -> str:
    return f'" t="b"><v>{value:d}</v></c>'


def _exact_cell(number: float) -> str:
    return number_cell(number) if -EXACT_NUMBERS < number < EXACT_NUMBERS else text_cell(str(number))


def _plain_texts(column: Sequence[str | None]) -> list[str] | None:
    """Unless one of them needs escaping, has a space at an end, or is too long."""
    texts = list(filter(None, column))
    whole = "\n".join(["", *texts, ""])
    if not whole.isascii() or len(whole.encode().translate(None, _PLAIN)) > len(texts) + 1:
        return None
    if ("_" in whole and "_x" in whole) or (" " in whole and (" \n" in whole or "\n " in whole)):
        return None
    if max(map(len, texts), default=0) > CELL_CHARACTERS:
        return None
    return [f'" t="inlineStr"><is><t>{text}</t></is></c>' if text else _EMPTY for text in column]


def _whole_numbers(column: Sequence[int | None]) -> list[str] | None:
    if sum(map(abs, filter(None, column))) >= EXACT_NUMBERS:
        return None
    return [_EMPTY if number is None else f'"><v>{number}</v></c>' for number in column]


def spelling_of_results(looks: Mapping[Verdict, str], text: Callable[[str], str] = text_cell) -> Spelling:
    verdicts = {verdict: text_cell(verdict, look) for verdict, look in looks.items()}
    return Spelling(
        text=text,
        other=lambda value: _EMPTY if value == [] else text(cell_text(value)),
        by_type={Verdict: verdicts.__getitem__, int: _exact_cell, float: _exact_cell, NoneType: lambda _: _EMPTY},
        at_once={str: _plain_texts, int: _whole_numbers},
    )


def rows_of(columns: Sequence[str | list[str]], first: int, count: int) -> bytes:
    """A column is its cells, or the one cell that all its rows have. Rows are counted from 1."""
    numbers = list(map(repr, range(first, first + count)))
    parts: list[str | list[str]] = ['<row r="', numbers, '">']
    for place, column in enumerate(columns):
        if column != _EMPTY:
            parts += (f'<c r="{xl_col_to_name(place)}', numbers, column)
    return side_by_side([*parts, "</row>"], count).encode()


def sized(sheet: bytes, rows: int, columns: int) -> bytes:
    """Some readers believe the size that a sheet states."""
    stated = f'<dimension ref="A1:{xl_col_to_name(max(0, columns - 1))}{max(1, rows)}"'
    return re.sub(rb'<dimension ref="[^"]*"', stated.encode(), sheet, count=1)
