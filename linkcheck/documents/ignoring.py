"""Links that their authors do not want checked: ignore files, and ignore comments in a document."""

import os
import re
import sys
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from linkcheck.documents.contents import Address, Lines, Mention, text_of
from linkcheck.errors import OptionError

if TYPE_CHECKING:  # The child processes that read documents start sooner without it.
    from linkcheck.options import Options

IGNORE_FILES = (".linkcheckignore", ".lycheeignore")
IGNORE_WORD = "linkcheck-ignore"

L = TypeVar("L", Mention, Address)

_COMMENT = re.compile(rf"(?:<!--|/\*|//|\.\.|[%#])[ \t]{{0,20}}{IGNORE_WORD}(?:-(start|end|file))?(?![\w-])")
_ONLY_SPACE = re.compile(r"[\s>{]*")
_COMMENT_END = re.compile(r"(?:(?!-->|\*/).)*(?:-->|\*/)?\}?\s*")


def with_ignore_files(options: "Options", folders: Iterable[str] = (".",)) -> "Options":
    """The options, with each line of the ignore files in these folders as a further `exclude`."""
    paths = (os.path.normpath(os.path.join(folder, name)) for folder in folders for name in IGNORE_FILES)
    patterns = [pattern for path in paths if os.path.isfile(path) for pattern in _patterns_in(path)]
    return replace(options, exclude=tuple(dict.fromkeys((*options.exclude, *patterns))))


def _patterns_in(path: str) -> Iterable[str]:
    try:
        with open(path, "rb") as file:
            lines = text_of(file.read()).split("\n")
    except OSError as error:
        raise OptionError(f"cannot read {path}: {error.strerror}") from None
    for number, line in enumerate(map(str.strip, lines), 1):
        if line and not line.startswith("#"):
            try:
                yield re.compile(line).pattern
            except re.error as error:
                raise OptionError(f"{path}, line {number}: expected a regular expression ({error})") from None


def without_ignored(links: list[L], text: str, markup: str | None = None) -> list[L]:
    """Obeys the ignore comments of `text`. If only part of it can hold comments, `markup` has the rest blanked out."""
    if IGNORE_WORD not in text:
        return links
    lines, bounds, start = Lines(text), [], None
    for comment in _COMMENT.finditer(text if markup is None else markup):
        line, column = lines.place(comment.start())
        if comment[1] == "file":
            return []
        if comment[1] == "end" and start:
            bounds.append((start, (line, column)))
            start = None
        elif comment[1] == "start":
            start = start or (line, column)
        elif not comment[1] and not start:
            if _ONLY_SPACE.fullmatch(text, comment.start() - column + 1, comment.start()):
                line = lines.place(_COMMENT_END.match(text, comment.end()).end())[0]  # type: ignore[union-attr]
            bounds.append(((line, 0), (line + 1, 0)))
    if start:
        bounds.append((start, (sys.maxsize, 0)))
    edges: list[tuple[int, int]] = []  # A link is ignored if an odd number of them come before it.
    for first, last in sorted(bounds):
        if edges and first <= edges[-1]:
            edges[-1] = max(edges[-1], last)
        else:
            edges += (first, last)
    return [link for link in links if not bisect_right(edges, link[1:3]) % 2]
