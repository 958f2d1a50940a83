"""The `linkcheck` command. Each subcommand is a module, imported only when it is run."""

import gc
import io
import logging
import sys
from importlib import import_module
from typing import Any, NoReturn

import click

from linkcheck.errors import Exit, LinkcheckError
from linkcheck.processes.spawn import collect_garbage_rarely
from linkcheck.version import VERSION

# The name, which is also that of its module here, and the line that `--help` shows. The module has a `command`.
COMMANDS = {
    "check": "Check the links in lists, documents and folders.",
    "site": "Follow the pages of a site, and check every link on them.",
    "fix": "Repair moved and misspelt links in the files of the last run.",
    "demo": "Check a sample list, folder and site on this machine.",
    "report": "List the stored runs, or export one again.",
    "prune": "Drop old runs from the store.",
    "serve": "Start the service: its APIs, web page and watches.",
    "keys": "Create, list and revoke the service's keys.",
    "ckan": "Check every resource of a CKAN portal.",
    "deadoralive": "Work for a portal that runs the Dead or Alive extension.",
    "archive": "Save each link as a WARC file.",
    "url-checker": "Check a list as fast-url-access-checker did.",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        from linkcheck.cli.flags import offer_paths

        command: click.Command = import_module(f"linkcheck.cli.{cmd_name.replace('-', '_')}").command
        offer_paths(command)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="linkcheck")
def group() -> None:
    """Find out which of your links fail."""


def main() -> NoReturn:
    run_command(group, prog_name="linkcheck")


def run_command(command: click.Command, **arguments: Any) -> NoReturn:
    """A command returns its exit code. Whatever is foreseen to go wrong ends as one line."""
    logging.lastResort.setFormatter(logging.Formatter("linkcheck: %(message)s"))  # type: ignore[union-attr]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A link may hold what the terminal's code page lacks.
    collect_garbage_rarely()  # Importing makes no garbage, and looking for it is a tenth of the start.
    try:
        code = int(command.main(standalone_mode=False, **arguments) or 0)
        gc.freeze()  # Nor is there any use in collecting what the process is about to leave behind.
        sys.exit(code)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(Exit.WRONG_CALL)
    except click.ClickException as error:
        _leave(" ".join(error.format_message().split()), Exit.WRONG_CALL)
    except LinkcheckError as error:
        _leave(error, error.exit_code)
    except click.Abort:
        _leave("interrupted", Exit.INCOMPLETE)


def _leave(why: object, code: Exit) -> NoReturn:
    from linkcheck.reports.terminal import complain

    complain(why)
    sys.exit(code)
