"""Command-line flags, made from the one declaration of the options."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

import click

from linkcheck.options import SPECS, Options

F = TypeVar("F", bound=Callable[..., Any])
_SHORT = {"set": ("-s",)}


def option_flags(*, only: Collection[str] | None = None, without: Collection[str] = ()) -> Callable[[F], F]:
    """The function gets a keyword for each option: None, or an empty tuple, where it was not given."""

    def decorate(function: F) -> F:
        for name, spec in reversed(SPECS.items()):
            if spec.hidden or name in without or (only is not None and name not in only):
                continue
            default = getattr(Options, name)
            shown = f"{default:g}" if isinstance(default, float) else default
            kind: dict[str, Any] = {"metavar": spec.metavar} if spec.metavar else {"is_flag": True}
            if spec.bare_value:
                kind |= {"is_flag": False, "flag_value": spec.bare_value}
            elif not spec.repeatable:
                kind["default"] = None
            function = click.option(
                *_SHORT.get(name, ()),
                f"--{name.replace('_', '-')}",
                name,
                multiple=spec.repeatable,
                help=spec.help + (f"  [default: {shown}]" if default else "") + (" Repeatable." * spec.repeatable),
                **kind,
            )(function)
        return function

    return decorate


def output_flag(function: F) -> F:
    help_ = "Write the results to this file, in the format that its name ends in; - streams JSON lines. Repeatable."
    return click.option("-o", "--output", "outputs", multiple=True, metavar="FILE", help=help_)(function)


def given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value not in (None, ())}


class Command(click.Command):
    """Takes `--user_agent` for `--user-agent`, as the other doors do."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.context_settings["token_normalize_func"] = lambda token: token.replace("_", "-")
