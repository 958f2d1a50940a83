"""The crawl of a command, with a progress bar on a terminal."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from linkcheck.errors import LinkcheckError
from linkcheck.items import Result
from linkcheck.reasons import Verdict
from linkcheck.store.runs import Run


def crawl_with_progress(run: Run, spider: str, settings: Mapping[str, Any], *, streaming: bool) -> list[LinkcheckError]:
    from linkcheck.net.workers import LARGE_RUN, start_early
    from linkcheck.sites.starts import is_unpaced

    options = run.options
    if not (options.set or options.cluster):  # These may leave workers without work.
        start_early(LARGE_RUN if is_unpaced(options) else run.total - run.done, for_site=bool(options.site))
    from linkcheck.launch.in_process import crawl

    with progress_bar(run, hidden=not sys.stderr.isatty() or (streaming and sys.stdout.isatty())) as advance:
        return crawl(run, spider=spider, settings=settings, on_stored=advance)


@contextmanager
def progress_bar(run: Run, *, hidden: bool) -> Iterator[Callable[[list[Result]], None] | None]:
    if hidden:
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

    bar = Progress(
        BarColumn(),
        TextColumn(
            "{task.completed:,}/{task.total:,}  {task.fields[rate]:,.0f}/s  [red]{task.fields[broken]:,} broken"
        ),
        TimeRemainingColumn(),
        TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    task = bar.add_task("", total=run.total, completed=run.done, rate=0, broken=0)

    def advance(results: list[Result]) -> None:
        shown = bar.tasks[0]
        broken = shown.fields["broken"] + sum(result.verdict is Verdict.BROKEN for result in results)
        bar.update(task, total=run.total, advance=len(results), rate=shown.speed or 0, broken=broken)

    with bar:
        yield advance
