"""Which of a run's rows and columns an output shows."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Self

from linkcheck.errors import OptionError
from linkcheck.items import COLUMNS, History, Result, Trend
from linkcheck.reasons import Verdict
from linkcheck.store.runs import Run

FAIL_ON: frozenset[str] = frozenset({Verdict.BROKEN, Verdict.INVALID})


def kinds_named(given: Iterable[str]) -> frozenset[str]:
    """The verdicts, reasons, warnings and trends in the values of `only` or `fail_on`."""
    return frozenset(word for words in given for word in words.split(","))


def is_of_kind(result: Result, kinds: frozenset[str]) -> bool:
    trend = result.history and result.history.link_trend
    return not kinds.isdisjoint((result.verdict, result.reason, trend, *result.warnings))


@dataclass(frozen=True)
class View:
    run: Run
    only: frozenset[str] = frozenset()  # Verdicts, reasons, warnings and trends. A row needs any one of them.
    group_by: str | None = None
    history: bool = False
    fail_on: frozenset[str] = FAIL_ON
    keep: Callable[[Result], bool] | None = None  # A further test that a row must pass.

    @classmethod
    def of(
        cls, run: Run, only: Iterable[str], group_by: str | None, history: bool, fail_on: Iterable[str] = ()
    ) -> Self:
        if group_by is not None:
            group_by = _column_named(group_by, run)
        return cls(run, kinds_named(only), group_by, history, kinds_named(fail_on or run.options.fail_on) or FAIL_ON)

    @classmethod
    def as_asked(cls, run: Run) -> Self:
        """By the run's own options."""
        return cls.of(run, run.options.only, run.options.group_by, run.options.history)

    @property
    def columns(self) -> list[str]:
        return [*COLUMNS, *self.run.columns, *(History._fields if self.history else ())]

    @property
    def goes_by_history(self) -> bool:
        return self.history or not (self.only | self.fail_on).isdisjoint(Trend)

    def shows(self, result: Result) -> bool:
        return (not self.only or is_of_kind(result, self.only)) and (not self.keep or self.keep(result))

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
