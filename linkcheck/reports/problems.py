"""A row as a problem at a place in a file, for the tools that show it beside the source."""

import os
import re
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple

from linkcheck.items import FOUND_COLUMN, Result
from linkcheck.reasons import WORST_FIRST, Verdict
from linkcheck.reports.causes import FAILING
from linkcheck.reports.listing import place_of
from linkcheck.reports.terminal import printable
from linkcheck.urls import scheme_of

LEVELS = dict(zip(WORST_FIRST, ("error", "error", "warning", "warning", "note"), strict=True))
_NOT_FILES = ("urls", "python", "stdin")
# Their rows count pages, paragraphs, slides or a sheet's rows.
_WITHOUT_LINES = re.compile(r"\.(pdf|doc[xm]|ppt[xm]|od[tps]|epub|xls[xmb]?)(#.*)?$", re.IGNORECASE)


class Problem(NamedTuple):
    level: str
    kind: str  # The reason, or the first warning of a link that works.
    text: str
    path: str | None  # From the repository's root. None if the source is no file.
    line: int  # 0 if it is not known; the same for the column.
    column: int


def problem_of(result: Result) -> Problem | None:
    """None for a link that works or was skipped, unless it has a warning."""
    if result.verdict not in FAILING and not result.warnings:
        return None
    kind, said = str(result.reason), result.message
    if result.verdict is Verdict.SKIPPED:
        kind = str(result.warnings[0])
    elif result.verdict is Verdict.OK:
        kind, said = str(result.warnings[0]), f"It works, with: {', '.join(result.warnings).replace('_', ' ')}."
    advice = f" Try {printable(result.suggestion, 500)}" if result.suggestion else ""
    text = f"{printable(result.input, 500)}: {printable(said, 500)}{advice}"
    if ending := _WITHOUT_LINES.search(result.source):
        path = _path(result.source[: ending.end(1)])
        return Problem(LEVELS[result.verdict], kind, f"{text} (at {printable(place_of(result), 500)})", path, 0, 0)
    column = result.extra.get(FOUND_COLUMN)  # A list may have a column of that name, which holds text.
    return Problem(
        LEVELS[result.verdict], kind, text, _path(result.source), result.line, column if type(column) is int else 0
    )


def _path(source: str) -> str | None:
    if source in _NOT_FILES or not source or scheme_of(source):
        return None
    with suppress(ValueError):  # Windows has no path from one drive to another.
        source = os.path.relpath(source, os.environ.get("GITHUB_WORKSPACE") or None)
    return PurePath(source).as_posix()
