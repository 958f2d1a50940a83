"""`linkcheck url-checker`, which is installed as `url-checker` too."""

import csv
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing
from typing import Any, NoReturn

import click

from linkcheck.cli import run_command
from linkcheck.cli.flags import given, option_flags
from linkcheck.errors import InputError, LinkcheckError, OutputError
from linkcheck.items import Link, Result
from linkcheck.options import Options


@click.command("url-checker")
@click.argument("file")
@click.argument("json_options", default="{}")
@option_flags(only=("config", "auth_host"))
def command(file: str, json_options: str, **flags: Any) -> None:
    """Check each line of FILE over https and http, with and without www., and print CSV in input order.

    \b
    url-checker domains.txt '{"timeout": 10000}'
    """
    from linkcheck.reports.exporters import spreadsheet_text
    from linkcheck.url_checker.options import read_options
    from linkcheck.url_checker.table import HEADER, row_of

    with tempfile.TemporaryDirectory(prefix="linkcheck-") as folder:
        options = read_options(json_options, os.path.join(folder, "url-checker.db"), given(flags))
        with closing(_results_in_order(file, options)) as batches:  # type: ignore[type-var]
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # type: ignore[union-attr]
            table = csv.writer(sys.stdout, lineterminator="\n")
            try:
                for number, batch in enumerate(batches):
                    table.writerows([HEADER] if not number else [])
                    table.writerows(map(spreadsheet_text, row_of(result)) for result in batch)
                    sys.stdout.flush()
            except OSError as error:
                os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Or Python tries again as it exits.
                raise OutputError(f"cannot write to standard output: {error.strerror}") from None


def main() -> NoReturn:
    run_command(command, prog_name="url-checker")


def _results_in_order(file: str, options: Options) -> Iterator[Iterator[Result]]:
    """An empty batch once the list is read, then one whenever the next line's result is in."""
    from linkcheck.launch.in_child import crawl_in_child
    from linkcheck.store.database import Store
    from linkcheck.store.one_site import OneSite
    from linkcheck.store.results import read_results
    from linkcheck.store.runs import create_run, set_options
    from linkcheck.url_checker import SPIDER

    done = 0  # In a new store, ids count the lines.

    def ready() -> Iterator[Result]:
        nonlocal done
        for result in read_results(store, run.id, after=done):
            if result.id != done + 1:
                return
            done += 1
            yield result

    with Store(options.db) as store:
        one_site = OneSite(_seeds(file), options, trusted=True) if options.needs_auth_host else None
        run = create_run(store, options, one_site or _seeds(file))
        try:
            if one_site:
                set_options(store, run, one_site.options)
            yield iter(())
            for stored in crawl_in_child(run, spider=SPIDER) if run.total else ():
                if done + 1 in stored:
                    yield ready()
        finally:
            run.release()
    if done < run.total:
        raise LinkcheckError("the run ended before all its links were checked")


def _seeds(path: str) -> Iterator[Link]:
    """Every line is one, blank lines and comments too."""
    from io import BytesIO

    from linkcheck.lists.decoding import decoded
    from linkcheck.lists.text import lines_of

    try:
        with open(path, "rb") as file, decoded(file if file.seekable() else BytesIO(file.read()), path, None) as text:
            yield from (Link(path, number, line) for number, line in enumerate(lines_of(text, path), 1))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
