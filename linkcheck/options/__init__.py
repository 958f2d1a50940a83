"""Every option, declared once for the command line, `-a`, Python and the store."""

import difflib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from linkcheck.errors import OptionError
from linkcheck.options.archiving import ArchiveOptions
from linkcheck.options.cluster import ClusterOptions
from linkcheck.options.declare import Spec, parse_value
from linkcheck.options.fetching import FetchOptions
from linkcheck.options.judging import JudgeOptions
from linkcheck.options.lists import ListOptions
from linkcheck.options.reporting import ReportOptions

SECRET_VARIABLE = "LINKCHECK_CALLBACK_SECRET"


@dataclass(frozen=True)
class Options(ClusterOptions, ArchiveOptions, ReportOptions, JudgeOptions, FetchOptions, ListOptions):
    @classmethod
    def build(cls, given: Mapping[str, Any]) -> Self:
        """Options from what a user gave at any door. None means "not given"."""
        values = parse_options(given)
        if os.environ.get(SECRET_VARIABLE):
            values.setdefault("callback_secret", f"env:{SECRET_VARIABLE}")
        return cls(**values)

    @classmethod
    def from_json(cls, stored: str) -> Self:
        values: dict[str, Any] = json.loads(stored)
        values |= {name: tuple(value) for name, value in values.items() if SPECS[name].repeatable}
        return cls(**values)

    def to_json(self, *, verdict_only: bool = False) -> str:
        """What differs from the defaults. With `verdict_only`, equal text means that results can be shared."""
        names = (name for name, spec in SPECS.items() if spec.affects_verdict or not verdict_only)
        changed = {name: value for name in names if (value := getattr(self, name)) != getattr(Options, name)}
        return json.dumps(changed, sort_keys=True)


SPECS: dict[str, Spec] = {field.name: field.metadata["spec"] for field in fields(Options)}


def parse_options(given: Mapping[str, Any]) -> dict[str, Any]:
    values = {}
    for spelling, value in given.items():
        name = spelling.replace("-", "_")
        if name not in SPECS:
            close = difflib.get_close_matches(name, [known for known, spec in SPECS.items() if not spec.hidden], 1)
            raise OptionError(f"there is no option {spelling!r}" + (f"; did you mean {close[0]!r}?" if close else ""))
        try:
            if value is not None:
                values[name] = parse_value(SPECS[name], value)
        except ValueError as error:
            raise OptionError(f"option {name!r}: {error}") from None
    return values
