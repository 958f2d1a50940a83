"""Command-line flags, made from the one declaration of the options."""

import re
from collections.abc import Callable, Collection
from dataclasses import fields
from typing import Any, TypeVar

import click

from linkcheck.options import SPECS, Options

F = TypeVar("F", bound=Callable[..., Any])
_SHORT = {"set": ("-s",)}

COMMON = "Common options"  # A command's own flags are listed here too.
FEW_OPTIONS = 12  # So few are easier to read without sections.

# The sections of `--help` and of docs/options.md, in order. Each takes the options that it names, and the remaining
# ones of the classes that it names.
_SECTIONS = {
    COMMON: "column internal exclude failure_text timeout only fail_on resume config",
    "Lists": "ListOptions",
    "Documents and sites": "DocumentOptions SiteOptions",
    "Judging": "JudgeOptions accept render",
    "Results": "ReportOptions db callback callback_secret callback_wait",
    "Fetching": "FetchOptions ClusterOptions",
    "Credentials and networks": "header auth auth_host proxy insecure allow_private allow_network resolve witness",
    "Archives": "ArchiveOptions",
}
_PATH_METAVAR = re.compile(r"(FILE|PATH|DIR|LIST|DEST|SOURCE)\b")


def sections() -> dict[str, list[str]]:
    """The names of the options under each title."""
    titles = {word: title for title, words in _SECTIONS.items() for word in words.split()}
    found: dict[str, list[str]] = {title: [] for title in _SECTIONS}
    for base in reversed(Options.__bases__):
        for each in fields(base):
            if not SPECS[each.name].hidden:
                found[titles.get(each.name) or titles[base.__name__]].append(each.name)
    return found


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


def offer_paths(command: click.Command) -> None:
    """Once a shell asks us for completions, it offers file names only where we tell it to."""
    for parameter in command.params:
        if parameter.type is click.STRING and _PATH_METAVAR.match(parameter.metavar or parameter.human_readable_name):
            parameter.type = click.Path(readable=False)  # It checks nothing, so addresses and `-` pass.
    if isinstance(command, click.Group):
        for each in command.commands.values():
            offer_paths(each)


class Command(click.Command):
    """Takes `--user_agent` for `--user-agent`, as the other doors do."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.context_settings["token_normalize_func"] = lambda token: token.replace("_", "-")

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        if len(options) <= FEW_OPTIONS:
            super().format_options(ctx, formatter)
            return
        titles = {name: title for title, names in sections().items() for name in names}
        for title in _SECTIONS:
            listed = (each.get_help_record(ctx) for each in options if titles.get(each.name or "", COMMON) == title)
            if records := [record for record in listed if record]:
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
