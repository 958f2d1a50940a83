"""Text for a terminal."""

import re

import click

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str, limit: int = 2000) -> str:
    """Text that cannot move a terminal's cursor or reorder its line."""
    cut = text if len(text) <= limit else text[: limit - 1] + "…"
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), cut)


def complain(problem: object) -> None:
    click.echo(f"linkcheck: {printable(str(problem))}", err=True)
