"""`linkcheck fix`."""

import sys
from collections.abc import Iterator
from typing import Any

import click

from linkcheck.cli.flags import Command, given, option_flags
from linkcheck.errors import Exit
from linkcheck.fix import Fixes, fix_links
from linkcheck.options import Options
from linkcheck.reports.terminal import complain, printable

MAX_LINES_LEFT = 20


@click.command("fix", cls=Command)
@click.argument("which", default="last", metavar="[RUN]")
@click.option("--write", is_flag=True, help="Change the files, and do not just show how.")
@click.option("--other-sites", is_flag=True, help="Also follow permanent moves to another site.")
@click.option("--wayback", is_flag=True, help="Also ask the Wayback Machine for copies of broken links, and use them.")
@option_flags(only=("db", "config"))
def command(which: str, write: bool, other_sites: bool, wayback: bool, **flags: Any) -> Exit:
    """Show, as a diff, the safe repairs that a run found for its text documents and lists.

    \b
    linkcheck fix
    linkcheck fix --write

    Exits with 0, or with 3 if a file has changed since the run or cannot be written.
    """
    fixes = fix_links(which, db=Options.build(given(flags)).db, write=write, other_sites=other_sites, wayback=wayback)
    if sys.stdout.isatty():
        for line in "".join(fixes.diff).split("\n")[:-1]:
            click.secho(printable(line.rstrip("\r").expandtabs()), fg={"-": "red", "+": "green"}.get(line[:1]))
    else:  # The file's own bytes, for git apply.
        click.echo("".join(fixes.diff).encode(errors="surrogateescape"), nl=False)
    for sentence in _summary(fixes, write):
        click.echo(printable(sentence), err=True)
    for problem in fixes.problems:
        complain(problem)
    return Exit.INCOMPLETE if fixes.problems else Exit.FINE


def _summary(fixes: Fixes, written: bool) -> Iterator[str]:
    yield from fixes.left[:MAX_LINES_LEFT]
    if len(fixes.left) > MAX_LINES_LEFT:
        yield f"And {len(fixes.left) - MAX_LINES_LEFT:,} more were left alone."
    links, files = fixes.repaired.total(), len(fixes.repaired)
    counted = f"{links:,} link{'s' * (links != 1)} in {files:,} file{'s' * (files != 1)}"
    if links:
        yield f"Run {fixes.run}: " + (f"repaired {counted}." if written else f"--write would repair {counted}.")
    else:
        yield f"Run {fixes.run}: no link {'was' if written else 'would be'} repaired."
    for kind, flag in (("other_site", "--other-sites"), ("wayback", "--wayback")):
        if count := fixes.held_back[kind]:
            yield f"With {flag}: {count:,} more."
