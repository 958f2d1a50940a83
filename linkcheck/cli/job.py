"""What the commands that check a list have in common: load, crawl, write the outputs, sum up."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from linkcheck.cli.progress import crawl_with_progress
from linkcheck.delivery.around_runs import notify_without_crawl, notifying
from linkcheck.documents.run import needs_crawl, open_inputs
from linkcheck.errors import Exit
from linkcheck.items import Link
from linkcheck.launch import CHECK_SPIDER, refuse_what_cannot_start
from linkcheck.options import Options
from linkcheck.reports.annotations import annotate
from linkcheck.reports.files import STDOUT, Output, read_outputs, write_outputs
from linkcheck.reports.summary import Summary
from linkcheck.reports.terminal import complain
from linkcheck.reports.view import View
from linkcheck.runs import open_run, owe_outputs, settle_outputs
from linkcheck.store.database import Store

_STREAM = Output(STDOUT, "jsonl")  # Written as results come. Every other output waits for the end, and is in order.


def run_job(
    options: Options,
    links: Iterable[Link] | None,
    outputs: Sequence[str],
    *,
    trusted: bool = True,
    spider: str = CHECK_SPIDER,
    settings: Mapping[str, Any] | None = None,
) -> Exit:
    """With None for `links`, they are those of the lists and documents that the options name."""
    with ExitStack() as stack:
        with notifying(options):
            refuse_what_cannot_start(options)
            asked = read_outputs(outputs, options)
            store = stack.enter_context(Store(options.db))
            run = open_inputs(store, options) if links is None else open_run(store, options, links, trusted=trusted)
        stack.callback(run.release)
        store.keep_little()
        if asked:
            owe_outputs(store, run)
        if needs_crawl(run):
            files, streaming = [output for output in asked if output != _STREAM], _STREAM in asked
            feeds = {"FEEDS": {"stdout:": {"format": "jsonlines"}}} if streaming else {}
            problems = crawl_with_progress(run, spider, {**feeds, **(settings or {})}, streaming=streaming)
        else:
            files, problems = asked, notify_without_crawl(store, run)
        problems += write_outputs(store, View.as_asked(run), files)
        settle_outputs(store, run, problems)
        summary = Summary(store, run)
        uses_stdout = any(output.path == STDOUT for output in asked)
        annotate(store, run.id, err=uses_stdout)
    summary.show(err=uses_stdout)
    for each in problems:
        complain(each)
    return max([summary.exit_code, *(each.exit_code for each in problems)])
