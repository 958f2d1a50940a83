"""What a person reads at the end of a run, and the exit code that a program does."""

from collections.abc import Callable, Iterator

import click

from linkcheck.errors import Exit
from linkcheck.items import Result, Trend
from linkcheck.reasons import Caveat, Reason, Verdict
from linkcheck.reports.causes import by_verdict, failing_causes
from linkcheck.reports.listing import lines_by_target
from linkcheck.reports.terminal import printable
from linkcheck.reports.view import FAIL_ON, kinds_named
from linkcheck.store.database import Store
from linkcheck.store.notes import notes_of
from linkcheck.store.results import any_reply, count_warnings, examples, examples_of_warning
from linkcheck.store.run_pages import count as count_results
from linkcheck.store.runs import Run, select_runs
from linkcheck.verdicts.status import OUR_FAULTS

EXAMPLES_PER_CAUSE = 10
ENOUGH_TO_DOUBT = 20  # Links. With fewer, a majority of inconclusive results says little about the run itself.

# The other warnings are only counted: most long lists have hundreds of permanent redirects.
_WORTH_LISTING = (
    Caveat.MISSING_ANCHOR,
    Caveat.DROPS_PARAMETERS,
    Caveat.TEMPORARY_REDIRECT,
    Caveat.REDIRECT_CHAIN,
    Caveat.UNDEFINED_REFERENCE,
    Caveat.ORPHAN,
)
_COLOURS = {Verdict.OK: "green", Verdict.BROKEN: "red", Verdict.INVALID: "magenta", Verdict.UNSURE: "yellow"}


class Summary:
    def __init__(self, store: Store, run: Run) -> None:
        self.run = run
        counts = count_results(store, run.id)
        self.reasons, self.trends = counts.reasons, counts.trends
        self.verdicts = by_verdict(self.reasons)
        self.warnings = count_warnings(store, run.id)
        self.unchecked = run.total - self.verdicts.total()
        self.offline = (
            not OUR_FAULTS.isdisjoint(self.reasons) and not self.verdicts[Verdict.OK] and not any_reply(store, run.id)
        )
        self._fail_on = kinds_named(run.options.fail_on) or FAIL_ON
        self._notes = notes_of(store, run.id)
        self._listing = list(self._list_failures(store))

    @property
    def mostly_inconclusive(self) -> bool:
        return self.run.total >= ENOUGH_TO_DOUBT and 2 * self._inconclusive > self.run.total

    @property
    def learned_nothing(self) -> bool:
        unfetched = self.verdicts[Verdict.INVALID] + self.verdicts[Verdict.SKIPPED]
        fetched = self.verdicts.total() - unfetched - self.reasons.get(Reason.UNFILLED_MACRO, 0)
        return 0 < fetched == self._inconclusive

    @property
    def exit_code(self) -> Exit:
        if any(self.shortfalls()):
            return Exit.INCOMPLETE
        found = (*self.reasons, *(reason.verdict for reason in self.reasons), *self.warnings, *self.trends)
        return Exit.FINE if self._fail_on.isdisjoint(found) else Exit.BROKEN_LINKS

    def show(self, *, err: bool, brief: bool = False) -> None:
        lines = [*(() if brief else self._listing), *self._details(), self.totals(_paint), *self.shortfalls()]
        click.echo("\n".join(lines), err=err)

    def totals(self, paint: Callable[[str, Verdict], str] = lambda text, _: text) -> str:
        counts = (paint(f"{self.verdicts[v]:,} {v}", v) for v in Verdict if self.verdicts[v] or v is Verdict.OK)
        return f"Run {self.run.id}: {self.run.total:,} link{'s' * (self.run.total != 1)}, {', '.join(counts)}."

    def shortfalls(self) -> Iterator[str]:
        """Why the run does not settle its list, if it does not."""
        if self.unchecked:
            yield f"The run is incomplete: {self.unchecked:,} not checked. Add --resume (-a resume=1) to finish it."
        if self.offline:
            yield "No host could be reached: this machine's network, DNS or proxy seems to be down."
        elif self.mostly_inconclusive:
            yield "Most results are inconclusive: look at this machine's network, resolver and proxy."
        elif self.learned_nothing:
            yield "Nothing was learned: the result of every link that was fetched is inconclusive."
        elif self.run.options.site and not (self.verdicts[Verdict.OK] or self.verdicts[Verdict.BROKEN]):
            yield "No page of the site could be read."

    @property
    def _inconclusive(self) -> int:
        """Of the links that were fetched."""
        return sum(n for reason, n in self.reasons.items() if reason.inconclusive and reason != Reason.UNFILLED_MACRO)

    def _details(self) -> Iterator[str]:
        if self.warnings:
            yield f"Warnings: {', '.join(f'{count:,} {_spaced(name)}' for name, count in self.warnings.items())}."
        if trends := [f"{self.trends[trend]:,} {_spaced(trend)}" for trend in Trend if trend in self.trends]:
            yield f"History: {', '.join(trends)}."
        if self.run.reused:
            yield f"Reused from earlier runs: {self.run.reused:,} ok."
        yield from (printable(line) for note in self._notes for line in note.split("\n"))

    def _list_failures(self, store: Store) -> Iterator[str]:
        run = self.run
        for reason in failing_causes(self.reasons):
            count = self.reasons[reason]
            yield _paint(f"{reason.verdict}: {_spaced(reason)} ({count:,})", reason.verdict)
            if run.options.finds_links:
                yield from lines_by_target(store, run.id, reason)
            else:
                yield from _rows(examples(store, run.id, reason, EXAMPLES_PER_CAUSE), count)
            yield ""
        for warning, count in self.warnings.items():
            if warning in self._fail_on or warning in _WORTH_LISTING:
                yield _paint(f"warning: {_spaced(warning)} ({count:,})", Verdict.UNSURE)
                yield from _rows(examples_of_warning(store, run.id, warning, EXAMPLES_PER_CAUSE), count)
                yield ""


def _rows(shown: list[Result], count: int) -> Iterator[str]:
    for result in shown:
        yield f"  {printable(result.source, 60)}:{result.line}  {printable(result.input, 200)}"
        advice = f" Try {result.suggestion}" if result.suggestion else ""
        if result.verdict is not Verdict.OK or result.redirects:
            told = f"It ends at {result.final_url}" if result.verdict is Verdict.OK else result.message + advice
            yield click.style(f"      {printable(told, 600)}", dim=True)
    if count > len(shown):
        yield f"  and {count - len(shown):,} more"


def _spaced(code: str) -> str:
    return code.replace("_", " ")


def list_runs(store: Store) -> Iterator[str]:
    """A table, with the newest run last."""
    yield f"{'run':>5}  {'started':20}  {'links':>9}  {'failing':>9}  {'unsure':>9}  list"
    for run in select_runs(store, "loaded_at IS NOT NULL ORDER BY id"):
        verdicts = count_results(store, run.id).verdicts
        counts = (run.total, verdicts[Verdict.BROKEN] + verdicts[Verdict.INVALID], verdicts[Verdict.UNSURE])
        title = run.title + (f" (from {run.app})" if run.app else "")
        state = "" if run.finished_at else f"  [unfinished: {run.total - run.done:,} to go]"
        yield f"{run.id:>5}  {run.created_at}  {'  '.join(f'{n:>9,}' for n in counts)}  {printable(title, 80)}{state}"


def _paint(text: str, verdict: Verdict) -> str:
    return click.style(text, fg=_COLOURS.get(verdict), bold=True)
