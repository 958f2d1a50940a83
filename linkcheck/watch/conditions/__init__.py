"""The conditions that an application's file can name."""

import difflib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from linkcheck.options.declare import Parser, seconds, text, whole_number
from linkcheck.watch.conditions import link, sheets, social

ENTRY_POINTS = "linkcheck.conditions"


class Reads(Enum):
    API = auto()  # It is given a Lookup, and the link itself is not fetched for it.
    STATUS = auto()
    TEXT = auto()


@dataclass(frozen=True)
class Condition:
    decide: Callable[[Any], Any]  # A true value fires, and is the webhook's `data`.
    reads: Reads
    options: Mapping[str, tuple[Any, Parser]] = field(default_factory=dict)  # Each with its default.
    custom: bool = False  # It takes any options, and may block.

    @property
    def defaults(self) -> dict[str, Any]:
        return {name: default for name, (default, _) in self.options.items()}


def _selector(value: Any) -> str:
    from turbohtml import SelectorSyntaxError, parse

    try:
        parse("").select(text(value))
    except SelectorSyntaxError:
        raise ValueError(f"expected a CSS selector, not {value!r}") from None
    return text(value)


_FAILURES = {"failures": (2, whole_number(1, 10_000))}

BUILT_IN = {
    # The wait outlasts the minute for which the crawl remembers that a name does not exist.
    "check404": Condition(link.check404, Reads.STATUS, {"confirm_after": (65, seconds)}),
    "check_google_spreadsheet_updated": Condition(
        sheets.check_google_spreadsheet_updated, Reads.API, {"still_for": (30, seconds)}
    ),
    "check_facebook_numbers": Condition(social.check_facebook_numbers, Reads.API),
    "check_twitter_numbers_from_api": Condition(social.check_twitter_numbers_from_api, Reads.API),
    "check_twitter_numbers_from_html": Condition(social.check_twitter_numbers_from_html, Reads.API),
    "broken": Condition(link.broken, Reads.STATUS, _FAILURES),
    "recovered": Condition(link.recovered, Reads.STATUS, _FAILURES),
    "changed": Condition(link.changed, Reads.TEXT, {"selector": (None, _selector)}),
    "redirected": Condition(link.redirected, Reads.STATUS),
    "certificate_expiring": Condition(link.certificate_expiring, Reads.STATUS, {"days": (14, whole_number(1, 3650))}),
}


def find_condition(name: str, folder: Path) -> Condition:
    """A built-in, an installed entry point, or an import path, for which `folder` is searched last."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    installed = entry_points(group=ENTRY_POINTS)
    if name not in installed.names and "." not in name and ":" not in name:
        known = [*BUILT_IN, *installed.names]
        close = difflib.get_close_matches(name, known, 1)
        hint = f"did you mean {close[0]!r}?" if close else f"choose module:function, or one of {', '.join(known)}"
        raise ValueError(f"there is no condition {name!r}; {hint}")
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    try:
        function = installed[name].load() if name in installed.names else pkgutil.resolve_name(name)
        inspect.signature(function).bind("visit")
    except Exception as error:
        raise ValueError(
            f"{name} cannot be loaded as a function of one Visit ({type(error).__name__}: {error})"
        ) from None
    return Condition(function, Reads.TEXT, custom=True)
