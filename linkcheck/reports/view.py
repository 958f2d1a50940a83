"""Which of a run's rows and columns an output shows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from linkcheck.errors import OptionError
from linkcheck.items import COLUMNS, History, Result
from linkcheck.store.runs import Run


@dataclass(frozen=True)
class View:
    run: Run
    only: frozenset[str] = frozenset()  # Verdicts, reasons and trends. A row needs any one of them.
    group_by: str | None = None
    history: bool = False

    @classmethod
    def of(cls, run: Run, only: Iterable[str], group_by: str | None, history: bool) -> Self:
        if group_by is not None:
            group_by = _column_named(group_by, run)
        return cls(run, frozenset(word for words in only for word in words.split(",")), group_by, history)

    @classmethod
    def as_asked(cls, run: Run) -> Self:
        """By the run's own options."""
        return cls.of(run, run.options.only, run.options.group_by, run.options.history)

    @property
    def columns(self) -> list[str]:
        return [*COLUMNS, *self.run.columns, *(History._fields if self.history else ())]

    def shows(self, result: Result) -> bool:
        trend = result.history and result.history.link_trend
        return not self.only or not self.only.isdisjoint((result.verdict, result.reason, trend))

    def rows(self, result: Result) -> tuple[Result, ...]:
        """The result as a table should have it, or nothing."""
        if not self.shows(result):
            return ()
        if self.history and result.history:
            return (replace(result, extra=result.extra | result.history._asdict()),)
        return (result,)


def _column_named(name: str, run: Run) -> str:
    columns = [*run.columns, "host", "source"]
    for column in (name, *columns):
        if column in columns and column.casefold() == name.casefold():
            return column
    raise OptionError(f"there is no column {name!r} to group by; choose one of: {', '.join(columns)}")
