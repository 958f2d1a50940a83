"""The reading of one file: the options that steer it, and an account of what was read and what was not."""

import os
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import IO

from linkcheck.errors import InputError
from linkcheck.items import Link, ListRead, TableRead, Terms
from linkcheck.lists.cells import is_meant_as_link, tidy
from linkcheck.lists.columns import listed
from linkcheck.lists.limits import MAX_KEPT_BYTES
from linkcheck.options import Options
from linkcheck.urls import mask_password

NAMES_IN_A_NOTE = 12
_DOUBT = (
    "The list is not Unicode, so this link's letters may have been misread; name the list's encoding with --encoding."
)


@dataclass
class Sheet:
    """What became of one table."""

    source: str
    name: str | None = None  # Of a workbook's sheet.
    checked: list[str] = field(default_factory=list)
    others: list[str] = field(default_factory=list)
    why_unread: str | None = None
    passed_over: dict[str, str] = field(default_factory=dict)  # Of `others`, those with links, each with the reason.
    remarks: list[str] = field(default_factory=list)
    rows_left_out: int = 0
    header: int = 0  # As in TableRead.
    places: dict[str, int] = field(default_factory=dict)

    def __str__(self) -> str:
        start = f"{self.source}: "
        if self.why_unread:
            return f"{start}not read, since {self.why_unread}."
        said = [f"checked {listed(self.checked)}", *self.remarks]
        said += [f"not {name[:40]!r}, since {why}" for name, why in self.passed_over.items()]
        if rest := [name for name in self.others if name not in self.passed_over]:
            said.append(f"not {listed(rest, NAMES_IN_A_NOTE)}")
        if self.rows_left_out:
            said.append(f"--where left out {self.rows_left_out:,} row{'s' * (self.rows_left_out != 1)}")
        return f"{start}{'; '.join(said)}."


@dataclass
class Reading:
    source: str
    options: Options
    sheets: list[Sheet] = field(default_factory=list)
    columns_found: set[str] = field(default_factory=set)  # Of those that the options name.
    has_answers: bool = False  # It is a workbook that a run gave back.
    encoding: str | None = None
    is_guess: bool = False  # Other encodings would fit its bytes too.
    separator: str = ""
    can_be_given_back: bool = True

    def only_sheet(self) -> Sheet:
        self.sheets.append(Sheet(self.source))
        return self.sheets[-1]

    @property
    def headings_named(self) -> list[str]:
        return [*self.options.column, *_other_columns_named(self.options)]

    @property
    def note(self) -> str:
        is_obvious = len(self.sheets) == 1 and len(self.sheets[0].checked) == 1 and not self.sheets[0].others
        lines = (
            [] if is_obvious and not self.options.where and not self.sheets[0].remarks else list(map(str, self.sheets))
        )
        if self.is_guess:
            lines.append(f"{self.source} is not Unicode, and was read as Western European; --encoding names another.")
        return mask_password("\n".join(" ".join(line.split("\n")) for line in lines))

    def accounted(self, links: Iterator[Link], file: IO[bytes]) -> Iterator[Link]:
        """The links, of which the last carries the account."""
        if (first := next(links, None)) is None:
            return iter(())
        links = chain([first], links)
        if self.is_guess:
            links = map(_doubted, links)
        return self._ended(links, file) if self.sheets or self.is_guess else links

    def _ended(self, links: Iterator[Link], file: IO[bytes]) -> Iterator[Link]:
        last = next(links)
        for link in links:
            yield last
            last = link
        if any(sheet.places for sheet in self.sheets):
            _require_columns(self.options.column, [self])
        tables = [
            TableRead(mask_password(sheet.source), sheet.name, sheet.header, sheet.places)
            for sheet in self.sheets
            if self.can_be_given_back and sheet.checked and not sheet.why_unread
        ]
        content = _packed(file) if tables else None
        read = ListRead(mask_password(self.source), self.note, tables, self.encoding, self.separator, content)
        yield last._replace(ends=read)


def refuse_what_was_not_followed(options: Options, readings: Sequence[Reading], *, any_link: bool) -> None:
    """Once all lists are read. A mistyped column or value would otherwise pass for a run with nothing broken."""
    any_left_out = any(sheet.rows_left_out for reading in readings for sheet in reading.sheets)
    if any_link or any_left_out:
        _require_columns(_other_columns_named(options), readings)
    if any_left_out and not any_link:
        raise InputError(f"no row of {readings[0].source} has {' and '.join(options.where)}")


def condition_of(where: str) -> tuple[str, bool, str]:
    """The column, whether its cell must equal the value or differ from it, and the value."""
    column, _, value = where.partition("=")
    return column.removesuffix("!").strip(), not column.endswith("!"), compared(value)


@lru_cache(maxsize=1000)
def compared(value: str) -> str:
    """Without the differences between cells that mean nothing to a reader."""
    return " ".join(unicodedata.normalize("NFKC", tidy(value)).casefold().split()).removesuffix(".")


def _other_columns_named(options: Options) -> list[str]:
    return [*(condition_of(where)[0] for where in options.where), *filter(None, [options.expect_column])]


def _require_columns(names: Iterable[str], readings: Sequence[Reading]) -> None:
    for name in names:
        if readings and not any(name in reading.columns_found for reading in readings):
            columns = dict.fromkeys(c for it in readings for s in it.sheets for c in (*s.checked, *s.others))
            has = f"its columns are {listed(columns)}" if columns else "it is not a table"
            raise InputError(f"{readings[0].source} has no column {name!r}; {has}")


def _doubted(link: Link) -> Link:
    terms, texts = link.terms or Terms(), link.targets or (link.input,)
    if all(map(str.isascii, (*texts, terms.expected or ""))) or not (link.targets or _may_be_link(link.input)):
        return link
    return link._replace(terms=terms._replace(doubt=_DOUBT))


def _may_be_link(text: str) -> bool:
    return is_meant_as_link("".join(char if char.isascii() else "x" for char in text[:300]))


def _packed(file: IO[bytes]) -> bytes | None:
    if file.seek(0, os.SEEK_END) > MAX_KEPT_BYTES:
        return None
    file.seek(0)
    packer = zlib.compressobj(1)
    return b"".join(map(packer.compress, iter(lambda: file.read(1 << 20), b""))) + packer.flush()
