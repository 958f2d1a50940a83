"""`linkcheck archive`."""

import math
import os
from dataclasses import replace
from typing import Any

import click

from linkcheck.cli.check import read_arguments
from linkcheck.cli.flags import Command, option_flags, output_flag
from linkcheck.errors import Exit, InputError, OptionError
from linkcheck.options import Options
from linkcheck.options.archiving import NAME_FORMATS
from linkcheck.options.declare import seconds
from linkcheck.reports.terminal import complain, printable

POLL_SECONDS = 5.0
LEASE_SECONDS = 120


@click.command("archive", cls=Command)
@click.argument("lists", nargs=-1, metavar="LIST|URL|- ...")
@click.option("--to", required=True, metavar="DEST", help="A folder, gs://BUCKET/FOLDER or s3://BUCKET/FOLDER.")
@click.option("--name-format", type=click.Choice(NAME_FORMATS), help="What objects are named by.  [default: sha1]")
@click.option("--inbox", metavar="SOURCE", help="Keep taking lists from this folder or bucket, and remove them.")
@click.option("--once", is_flag=True, help="Take the lists that are in the inbox now, and end.")
@click.option(
    "--poll",
    type=seconds,
    metavar="S",
    help=f"Seconds between looks at the inbox. A file must stay as it is for that long.  [default: {POLL_SECONDS:g}]",
)
@click.option(
    "--lease",
    type=seconds,
    metavar="S",
    help=f"Seconds after which others take over the list of a worker that has died.  [default: {LEASE_SECONDS}]",
)
@output_flag
@option_flags(without=("warc", "max_age", "recheck"))
def command(
    lists: tuple[str, ...],
    outputs: tuple[str, ...],
    inbox: str | None,
    once: bool,
    poll: float | None,
    lease: float | None,
    **flags: Any,
) -> Exit:
    """Save what each link serves as a WARC file of its own.

    \b
    linkcheck archive urls.txt --to pages/ -o results.csv
    linkcheck archive --inbox gs://lists --to gs://pages
    """
    options = replace(read_arguments(lists, flags), warc=None)  # Whatever linkcheck.toml says.
    if inbox:
        if options.file or options.urls or outputs or options.cluster:
            raise OptionError("--inbox takes no list, -o or --cluster: it finds its lists, and writes manifests")
        return _work(inbox, options, once, poll or POLL_SECONDS, math.ceil(lease or LEASE_SECONDS))
    if once or poll or lease:
        raise OptionError("--once, --poll and --lease are for --inbox")
    return _archive(options, outputs)


def _archive(options: Options, outputs: tuple[str, ...]) -> Exit:
    from linkcheck.archive import ARCHIVE_SPIDER
    from linkcheck.archive.names import NamedLinks
    from linkcheck.archive.storage import open_destination
    from linkcheck.cli.job import run_job
    from linkcheck.lists import Lists

    lists = Lists(options)
    links = NamedLinks(lists, options.name_format, open_destination(options.to))
    return run_job(options, links, outputs, trusted=lists.trusted, spider=ARCHIVE_SPIDER)


def _work(inbox: str, options: Options, once: bool, poll: float, lease: int) -> Exit:
    from linkcheck.archive.inbox import Worker
    from linkcheck.archive.storage import open_destination, open_storage

    storage = open_storage(inbox)
    if storage.is_folder and not os.path.isdir(inbox):
        raise InputError(f"the inbox {inbox} is not a folder")
    open_destination(options.to)
    return Worker(storage, options, poll, lease, lambda line: click.echo(printable(line)), complain).work(once=once)
