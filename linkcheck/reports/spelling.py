"""Values as the text of a format, a column at a time: a column's values are of one type, and often the same."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from types import NoneType
from typing import Any

from linkcheck.reasons import Reason, Verdict

Columns = Sequence[Sequence[Any]]  # All of one length.
Spell = Callable[[Any], str]
Shortcut = Callable[[Sequence[Any]], list[str] | None]  # For a column of one type and of None. It may decline.

_SAMPLE = 32
_as_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


class Spelling(dict[type, Spell]):
    """How one format spells each type of value."""

    def __init__(
        self,
        *,
        text: Spell,
        other: Spell,
        by_type: Mapping[type, Spell],
        at_once: Mapping[type, Shortcut] | None = None,
    ) -> None:
        super().__init__({str: text, Verdict: text, Reason: text, **by_type})
        self._other, self._at_once = other, at_once or {}

    def __missing__(self, kind: type) -> Spell:
        return self._other

    def of(self, value: Any) -> str:
        return self[type(value)](value)

    def of_each(self, values: Iterable[Any]) -> list[str]:
        return [self[type(value)](value) for value in values]

    def of_column(self, column: Sequence[Any]) -> str | list[str]:
        """One text, if it stands for all."""
        kinds = set(map(type, column))
        filled = kinds - {NoneType}
        # Of one type only, since 1 equals True.
        if len(filled) <= 1 and filled <= {str, int, Verdict} and len(set(column[:_SAMPLE])) <= _SAMPLE // 2:
            spelled = {value: self.of(value) for value in set(column)}
            return spelled[column[0]] if len(spelled) == 1 else list(map(spelled.__getitem__, column))
        if kinds == {list} and not any(column):
            return self.of([])
        if len(filled) == 1 and (shortcut := self._at_once.get(filled.pop())) and (texts := shortcut(column)):
            return texts
        return list(map(self[kinds.pop()], column)) if len(kinds) == 1 else self.of_each(column)


def side_by_side(parts: Iterable[str | list[str]], rows: int) -> str:
    """Row after row. A part is a text for each row, or the one text that every row has."""
    row, varying = [""], {}
    for part in parts:
        if isinstance(part, str):
            row[-1] += part
        else:
            varying[len(row)] = part
            row += ("", "")
    texts = row * rows
    for place, part in varying.items():
        texts[place :: len(row)] = part
    return "".join(texts)


def flat(value: Any) -> Any:
    """A value for one cell: warnings are joined by spaces, and anything else that nests is JSON."""
    if not isinstance(value, list | dict):
        return value
    if isinstance(value, list) and all(isinstance(word, str) and " " not in word for word in value):
        return " ".join(value)
    return _as_json(value)


def cell_text(value: Any) -> str:
    return value if type(value) is str else "" if value is None or value == [] else str(flat(value))
