"""What a person reads at the end of a run, and the exit code that a program does."""

from collections.abc import Iterator

import click

from linkcheck.errors import Exit
from linkcheck.items import Result, Trend
from linkcheck.reasons import Reason, Verdict
from linkcheck.reports.causes import by_verdict, failing_causes
from linkcheck.reports.terminal import printable
from linkcheck.store.database import Store
from linkcheck.store.notes import notes_of
from linkcheck.store.results import any_reply, count_reasons, count_trends, examples
from linkcheck.store.runs import Run, select_runs
from linkcheck.verdicts.status import OUR_FAULTS

EXAMPLES_PER_CAUSE = 10
ENOUGH_TO_DOUBT = 20  # Links. With fewer, a majority of inconclusive results says little about the run itself.

_COLOURS = {Verdict.OK: "green", Verdict.BROKEN: "red", Verdict.INVALID: "magenta", Verdict.UNSURE: "yellow"}


class Summary:
    def __init__(self, store: Store, run: Run) -> None:
        self.run = run
        self.reasons = count_reasons(store, run.id)
        self.verdicts = by_verdict(self.reasons)
        self.unchecked = run.total - self.verdicts.total()
        self.offline = (
            not OUR_FAULTS.isdisjoint(self.reasons) and not self.verdicts[Verdict.OK] and not any_reply(store, run.id)
        )
        self._trends = count_trends(store, run.id)
        self._notes = notes_of(store, run.id)
        causes = failing_causes(self.reasons)
        self._examples = {reason: examples(store, run.id, reason, EXAMPLES_PER_CAUSE) for reason in causes}

    @property
    def mostly_inconclusive(self) -> bool:
        inconclusive = sum(count for reason, count in self.reasons.items() if reason.inconclusive)
        return self.run.total >= ENOUGH_TO_DOUBT and 2 * inconclusive > self.run.total

    @property
    def exit_code(self) -> Exit:
        if self.unchecked or self.offline or self.mostly_inconclusive:
            return Exit.INCOMPLETE
        return Exit.BROKEN_LINKS if self.verdicts[Verdict.BROKEN] or self.verdicts[Verdict.INVALID] else Exit.FINE

    def show(self, *, err: bool, brief: bool = False) -> None:
        causes = () if brief else (line for cause in self._examples.items() for line in self._cause(*cause))
        click.echo("\n".join([*causes, *self._totals()]), err=err)

    def _totals(self) -> Iterator[str]:
        counts = (_paint(f"{self.verdicts[v]:,} {v}", v) for v in Verdict if self.verdicts[v] or v is Verdict.OK)
        total = self.run.total
        yield f"Run {self.run.id}: {total:,} link{'s' * (total != 1)}, {', '.join(counts)}."
        if trends := [f"{self._trends[t]:,} {t.replace('_', ' ')}" for t in Trend if t in self._trends]:
            yield f"Since they were last checked: {', '.join(trends)}."
        if self.run.reused:
            yield f"Reused from earlier runs: {self.run.reused:,} ok."
        yield from map(printable, self._notes)
        if self.unchecked:
            yield f"The run is incomplete: {self.unchecked:,} not checked. Add --resume (-a resume=1) to finish it."
        if self.offline:
            yield "No host could be reached: this machine's network, DNS or proxy seems to be down."
        elif self.mostly_inconclusive:
            yield "Most results are inconclusive: look at this machine's network, resolver and proxy."

    def _cause(self, reason: Reason, shown: list[Result]) -> Iterator[str]:
        count = self.reasons[reason]
        yield _paint(f"{reason.verdict}: {reason.replace('_', ' ')} ({count:,})", reason.verdict)
        for result in shown:
            yield f"  {printable(result.source, 60)}:{result.line}  {printable(result.input, 200)}"
            advice = f" Try {result.suggestion}" if result.suggestion else ""
            yield click.style(f"      {printable(result.message + advice, 400)}", dim=True)
        if count > len(shown):
            yield f"  and {count - len(shown):,} more"
        yield ""


def list_runs(store: Store) -> Iterator[str]:
    """A table, with the newest run last."""
    yield f"{'run':>5}  {'started':20}  {'links':>9}  {'failing':>9}  {'unsure':>9}  list"
    for run in select_runs(store, "loaded_at IS NOT NULL ORDER BY id"):
        verdicts = by_verdict(count_reasons(store, run.id))
        counts = (run.total, verdicts[Verdict.BROKEN] + verdicts[Verdict.INVALID], verdicts[Verdict.UNSURE])
        title = run.title + (f" (from {run.app})" if run.app else "")
        state = "" if run.finished_at else f"  [unfinished: {run.total - run.done:,} to go]"
        yield f"{run.id:>5}  {run.created_at}  {'  '.join(f'{n:>9,}' for n in counts)}  {printable(title, 80)}{state}"


def _paint(text: str, verdict: Verdict) -> str:
    return click.style(text, fg=_COLOURS.get(verdict), bold=True)
