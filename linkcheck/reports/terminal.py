"""Text for a terminal."""

import os
import re

import click

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WORKFLOW_COMMAND = re.compile(r"^\s*:(?=:)|##(?=\[)")


def is_github_actions() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def printable(text: str, limit: int = 2000) -> str:
    """Text that cannot move a terminal's cursor, reorder its line, or give a command to a CI runner."""
    cut = text if len(text) <= limit else text[: limit - 1] + "…"
    if ("::" in cut or "##[" in cut) and is_github_actions():
        cut = _WORKFLOW_COMMAND.sub(r"\g<0> ", cut)
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), cut)


def complain(problem: object) -> None:
    click.echo(f"linkcheck: {printable(str(problem))}", err=True)
