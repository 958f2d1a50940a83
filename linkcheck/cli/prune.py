"""`linkcheck prune`."""

import time
from typing import Any

import click

from linkcheck.cli.flags import Command, given, option_flags
from linkcheck.items import timestamp
from linkcheck.options import Options
from linkcheck.options.declare import seconds

DEFAULT_AGE = "30d"


def _age(value: str) -> float:
    if value.strip().replace(".", "").isdigit():  # Seconds elsewhere, but who types 30 here means days.
        raise ValueError(f"give a unit, such as {value.strip()}d for days")
    return seconds(value)


@click.command("prune", cls=Command)
@click.option("--older-than", type=_age, metavar="TIME", help=f"Drop runs older than this.  [default: {DEFAULT_AGE}]")
@click.option(
    "--keep",
    type=click.IntRange(0, 10**9),
    metavar="N",
    help="Keep the newest N runs. Without --older-than, drop all the others.",
)
@click.option("--forget", is_flag=True, help="Also drop the history of links not checked within --older-than.")
@click.option("--force", is_flag=True, help="Also drop unfinished runs, and undelivered callbacks and alerts.")
@click.option("--dry-run", is_flag=True, help="Say what would go, and drop nothing.")
@option_flags(only=("db", "config"))
def command(older_than: float | None, keep: int | None, forget: bool, force: bool, dry_run: bool, **flags: Any) -> None:
    """Drop old runs from the store. Each link's history stays, and so does a run that is in use.

    \b
    linkcheck prune --older-than 90d
    linkcheck prune --keep 10
    """
    from linkcheck.runs import existing_store
    from linkcheck.store.history import forget_unchecked
    from linkcheck.store.pruning import prune_alerts, prune_runs

    now = time.time()
    cutoff = timestamp(max(0, now - (older_than or seconds(DEFAULT_AGE))))
    before = timestamp(now) if keep is not None and older_than is None else cutoff
    verb, runs, rows = "Would drop" if dry_run else "Dropped", 0, 0
    with existing_store(Options.build(given(flags)).db) as store:
        for run, why_kept in prune_runs(store, before, keep=keep or 0, force=force, dry_run=dry_run):
            if why_kept:
                click.echo(f"Run {run.id} stays: {why_kept}.")
            else:
                runs, rows = runs + 1, rows + run.total
        click.echo(f"{verb} {runs:,} run{'s' * (runs != 1)} with {rows:,} row{'s' * (rows != 1)}.")
        if count := prune_alerts(store, before, force=force, dry_run=dry_run):
            click.echo(f"{verb} {count:,} undelivered alert{'s' * (count != 1)}.")
        if forget:
            links = forget_unchecked(store, cutoff, dry_run=dry_run)
            click.echo(f"{verb} the history of {links:,} link{'s' * (links != 1)} not checked since {cutoff}.")
