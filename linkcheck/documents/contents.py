"""What a reader finds in a document."""

import re
from bisect import bisect_right
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, count
from operator import add
from typing import NamedTuple

# A link with its format's escapes undone; the line and column where it starts, from 1; and whether it leads to a page,
# rather than to something that a page loads. A plain tuple, since a manual has hundreds of thousands.
Mention = tuple[str, int, int, bool]

# They hold their content or a command, and lead nowhere.
NOT_LINKS = re.compile(r"(?:data|javascript|about|blob):", re.IGNORECASE)

_STRAY_BYTES = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}


class Address(NamedTuple):
    """A link in running text, or in a format without relative links."""

    written: str
    line: int
    column: int
    url: str  # Absolute, or an identifier such as a DOI.
    meets_line_end: bool = False  # In a PDF's text, where that makes `url` a guess.


class Contents(NamedTuple):
    links: list[Mention]
    anchors: frozenset[str] | None = None  # None for a format whose anchors we do not know.
    base: str | None = None  # As `<base href>` has it.
    addresses: Sequence[Address] = ()
    undefined: Sequence[Mention] = ()  # Markdown's references that have no definition.


class Unreadable(Exception):
    """Its text finishes the sentence "This document ..."."""


class Lines:
    """Turns offsets in a text into lines and columns."""

    def __init__(self, text: str) -> None:
        self._text = text

    @cached_property
    def rows(self) -> list[str]:
        return self._text.split("\n")

    @cached_property
    def _starts(self) -> list[int]:
        return list(map(add, accumulate(map(len, self.rows), initial=0), count()))

    def place(self, offset: int) -> tuple[int, int]:
        line = bisect_right(starts := self._starts, offset)
        return line, offset - starts[line - 1] + 1

    def offset(self, line: int, column: int) -> int:
        return self._starts[line - 1] + column - 1


def text_of(data: bytes, encoding: str | None = None) -> str:
    """For a format that declares no encoding. A byte that is not UTF-8 is read as Western European."""
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        encoding = "utf-16"
    try:
        text = data.decode(encoding, "replace") if encoding else data.decode()
    except UnicodeDecodeError:
        text = data.decode(errors="surrogateescape").translate(_STRAY_BYTES)
    return with_plain_line_ends(text)


def with_plain_line_ends(text: str) -> str:
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def blanked(text: str) -> str:
    """Spaces in its place, so that what follows keeps its line and column."""
    return "\n".join([" " * len(line) for line in text.split("\n")])
