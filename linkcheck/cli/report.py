"""`linkcheck report`."""

from typing import Any

import click

from linkcheck.cli.flags import Command, given, option_flags, output_flag
from linkcheck.errors import Exit, OptionError
from linkcheck.options import Options


@click.command("report", cls=Command)
@click.argument("which", required=False, metavar="[RUN]")
@output_flag
@option_flags(only=("config", "db", "only", "fail_on", "group_by", "history"))
def command(which: str | None, outputs: tuple[str, ...], **flags: Any) -> Exit:
    """List the stored runs, sum one up, or export it again. Nothing is fetched.

    \b
    linkcheck report
    linkcheck report 7
    linkcheck report 7 -o report.html -o results.xlsx

    RUN is a number from the list, or "last", which -o alone also means.
    """
    from dataclasses import replace

    from linkcheck.reports.files import STDOUT, read_outputs, write_outputs
    from linkcheck.reports.summary import Summary, list_runs
    from linkcheck.reports.terminal import complain
    from linkcheck.reports.view import View
    from linkcheck.runs import existing_store, find_run

    options = Options.build(given(flags))
    if not outputs and given(flags).keys() - {"config", "db"}:
        raise OptionError(
            "--only, --fail-on, --group-by and --history shape an output; name one with -o, such as -o -:csv"
        )
    with existing_store(options.db) as store:
        if which is None and not outputs:
            click.echo("\n".join(list_runs(store)))
            return Exit.FINE
        run = find_run(store, which or "last")
        view = View.of(run, options.only, options.group_by, options.history, options.fail_on)
        files = read_outputs(outputs, replace(options, file=run.options.file))
        problems = write_outputs(store, view, files)
        Summary(store, run).show(err=any(path == STDOUT for path, _ in files), brief=bool(files))
    for problem in problems:
        complain(problem)
    return Exit.INCOMPLETE if problems else Exit.FINE
