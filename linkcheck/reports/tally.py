"""The totals that the HTML and Markdown reports show, and what the two exporters share."""

from collections import Counter
from collections.abc import Callable
from typing import IO, Any, NamedTuple

from linkcheck.items import FOUND_COLUMN, Result, Trend
from linkcheck.reasons import Reason, Verdict
from linkcheck.reports.causes import FAILING, by_verdict
from linkcheck.reports.exporters import RowExporter
from linkcheck.reports.listing import shown_target
from linkcheck.reports.spelling import cell_text
from linkcheck.reports.terminal import printable
from linkcheck.reports.view import View
from linkcheck.store.places import target_of_result
from linkcheck.urls import rough_host

MAX_GROUPS = 5000  # A column with more values than this names rows and not groups, unless `--group-by` says so.
MAX_GROUPING_COLUMNS = 50

_SLOT = {verdict: slot for slot, verdict in enumerate(FAILING, 1)}


class Group(NamedTuple):
    name: str
    total: int
    broken: int
    invalid: int
    unsure: int

    @property
    def failing(self) -> int:
        return self.broken + self.invalid + self.unsure


def host_of(result: Result) -> str:
    return rough_host(result.url) if result.url else ""


def own_columns(view: View | None) -> list[str]:
    """Those of the run's lists. A found link's column is shown with its line."""
    return (
        [name for name in view.run.columns if name != FOUND_COLUMN or not view.run.options.finds_links] if view else []
    )


class Tally:
    def __init__(self, view: View | None) -> None:
        self.reasons: Counter[Reason] = Counter()
        self.trends: Counter[str] = Counter()
        self.has_changes = False  # On a first run every failure is new, which is not worth a section.
        self.finds_links = bool(view and view.run.options.finds_links)
        self.group_by = (view and view.group_by) or ("target" if self.finds_links else "host")
        columns = own_columns(view)[:MAX_GROUPING_COLUMNS]
        self._groups: dict[str, dict[str, list[int]]] = {
            column: {} for column in (self.group_by, "host", *columns, "source")
        }

    def add(self, result: Result) -> None:
        self.reasons[result.reason] += 1
        if (past := result.history) and (
            past.link_trend not in (None, Trend.NEWLY_BROKEN) or (past.link_trend and past.last_ok)
        ):
            self.has_changes = True
        if result.history and result.history.link_trend:
            self.trends[result.history.link_trend] += 1
        slot = _SLOT.get(result.verdict)
        cells = {"host": host_of(result), "source": result.source, **result.extra}
        if self.finds_links:
            cells["target"] = (
                shown_target(target_of_result(result)) if slot else ""
            )  # A site has too many good ones to count.
        for column, groups in list(self._groups.items()):
            name = cell_text(cells.get(column))
            counts = groups.get(name)
            if counts is None:
                counts = groups[name] = [0, 0, 0, 0]
                if len(groups) > MAX_GROUPS and column not in (self.group_by, "host"):
                    del self._groups[column]
            counts[0] += 1
            if slot:
                counts[slot] += 1

    @property
    def verdicts(self) -> Counter[Verdict]:
        return by_verdict(self.reasons)

    @property
    def columns(self) -> list[str]:
        """Those worth grouping by, with the chosen one first."""
        return [column for column, groups in self._groups.items() if column == self.group_by or len(groups) > 1]

    def worst(self, column: str) -> list[Group]:
        failing = (Group(name, *counts) for name, counts in self._groups[column].items() if any(counts[1:]))
        if column == "host":
            failing = (group for group in failing if group.name)
        return sorted(failing, key=lambda group: (-group.broken - group.invalid, -group.unsure, group.name))


class ReportExporter(RowExporter):
    """Counts every result, keeps those that it will list, and writes when the last has come."""

    def __init__(
        self, file: IO[bytes], *, view: View | None = None, run_notes: Callable[[], list[str]] = list, **kwargs: Any
    ) -> None:
        """`run_notes` is asked at the end, since a feed begins before its run has any."""
        super().__init__(file, **kwargs)
        self._run_notes = run_notes
        self.view = view
        self.tally = Tally(view)

    def export_item(self, item: Result) -> None:
        self.tally.add(item)
        if not self.view or self.view.shows(item):
            self.keep(item)

    def keep(self, result: Result) -> None:
        raise NotImplementedError

    def headline(self) -> str:
        verdicts, total = self.tally.verdicts, self.tally.reasons.total()
        links = f"{total:,} link{'s' * (total != 1)}"
        if failed := verdicts[Verdict.BROKEN] + verdicts[Verdict.INVALID]:
            return f"{failed:,} of {links} {'fails' if failed == 1 else 'fail'}"
        if unsure := verdicts[Verdict.UNSURE]:
            return f"Nothing broken, but {unsure:,} of {links} unsure"
        return f"Nothing broken in {links}" if verdicts[Verdict.OK] else "No link was checked"

    def notes(self) -> list[str]:
        """Whatever makes the report less than the whole, fresh truth about the list."""
        if not self.view:
            return []
        run, total, notes = self.view.run, self.tally.reasons.total(), []
        if total < run.total:
            notes.append(f"Incomplete: this report has results for {total:,} of the run's {run.total:,} links.")
        if run.reused:
            notes.append(f"{run.reused:,} of the ok results are reused from earlier runs.")
        if self.view.only:
            kinds = " or ".join(sorted(self.view.only)).replace("_", " ")
            notes.append(f"Only links that are {kinds} are listed. The totals count all.")
        return [*notes, *(printable(line) for note in self._run_notes() for line in note.split("\n"))]
