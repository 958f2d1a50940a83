"""Command-line flags, made from the one declaration of the options."""

from collections.abc import Callable, Collection
from dataclasses import fields
from typing import Any, TypeVar

import click

from linkcheck.options import SPECS, Options

F = TypeVar("F", bound=Callable[..., Any])
_SHORT = {"set": ("-s",)}

# The sections of `--help`, by the class that declares their options. A command's own flags come first.
_SECTIONS = {
    "ListOptions": "Lists",
    "DocumentOptions": "Documents and sites",
    "SiteOptions": "Documents and sites",
    "FetchOptions": "Fetching",
    "JudgeOptions": "Judging",
    "ReportOptions": "Results",
    "ArchiveOptions": "Archives",
}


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
            if not spec.repeatable:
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
    help_ = (
        "Write the results to FILE.html, .xlsx, .csv, .json, .jsonl, .xml, .md, .sarif or .junit.xml, or to"
        " FILE:FORMAT. - is standard output, as JSON lines. Repeatable."
    )
    return click.option("-o", "--output", "outputs", multiple=True, metavar="FILE", help=help_)(function)


def given(flags: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in flags.items() if value not in (None, ())}


class Command(click.Command):
    """Takes `--user_agent` for `--user-agent`, as the other doors do."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.context_settings["token_normalize_func"] = lambda token: token.replace("_", "-")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        titles = {each.name: _SECTIONS.get(base.__name__) for base in Options.__bases__ for each in fields(base)}
        sections: dict[str, list[tuple[str, str]]] = {title: [] for title in ("Options", *_SECTIONS.values())}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[titles.get(parameter.name or "") or "Options"].append(record)
        for title, records in sections.items():
            if records:
                with formatter.section(title):
                    formatter.write_dl(records)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """An option whose value may be left out takes the next word only if that is one of its values."""
        args = list(args)
        for at, word in enumerate(args[: args.index("--") if "--" in args else None]):
            spec = SPECS.get(word[2:].replace("-", "_")) if word.startswith("--") else None
            if spec and spec.bare_value and spec.choices and "".join(args[at + 1 : at + 2]) not in spec.choices:
                args[at] = f"{word}={spec.bare_value}"
        return super().parse_args(ctx, args)
