"""The results of a run, as they wait in a file for the workbook to be made, and as its sheets show them."""

import pickle
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

from linkcheck.items import ANSWER_COLUMNS, COLUMNS, LINK_COLUMN, TableRead
from linkcheck.reasons import WORST_FIRST, Verdict
from linkcheck.reports.spelling import Columns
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
ROWS_PER_PAGE = 500


class Answer(NamedTuple):
    verdict: Verdict
    message: str
    suggestion: str


def spool(path: Path, columns: Columns) -> None:
    """Adds rows of the sheet of full results."""
    with open(path, "ab") as file:
        pickle.dump(columns, file)


def spooled(path: Path) -> Iterator[Columns]:
    with open(path, "rb") as file:
        while file.peek(1):
            yield pickle.load(file)


class Answers:
    def __init__(self, path: Path, headings: list[str]) -> None:
        self.headings, self.count, self.path = headings, 0, path
        # By source and column of links, and then by line.
        self._by_place: dict[tuple[str, str | None], dict[int, Answer]] = defaultdict(dict)
        for columns in spooled(path):
            self.count += len(columns[0])
            self._add(dict(zip(headings, columns, strict=True)))

    def in_column(self, table: TableRead, column: str) -> dict[int, Answer]:
        """By line. The rows of a table with one column of links do not name it."""
        named = self._by_place[table.source, column]
        if column != next(iter(table.columns)):
            return named
        unnamed = self._by_place[table.source, None]
        return unnamed | named if named else unnamed

    def _add(self, page: dict[str, Sequence[Any]]) -> None:
        places = zip(page["source"], page.get(LINK_COLUMN, repeat(None)), strict=False)
        answers = map(_answer, page["verdict"], page["message"], page["suggestion"], map(tuple, page["warnings"]))
        for place, line, link, answer in zip(places, page["line"], page["input"], answers, strict=True):
            by_line = self._by_place[place]
            if not (earlier := by_line.get(line)):
                by_line[line] = answer
            elif WORST_FIRST.index(answer.verdict) < WORST_FIRST.index(earlier.verdict):
                # A cell with several links shows the worst, and names it.
                by_line[line] = answer._replace(message=f"{link}: {answer.message}")


@lru_cache(maxsize=1000)
def _answer(verdict: Verdict, message: str, suggestion: str | None, warnings: tuple[str, ...]) -> Answer:
    warned = f" Warning: {', '.join(warnings).replace('_', ' ')}." if warnings else ""
    return Answer(verdict, message + warned, suggestion or "")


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


def fits(text: str) -> bool:
    return len(text) <= CELL_CHARACTERS or len(text.encode("utf-16-le", "replace")) <= 2 * 32_767


def fitted(text: str) -> str:
    return text if fits(text) else f"{text[:CELL_CHARACTERS]}… [cut here; a CSV export has all of it]"
