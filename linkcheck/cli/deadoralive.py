"""`linkcheck deadoralive`, which is also installed as `deadoralive`."""

import errno
import logging
import socket
from typing import Any, NoReturn

import click

from linkcheck.cli import run_command
from linkcheck.cli.flags import Command, given, option_flags
from linkcheck.errors import OptionError
from linkcheck.options import Options, parse_options
from linkcheck.portals import NOT_FOR_DEADORALIVE

FAILED = 1  # The old job's one exit code for whatever went wrong after its flags were read.


@click.command("deadoralive", cls=Command, context_settings={"help_option_names": ["-h", "--help"]})
@click.option("--url", required=True, metavar="URL", help="The address of the site to work for.")
@click.option(
    "--apikey",
    metavar="KEY",
    help="The key of a user that the site authorises. env:NAME reads it from the environment, as does"
    " LINKCHECK_DEADORALIVE_APIKEY.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=4723,
    show_default=True,
    metavar="N",
    help="A local port that is held as a lock, so that two jobs with the same port never run at once.",
)
@click.option("--once", is_flag=True, help="Take one batch, not all the work that the site has.")
@option_flags(without=NOT_FOR_DEADORALIVE)
def command(url: str, apikey: str | None, port: int, once: bool, **flags: Any) -> int:
    """Check the links that a site with the Dead or Alive extension hands out, and post the results to it.

    Exits with 0 whether or not links are dead, 1 if the port is taken or the site could not be worked for, 2 for a
    wrong call. Nothing is stored here unless --db is given.
    """
    users_settings = Options(set=parse_options(given(flags)).get("set", ())).settings
    with socket.socket() as lock:
        try:
            lock.bind(("127.0.0.1", port))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise OptionError(f"cannot hold port {port}: {error.strerror}; choose another with --port") from error
            click.echo(f"Port {port} is already in use. Another deadoralive job may be running.", err=True)
            return FAILED
        return _work(users_settings, {"url": url, "apikey": apikey, "once": once, **given(flags)})


def _work(users_settings: dict[str, str], arguments: dict[str, Any]) -> int:
    from linkcheck.launch.in_process import run_spider
    from linkcheck.portals.worker import logger
    from linkcheck.reports.terminal import complain

    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s - %(name)s - %(levelname)s - %(message)s"))
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
    problems = run_spider("linkcheck.portals.spiders.DeadOrAliveSpider", {}, users_settings, **arguments)
    if problems and isinstance(problems[0], OptionError):
        raise problems[0]
    for problem in problems:
        complain(problem)
    return FAILED if problems else 0


def main() -> NoReturn:
    run_command(command, prog_name="deadoralive")
