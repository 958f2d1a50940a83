"""The options that a client's run is checked with."""

from dataclasses import replace

from linkcheck.options import Options
from linkcheck.options.site import SITE_OPTIONS
from linkcheck.service.config import CLIENT_OPTIONS, READING_OPTIONS

_RUNS_OWN = frozenset({*CLIENT_OPTIONS, *READING_OPTIONS, *SITE_OPTIONS, "internal"})


def as_of_now(stored: Options, operators: Options) -> Options:
    """What its client chose, on top of the operator's present options."""
    return replace(operators, **{name: getattr(stored, name) for name in _RUNS_OWN})
