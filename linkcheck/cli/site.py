"""`linkcheck site`."""

from typing import Any

import click

from linkcheck.cli.flags import Command, given, option_flags, output_flag
from linkcheck.errors import Exit
from linkcheck.options import Options

_NOT_FOR_SITES = (
    *("file", "column", "sheet", "encoding", "where", "expect_column", "base_url", "recheck", "max_age", "cluster"),
    *("exclude_path", "site_url", "clean_urls", "slugs", "since"),
)


@click.command("site", cls=Command)
@click.argument("starts", nargs=-1, metavar="URL ...")
@output_flag
@option_flags(without=_NOT_FOR_SITES)
def command(starts: tuple[str, ...], outputs: tuple[str, ...], **flags: Any) -> Exit:
    """Follow the pages under each address, and check every link on them.

    \b
    linkcheck site https://example.com/docs/ -o report.html
    linkcheck site http://localhost:8000 --internal

    Exits with 0 if nothing is broken or invalid, 1 if something is, 2 for a wrong call, 3 if the run is incomplete.
    """
    from linkcheck.cli.job import run_job
    from linkcheck.documents.ignoring import with_ignore_files
    from linkcheck.sites.starts import as_site, start_links

    options = as_site(with_ignore_files(Options.build(given(flags | {"urls": (*starts, *flags["urls"])}))))
    return run_job(options, start_links(options), outputs)
