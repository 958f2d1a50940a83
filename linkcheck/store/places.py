"""A run's results, gathered by the target that they are about."""

from collections.abc import Iterator
from typing import NamedTuple

from linkcheck.items import Result, Terms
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


def repairable_by_source(store: Store, run_id: int, *, all_broken: bool) -> Iterator[tuple[str, list[Result]]]:
    """The results that have a suggestion, and with `all_broken` the other broken ones too.

    Left out are the rows of a redirect map, whose links are old on purpose.
    """
    for source, ids in store.execute(
        "SELECT source, json_group_array(id) FROM links"
        " WHERE run = ? AND (suggestion IS NOT NULL OR (? AND verdict = 'broken'))"
        f" AND coalesce(json_extract(terms, '$[{Terms._fields.index('expected')}]'), '') = ''"
        " GROUP BY source ORDER BY source",
        (run_id, all_broken),
    ):
        yield source, select_results(store, "id IN (SELECT value FROM json_each(?)) ORDER BY line, id", ids)


def run_began(store: Store, run_id: int) -> float:
    """In Unix time."""
    began = "SELECT coalesce(began, strftime('%s', created_at)) FROM runs WHERE id = ?"
    return float(store.execute(began, (run_id,))[0][0])
