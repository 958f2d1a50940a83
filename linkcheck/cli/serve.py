"""`linkcheck serve`."""

import os
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

import click

from linkcheck.cli.flags import Command, given, option_flags
from linkcheck.errors import MissingExtra
from linkcheck.options import Options
from linkcheck.service.config import OPERATOR_OPTIONS, ServiceConfig, operator_options

_EXTRA = ("fastapi", "uvicorn", "python_multipart", "prometheus_client", "yaml", "cronsim")


@click.command("serve", cls=Command)
@click.option("--host", default="127.0.0.1", show_default=True, metavar="ADDRESS", help="The address to listen on.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8080, show_default=True, metavar="N", help="0 takes a free one."
)
@click.option(
    "--apps",
    type=click.Path(exists=True, file_okay=False),
    metavar="DIR",
    help="The folder with each application's YAML file for watches.",
)
@click.option(
    "--parallel-tasks",
    type=click.IntRange(1, 10_000),
    default=ServiceConfig.parallel_tasks,
    show_default=True,
    metavar="N",
    help="Batch traffic is capped at this many times an application's rateInChecksPerMinute.",
)
@click.option(
    "--keep-days",
    type=click.IntRange(1, 3650),
    default=ServiceConfig.keep_days,
    show_default=True,
    metavar="DAYS",
    help="Delete batches and runs when they are this old.",
)
@option_flags(only=OPERATOR_OPTIONS)
def command(host: str, port: int, apps: str | None, parallel_tasks: int, keep_days: int, **flags: Any) -> None:
    """Start the service: the batch API, the native API, the web page and watches.

    \b
    linkcheck serve --port 8080 --db /var/lib/linkcheck/linkcheck.db

    The options for checking apply to every client's links.
    """
    if not all(map(find_spec, _EXTRA)):
        raise MissingExtra("serve", "the service")
    from linkcheck.service.server import serve
    from linkcheck.store.database import Store

    options = operator_options(Options.build(given(flags)))
    Store(options.db).close()  # By the name that it was given, which tells whether it was merely found.
    options = replace(options, db=os.path.abspath(options.db))
    serve(ServiceConfig(options, apps and os.path.abspath(apps), parallel_tasks, keep_days), host, port)
