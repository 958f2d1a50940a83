"""A run's results, gathered by the target that they are about."""

from typing import NamedTuple

from linkcheck.items import Result
from linkcheck.reasons import Reason
from linkcheck.store.database import Store
from linkcheck.store.results import select_results

# A missing page is one fault whatever the fragments of its links, and each missing anchor is a fault of its own.
_TARGET = (
    "iif(url IS NULL, input, iif(reason = 'missing_anchor' OR NOT instr(url, '#'), url,"
    " substr(url, 1, instr(url, '#') - 1)))"
)


class Places(NamedTuple):
    target: str
    total: int
    first: list[Result]


def target_of_result(result: Result) -> str:
    """What `commonest_targets` would file it under."""
    if result.url is None:
        return result.input
    return result.url if result.reason == "missing_anchor" else result.url.partition("#")[0]


def commonest_targets(store: Store, run_id: int, reason: Reason, limit: int, places: int) -> tuple[list[Places], int]:
    """Those with the most rows of this reason, each with its first places; and how many such targets there are."""
    rows = store.execute(
        "SELECT name, count(*), group_concat(iif(place <= ?, id, NULL)), count(*) OVER () FROM ("
        f" SELECT id, {_TARGET} AS name, row_number() OVER (PARTITION BY {_TARGET} ORDER BY source, line, id) AS place"
        " FROM links WHERE run = ? AND reason = ?) GROUP BY name ORDER BY 2 DESC, name LIMIT ?",
        (places, run_id, reason, limit),
    )
    first = "id IN (SELECT value FROM json_each(?)) ORDER BY source, line, id"
    targets = [Places(name, total, select_results(store, first, f"[{ids}]")) for name, total, ids, _ in rows]
    return targets, rows[0][3] if rows else 0
