"""`linkcheck keys`."""

import os
import sys
from typing import Any

import click

from linkcheck.cli.flags import option_flags
from linkcheck.errors import OptionError, UnusableStore
from linkcheck.options import Options
from linkcheck.store import keys
from linkcheck.store.database import Store

store_flags = option_flags(only=["db", "config"])


@click.group("keys")
def command() -> None:
    """Create, list and revoke the keys of `linkcheck serve`. A running service notices at once."""


@command.command()
@click.argument("app")
@click.option("--key", metavar="KEY", help="Adopt this key instead of making one; - reads it from standard input.")
@click.option(
    "--expires",
    type=click.IntRange(1, 36_500),
    metavar="DAYS",
    help="Let it work for this long.  [default: no end]",
)
@click.option("--owner", is_flag=True, help="Let it also read the runs that were made from the command line.")
@store_flags
def create(app: str, key: str | None, expires: int | None, owner: bool, **where: Any) -> None:
    """Make a key for the application APP, and print it. It cannot be shown again."""
    if key == "-":
        key = sys.stdin.readline()
    with Store(_path(**where)) as store:
        key = keys.create_key(store, app, key=key, days=expires, owner=owner)
    click.echo(key)
    # Watchbot's deployment scripts cut the key out of these words.
    click.echo(f"Created the access token {key} and gave it to {app}.", err=True)


@command.command()
@click.argument("app")
@click.option("--at", default="http://127.0.0.1:8080", show_default=True, metavar="URL", help="The service's address.")
@store_flags
def signin(app: str, at: str, **where: Any) -> None:
    """Print an address that signs the store's owner in once, as the application APP."""
    with _existing_store(**where) as store:
        click.echo(at.rstrip("/") + keys.SIGN_IN_PATH + keys.create_code(store, app))


@command.command("list")
@store_flags
def list_(**where: Any) -> None:
    """Show each key's number, application and state."""
    with _existing_store(**where) as store:
        found = keys.list_keys(store)
    width = max([len("application"), *(len(key.app) for key in found)])
    for number, app, created, expires, state in [("number", "application", "created", "expires", "state"), *found]:
        click.echo(f"{number:<6}  {app:<{width}}  {created:<20}  {expires or 'never':<20}  {state}")


@command.command()
@click.argument("which", metavar="[NUMBER|KEY]", required=False)
@click.option("--app", metavar="APP", help="Revoke all the keys of this application.")
@store_flags
def revoke(which: str | None, app: str | None, **where: Any) -> None:
    """Stop a key from working, and sign out the browsers that used it."""
    if (which is None) == (app is None):
        raise OptionError("give a key, its number from linkcheck keys list, or --app APP")
    with _existing_store(**where) as store:
        count = keys.revoke_keys(store, id_or_key=which, app=app)
    if not count:
        raise OptionError("there is no such key; linkcheck keys list shows the numbers and applications")
    click.echo(f"Revoked {_keys(count)}.")


@command.command()
@store_flags
def prune(**where: Any) -> None:
    """Delete the keys that are expired or revoked."""
    with _existing_store(**where) as store:
        click.echo(f"Deleted {_keys(keys.prune_keys(store))}.")


def _path(**where: Any) -> str:
    return Options.build(where).db


def _existing_store(**where: Any) -> Store:
    if not os.path.exists(path := _path(**where)):
        raise UnusableStore(f"there is no store at {path}; name the service's with --db")
    return Store(path)


def _keys(count: int) -> str:
    return "1 key" if count == 1 else f"{count} keys"
