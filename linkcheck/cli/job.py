"""What the commands that check a list have in common: load, crawl, write the outputs, sum up."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from linkcheck.cli.progress import crawl_with_progress
from linkcheck.errors import Exit
from linkcheck.items import Link
from linkcheck.launch import CHECK_SPIDER, refuse_what_cannot_start
from linkcheck.options import Options
from linkcheck.reports.files import STDOUT, Output, read_outputs, write_outputs
from linkcheck.reports.summary import Summary
from linkcheck.reports.terminal import complain
from linkcheck.reports.view import View
from linkcheck.runs import open_run
from linkcheck.store.database import Store

_STREAM = Output(STDOUT, "jsonl")  # Written as results come. Every other output waits for the end, and is in order.


def run_job(
    options: Options,
    links: Iterable[Link],
    outputs: Sequence[str],
    *,
    trusted: bool = True,
    spider: str = CHECK_SPIDER,
    settings: Mapping[str, Any] | None = None,
) -> Exit:
    refuse_what_cannot_start(options)
    asked = read_outputs(outputs, options)
    files = [output for output in asked if output != _STREAM]
    streaming = _STREAM in asked
    feeds = {"FEEDS": {"stdout:": {"format": "jsonlines"}}} if streaming else {}
    with Store(options.db) as store:
        run = open_run(store, options, links, trusted=trusted)
        try:
            problems = crawl_with_progress(run, spider, {**feeds, **(settings or {})}, streaming=streaming)
            problems += write_outputs(store, View.as_asked(run), files)
            summary = Summary(store, run)
        finally:
            run.release()
    summary.show(err=any(output.path == STDOUT for output in asked))
    for each in problems:
        complain(each)
    return max([summary.exit_code, *(each.exit_code for each in problems)])
