"""What a run found that is news, as a notice for mail or chat."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from linkcheck.items import Result, Trend
from linkcheck.reports.summary import Summary
from linkcheck.reports.terminal import printable
from linkcheck.store.database import Store
from linkcheck.store.results import select_results
from linkcheck.store.runs import Run

ROWS_PER_TREND = 50
COLUMNS_PER_ROW = 20
_NEWS = (Trend.NEWLY_BROKEN, Trend.RECOVERED)


class Notice(NamedTuple):
    title: str
    text: str


def notice_of_run(store: Store, run: Run, problems: Sequence[object] = ()) -> Notice | None:
    """What newly broke and what recovered, and why the run is not complete if it is not. None on a quiet day."""
    summary = Summary(store, run)
    faults = [*summary.shortfalls(), *(printable(str(problem)) for problem in problems)]
    counts = {trend: summary.trends[trend] for trend in _NEWS if trend in summary.trends}
    if not faults and not counts:
        return None
    news = [f"{count:,} {trend.replace('_', ' ')}" for trend, count in counts.items()]
    lines = [summary.totals(), *faults]
    for trend, count in counts.items():
        rows = select_results(store, "run = ? AND link_trend = ? ORDER BY id LIMIT ?", run.id, trend, ROWS_PER_TREND)
        lines += ["", f"{trend.replace('_', ' ').capitalize()}:", *(line for row in rows for line in _describe(row))]
        if count > len(rows):
            lines += ["", f"And {count - len(rows):,} more: linkcheck report {run.id} --only {trend} -o {trend}.csv"]
    title = ", ".join([*news, *["the run could not be completed"] * bool(faults)])
    return Notice(f"linkcheck: {title} ({printable(run.title, 80)})", "\n".join(lines))


def _describe(row: Result) -> Iterator[str]:
    yield ""
    yield printable(row.input, 500)
    yield f"  {printable(row.message, 500)}" + (f" Try {printable(row.suggestion, 500)}" if row.suggestion else "")
    yield f"  {printable(row.source, 200)}, line {row.line}"
    filled = [(name, value) for name, value in row.extra.items() if value not in (None, "", "--")]
    yield from (f"  {printable(name, 60)}: {printable(str(value), 200)}" for name, value in filled[:COLUMNS_PER_ROW])
