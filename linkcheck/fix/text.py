"""A text file whose links can be replaced without touching another byte."""

import re
from bisect import bisect_right
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

CONTEXT_LINES = 3

_NOT_TEXT = (b"%PDF", b"PK\x03\x04", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")
_MARKUP = (".html", ".htm", ".xhtml", ".xml", ".svg")
_TABLES = (".csv", ".tsv")
# How formats write a link's characters.
_ESCAPES: tuple[Callable[[str], str], ...] = (
    lambda link: link,
    lambda link: link.replace("&", "&amp;"),
    lambda link: link.replace("/", "\\/"),
    lambda link: re.sub("[_%&#]", r"\\\g<0>", link),
)
# A link must not be part of a longer one. Punctuation may follow it, if the link then ends.
_BEFORE = re.compile(r"(?<![\w/%.?&#+@-])")
_AFTER = re.compile(r"""(?=[,;|\[(]|[.:!?*_~]*+(?:$|[\s"'<>)\]}`\\]|[^\x00-\x7f](?<!\w)))""")
_IN_QUOTES = re.compile(r'"((?:[^"\\\n]|\\.)*+)"')


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class NotReplaced(Exception):
    """Its text says why."""


class TextFile:
    def __init__(self, name: str, data: bytes) -> None:
        """Bytes that are not UTF-8 are carried along as they are, so the file's encoding need not be known."""
        self._codec = {BOM_UTF16_LE: "utf-16-le", BOM_UTF16_BE: "utf-16-be"}.get(data[:2], "utf-8")
        self._errors = "surrogateescape" if self._codec == "utf-8" else "surrogatepass"
        if data.startswith(_NOT_TEXT) or (b"\0" in data if self._codec == "utf-8" else len(data) % 2):
            raise NotReplaced("it is not a text file")
        self.name, self.text = name, data.decode(self._codec, self._errors)
        self.edits: dict[int, Edit] = {}  # By start.
        self._starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self.text)), len(self.text)]

    @property
    def has_lines(self) -> bool:
        """In a JSON list, a row's line is its place in an array."""
        return not self.name.lower().endswith(".json")

    def find(self, link: str, line: int, column: int | None, rows: int = 1) -> tuple[int, Callable[[str], str]]:
        """Where a link stands that has not been replaced yet, and how it is escaped there. Raises NotReplaced.

        With no column, `rows` is how many of the run's rows name it on that line, or in a file without lines.
        """
        for escape in _ESCAPES:
            written = escape(link)
            places = self._on_line(written, line, column) if column or self.has_lines else self._strings[written]
            if column is None and len(places) > rows:
                raise NotReplaced("it also stands where it was not checked, and the two cannot be told apart")
            while places and places[0] in self.edits:
                places.popleft()
            if places:
                return places[0], escape
        raise NotReplaced("it is not written there as it was read")

    def replace(self, link: str, new: str, at: int, escape: Callable[[str], str]) -> None:
        """Raises NotReplaced if the new link would need an escape that we cannot be sure of."""
        name, end = self.name.lower(), at + len(escape(link))
        is_quoted = self.text[at - 1 : at] == '"' == self.text[end : end + 1]
        risky = set('"<>\\`{} ') | (set() if is_quoted else set("'|[]"))
        if not is_quoted and name.endswith(_TABLES):
            risky |= set(",;")
        if not is_quoted and (new.count("(") != new.count(")") or name.endswith(".css")):
            risky |= set("()")
        if unsafe := risky.intersection(new).difference(link) | {char for char in new if char < " "}:
            raise NotReplaced(f"its new address has {min(unsafe)!r}, which may need an escape there")
        if not new.isascii() and not self._is_unicode:
            raise NotReplaced("its new address is not ASCII, and the file is not Unicode")
        if name.endswith(_MARKUP) and "&" not in link:
            escape = _ESCAPES[1]
        self.edits[at] = Edit(at, end, escape(new))

    def line_around(self, at: int) -> str:
        line = bisect_right(self._starts, at)
        return self.text[max(self._starts[line - 1], at - 1000) : min(self._starts[line], at + 1000)]

    def edited(self) -> bytes:
        return self._edited_text().encode(self._codec, self._errors)

    def diff(self) -> Iterator[str]:
        """Unified. No line comes or goes, so the lines need no matching up."""
        old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (self.text, self._edited_text()))
        ends, hunks = list(accumulate(map(len, old))), list[list[int]]()
        for line in sorted({bisect_right(ends, start) for start in self.edits}):
            if not hunks or line - CONTEXT_LINES > hunks[-1][1]:
                hunks.append([max(0, line - CONTEXT_LINES), 0])
            hunks[-1][1] = min(len(old), line + CONTEXT_LINES + 1)
        yield from (f"--- a/{self.name}\n", f"+++ b/{self.name}\n")
        for first, end in hunks:
            yield f"@@ -{first + 1},{end - first} +{first + 1},{end - first} @@\n"
            for before, after in zip(old[first:end], new[first:end], strict=True):
                for shown in [f" {before}"] if before == after else [f"-{before}", f"+{after}"]:
                    yield shown if shown.endswith("\n") else f"{shown}\n\\ No newline at end of file\n"

    def _edited_text(self) -> str:
        parts, done = [], 0
        for start, end, text in sorted(self.edits.values()):
            parts += [self.text[done:start], text]
            done = end
        return "".join([*parts, self.text[done:]])

    def _on_line(self, written: str, line: int, column: int | None) -> deque[int]:
        """The likeliest first."""
        if not 0 < line < len(self._starts):
            return deque()
        text, start, end = self.text, self._starts[line - 1], self._starts[line]
        expected = start + (column or 1) - 1 + (line == 1 and text.startswith("\ufeff"))
        if column and text.startswith(written, expected) and _AFTER.match(text, expected + len(written)):
            return deque([expected])
        while column is None and self.name.lower().endswith(_TABLES) and text.count('"', start, end) % 2:
            if (line := line + 1) == len(self._starts):  # A quoted cell goes on over further lines.
                break
            end = self._starts[line]
        found, at = [], start - 1
        while (at := text.find(written, at + 1, end)) >= 0:
            if _BEFORE.match(text, at) and _AFTER.match(text, at + len(written)) and not _is_parameter(text, at):
                found.append(at)
        if column:
            return deque(sorted(found, key=lambda at: abs(at - expected)))
        # In a table, a cell that is just the link counts before one that mentions it.
        return deque([at for at in found if _is_cell(text, at, at + len(written))] or found)

    @cached_property
    def _strings(self) -> defaultdict[str, deque[int]]:
        """Where each JSON string begins."""
        places: defaultdict[str, deque[int]] = defaultdict(deque)
        for string in _IN_QUOTES.finditer(self.text):
            places[string[1]].append(string.start(1))
        return places

    @cached_property
    def _is_unicode(self) -> bool:
        return not re.search("[\udc80-\udcff]", self.text)


def _is_cell(text: str, start: int, end: int) -> bool:
    return all(beside in ',;|\t"\n\r' for beside in (text[start - 1 : start], text[end : end + 1]))


def _is_parameter(text: str, at: int) -> bool:
    return bool(re.search(r"[?&][\w.-]*=$", text[max(0, at - 60) : at]))
