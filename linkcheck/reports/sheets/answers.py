"""The results of a run, as they wait in a file for the workbook to be made, and as its sheets show them."""

import pickle
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from linkcheck.items import ANSWER_COLUMNS, COLUMNS, LINK_COLUMN, Result, TableRead
from linkcheck.reasons import WORST_FIRST, Verdict
from linkcheck.urls import mask_password

RESULTS, NOTES = "Results", "linkcheck notes"
CELL_CHARACTERS = 16_000  # A cell holds 32,767 UTF-16 units, and a character may take two.
COLOURS = {  # Of the text, and behind it.
    Verdict.OK: ("#14532D", "#DCFCE7"),
    Verdict.BROKEN: ("#991B1B", "#FEE2E2"),
    Verdict.UNSURE: ("#78350F", "#FEF3C7"),
    Verdict.INVALID: ("#581C87", "#F3E8FF"),
    Verdict.SKIPPED: ("#374151", "#E5E7EB"),
}
ANSWER_WIDTHS = (12, 50, 40)


class Answer(NamedTuple):
    verdict: Verdict
    message: str
    suggestion: str


def spool(file: IO[bytes], result: Result, cells: list[Any]) -> None:
    """`cells` are its row on the sheet of full results."""
    warnings = f" Warning: {', '.join(result.warnings).replace('_', ' ')}." if result.warnings else ""
    place = result.source, result.line, result.extra.get(LINK_COLUMN)
    pickle.dump((place, result.input, result.verdict, result.message + warnings, result.suggestion, cells), file)


class Answers:
    def __init__(self, path: Path, headings: list[str]) -> None:
        self.headings, self.count, self._path = headings, 0, path
        self._by_place: dict[tuple[str, int, str | None], Answer] = {}
        for place, link, verdict, message, suggestion, _ in self._spooled():
            self.count += 1
            answer = Answer(verdict, sys.intern(message), suggestion or "")
            if earlier := self._by_place.get(place):  # A cell with several links shows the worst, and names it.
                named = answer._replace(message=f"{link}: {message}")
                is_worse = WORST_FIRST.index(verdict) < WORST_FIRST.index(earlier.verdict)
                answer = named if is_worse else earlier
            self._by_place[place] = answer

    def at(self, table: TableRead, line: int, column: str) -> Answer | None:
        answer = self._by_place.get((table.source, line, column))
        if answer is None and column == next(iter(table.columns)):
            return self._by_place.get((table.source, line, None))
        return answer

    def full_rows(self) -> Iterator[list[Any]]:
        return (record[-1] for record in self._spooled())

    def _spooled(self) -> Iterator[Any]:
        with open(self._path, "rb") as file:
            while file.peek(1):
                yield pickle.load(file)


def headings_for(column: str) -> list[str]:
    return [f"{column} {name}" for name in ANSWER_COLUMNS]


def earlier_answers(header: Sequence[Any], column: str) -> int | None:
    """The place, from 0, of the answers that an earlier run wrote for the column."""
    ours = headings_for(column)
    return next((at for at in range(len(header)) if list(header[at : at + len(ours)]) == ours), None)


def is_from_earlier_run(name: str, first_row: Sequence[Any]) -> bool:
    """A sheet that the new one replaces."""
    if name.startswith("Long cells"):
        return tuple(first_row[:4]) == ("sheet", "cell", "part", "text")
    return name.startswith(NOTES) or (name.startswith(RESULTS) and tuple(first_row[: len(COLUMNS)]) == COLUMNS)


def free_name(wanted: str, taken: Collection[str]) -> str:
    """One that Excel allows for a sheet."""
    name = stem = re.sub(r"[\x00-\x1f\[\]:*?/\\]", "_", wanted)[:31].strip("'") or "List"
    number, folded = 1, {"history", *(each.casefold() for each in taken)}
    while name.casefold() in folded:
        number += 1
        name = f"{stem[:25]} {number}"
    return name


def masked(text: str) -> str:
    return mask_password(text) if "@" in text and "://" in text else text


def fitted(text: str) -> str:
    if len(text) <= CELL_CHARACTERS or len(text.encode("utf-16-le", "replace")) <= 2 * 32_767:
        return text
    return f"{text[:CELL_CHARACTERS]}… [cut here; a CSV export has all of it]"
