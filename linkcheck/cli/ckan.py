"""`linkcheck ckan`."""

from typing import Any

import click

from linkcheck.cli.flags import Command, given, option_flags, output_flag
from linkcheck.errors import Exit
from linkcheck.portals import NOT_FOR_CKAN


@click.command("ckan", cls=Command)
@click.argument("url")
@click.option("--organization", "--organisation", metavar="NAME", help="Only this organisation's datasets.")
@click.option("--query", metavar="TEXT", help="Only the datasets that this search finds.")
@click.option(
    "--token",
    metavar="TOKEN",
    help="An API token, which adds private datasets. env:NAME reads it from the environment, as does"
    " LINKCHECK_CKAN_TOKEN.",
)
@click.option("--token-header", metavar="NAME", help="The header for the token, if the portal has renamed it.")
@output_flag
@option_flags(without=NOT_FOR_CKAN)
def command(outputs: tuple[str, ...], **flags: Any) -> Exit:
    """Check every resource of the CKAN portal at URL. Nothing on the portal is changed.

    \b
    linkcheck ckan https://data.example.org -o report.html --group-by organization

    Exits with 0 if nothing is broken or invalid, 1 if something is, 2 for a wrong call, 3 if the run is incomplete.
    """
    from linkcheck.cli.job import run_job
    from linkcheck.portals.ckan import Catalogue
    from linkcheck.portals.token import SITE_SETTING
    from linkcheck.reports.terminal import complain

    catalogue = Catalogue.given(given(flags))
    spider, settings = "linkcheck.portals.spiders.CkanSpider", {SITE_SETTING: catalogue.site}
    code = run_job(catalogue.options, catalogue, outputs, trusted=False, spider=spider, settings=settings)
    for problem in catalogue.problems:
        complain(problem)
    return Exit.INCOMPLETE if catalogue.problems else code
