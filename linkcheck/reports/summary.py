"""What a person reads at the end of a run, and the exit code that a program does."""

from collections import Counter
from collections.abc import Iterator

import click

from linkcheck.errors import Exit
from linkcheck.items import Result
from linkcheck.reasons import WORST_FIRST, Reason, Verdict
from linkcheck.reports.terminal import printable
from linkcheck.store.database import Store
from linkcheck.store.results import count_reasons, examples
from linkcheck.store.runs import Run

EXAMPLES_PER_CAUSE = 10
ENOUGH_TO_DOUBT = 20  # Links. With fewer, a majority of inconclusive results says little about the run itself.

_COLOURS = {Verdict.OK: "green", Verdict.BROKEN: "red", Verdict.INVALID: "magenta", Verdict.UNSURE: "yellow"}


class Summary:
    def __init__(self, store: Store, run: Run) -> None:
        self.run = run
        self.reasons = count_reasons(store, run.id)
        self.verdicts: Counter[Verdict] = Counter()
        for reason, count in self.reasons.items():
            self.verdicts[reason.verdict] += count
        self.unchecked = run.total - self.verdicts.total()
        failing = (reason for reason in self.reasons if reason.verdict not in (Verdict.OK, Verdict.SKIPPED))
        causes = sorted(failing, key=lambda reason: WORST_FIRST.index(reason.verdict))
        self._examples = {reason: examples(store, run.id, reason, EXAMPLES_PER_CAUSE) for reason in causes}

    @property
    def mostly_inconclusive(self) -> bool:
        inconclusive = sum(count for reason, count in self.reasons.items() if reason.inconclusive)
        return self.run.total >= ENOUGH_TO_DOUBT and 2 * inconclusive > self.run.total

    @property
    def exit_code(self) -> Exit:
        if self.unchecked or self.mostly_inconclusive:
            return Exit.INCOMPLETE
        return Exit.BROKEN_LINKS if self.verdicts[Verdict.BROKEN] or self.verdicts[Verdict.INVALID] else Exit.FINE

    def show(self, *, err: bool) -> None:
        click.echo("\n".join(self._lines()), err=err)

    def _lines(self) -> Iterator[str]:
        for reason, shown in self._examples.items():
            yield from self._cause(reason, shown)
        counts = (_paint(f"{self.verdicts[v]:,} {v}", v) for v in Verdict if self.verdicts[v] or v is Verdict.OK)
        total = self.run.total
        yield f"Run {self.run.id}: {total:,} link{'s' * (total != 1)}, {', '.join(counts)}."
        if self.unchecked:
            yield f"The run is incomplete: {self.unchecked:,} not checked. Add --resume (-a resume=1) to finish it."
        if self.mostly_inconclusive:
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


def _paint(text: str, verdict: Verdict) -> str:
    return click.style(text, fg=_COLOURS.get(verdict), bold=True)
