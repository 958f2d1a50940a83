"""The terminal's list of the failing links that were found in documents or on a site: each target, then its places."""

import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import click

from linkcheck.items import FOUND_COLUMN, Result
from linkcheck.reasons import Reason
from linkcheck.reports.terminal import printable
from linkcheck.store.database import Store
from linkcheck.store.places import commonest_targets
from linkcheck.urls import local_path

TARGETS_PER_CAUSE = 20
PLACES_PER_TARGET = 5


def lines_by_target(store: Store, run_id: int, reason: Reason) -> Iterator[str]:
    targets, count = commonest_targets(store, run_id, reason, TARGETS_PER_CAUSE, PLACES_PER_TARGET)
    for target, total, first in targets:
        yield f"  {printable(shown_target(target), 200)}" + f"  ({total:,} places)" * (total > 1)
        advice = f" Try {first[0].suggestion}" if first[0].suggestion else ""
        yield click.style(f"      {printable(first[0].message + advice, 400)}", dim=True)
        yield from (f"      {printable(place_of(result), 300)}" for result in first)
        if total > len(first):
            yield f"      and {total - len(first):,} more"
    if more := count - len(targets):
        yield f"  and {more:,} more target{'s' * (more > 1)}; linkcheck report {run_id} -o report.html has them all"


def place_of(result: Result) -> str:
    """As editors and terminals take it: file:line:column, as far as those are known."""
    numbers = (result.line, result.extra.get(FOUND_COLUMN)) if result.line else ()
    if not (place := ":".join(str(number) for number in numbers if number)):
        return result.source
    # Joined to a page's address, the numbers would become part of it for whoever clicks or copies it.
    return f"{result.source} ({place})" if "://" in result.source else f"{result.source}:{place}"


@lru_cache(maxsize=4096)
def shown_target(target: str) -> str:
    """A local one as a path from the working directory."""
    address, mark, fragment = target.partition("#")
    with suppress(ValueError):  # Windows has no path from one drive to another.
        if address.startswith("file:///") and (path := local_path(address)):
            return min(os.path.relpath(path), path, key=len) + mark + fragment
    return target
