"""What the commands that check a list have in common: load, crawl, write the outputs, sum up."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from linkcheck.cli.progress import crawl_with_progress
from linkcheck.crawling import CHECK_SPIDER
from linkcheck.errors import Exit, OutputError
from linkcheck.items import Link
from linkcheck.options import Options
from linkcheck.reports.files import check_output, export_run, format_of, replacing
from linkcheck.reports.summary import Summary
from linkcheck.reports.terminal import complain
from linkcheck.runs import open_run
from linkcheck.store.database import Store


def run_job(
    options: Options,
    links: Iterable[Link],
    outputs: Sequence[str],
    *,
    trusted: bool = True,
    spider: str = CHECK_SPIDER,
    settings: Mapping[str, Any] | None = None,
) -> Exit:
    streaming = "-" in outputs
    files = {path: format_of(path) for path in outputs if path != "-"}
    for path in files:
        check_output(path, options)
    feeds = {"FEEDS": {"stdout:": {"format": "jsonlines"}}} if streaming else {}
    with Store(options.db) as store:
        run = open_run(store, options, links, trusted=trusted)
        try:
            problems = crawl_with_progress(run, spider, {**feeds, **(settings or {})}, streaming=streaming)
            for path, format_ in files.items():
                try:
                    with replacing(path) as file:
                        export_run(store, run, format_, file)
                except OutputError as problem:
                    problems.append(problem)
            summary = Summary(store, run)
        finally:
            run.release()
    summary.show(err=streaming)
    for each in problems:
        complain(each)
    return max([summary.exit_code, *(each.exit_code for each in problems)])
