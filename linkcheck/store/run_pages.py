"""A run's counts and a page of its results, under a filter. With no filter they cost the same for a run of any size."""

from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple

import orjson

from linkcheck.items import Result
from linkcheck.reasons import WORST_FIRST, Reason, Verdict
from linkcheck.store.database import Store
from linkcheck.store.results import select_results
from linkcheck.store.search import fold, phrases, slices

# What the search looks in. SQLite's own `lower` knows only ASCII, and is many times quicker than a call to Python.
_SHOWN = (
    "input || char(10) || source || char(10) || message || char(10) || coalesce(final_url, '') || char(10)"
    " || iif(extra IS NULL, '', (SELECT coalesce(group_concat(value, char(10)), '') FROM json_each(extra)))"
)
_FOUND = (
    "(SELECT instr(iif(length(shown) = length(CAST(shown AS BLOB)), lower(shown), fold(shown)), ?)"
    f" FROM (SELECT {_SHOWN} AS shown LIMIT 1))"
)


class Filter(NamedTuple):
    verdicts: Collection[Verdict] = ()  # None of them means all.
    reason: Reason | None = None
    trend: str | None = None
    containing: str = ""


class Counts(Counter[tuple[Reason, str]]):
    """By reason and trend, which is '' for none."""

    def under(self, wanted: Filter) -> "Counts":
        return Counts(
            {
                (reason, trend): links
                for (reason, trend), links in self.items()
                if reason.verdict in (wanted.verdicts or Verdict)
                and wanted.reason in (None, reason)
                and wanted.trend in (None, trend)
            }
        )

    @property
    def verdicts(self) -> dict[Verdict, int]:
        """Every one, the worst first."""
        return {verdict: self.under(Filter([verdict])).total() for verdict in WORST_FIRST}

    @property
    def reasons(self) -> Counter[Reason]:
        return sum((Counter({reason: links}) for (reason, _), links in self.items()), Counter())

    @property
    def trends(self) -> Counter[str]:
        return sum((Counter({trend: links}) for (_, trend), links in self.items() if trend), Counter())


def count(store: Store, run_id: int, containing: str = "") -> Counts:
    """Of the results that the run has so far."""
    if phrases(containing):
        where, values = _where(store, run_id, Filter(containing=containing))
        sql = f"SELECT reason, coalesce(link_trend, ''), count(*) FROM links WHERE {where} GROUP BY 1, 2"
    else:
        values = [run_id]
        sql = (
            "SELECT reason, trend, links FROM run_counts WHERE run = ?1 UNION ALL SELECT 'ok', '',"
            " done - (SELECT coalesce(sum(links), 0) FROM run_counts WHERE run = ?1) FROM runs WHERE id = ?1"
        )
    return Counts({(Reason(reason), trend): links for reason, trend, links in store.execute(sql, values) if links})


def worst_first(store: Store, run_id: int, wanted: Filter, counts: Counts, offset: int, limit: int) -> list[Result]:
    """`counts` are those for the filter's text."""
    results = []
    for verdict, skip, take in slices(counts.under(wanted).verdicts, offset, limit):
        where, values = _where(store, run_id, wanted._replace(verdicts=[verdict]))
        results += select_results(store, f"{where} ORDER BY id LIMIT ? OFFSET ?", *values, take, skip)
    return results


def matching_ids(store: Store, run_id: int, wanted: Filter) -> set[int]:
    where, values = _where(store, run_id, wanted)
    return set(orjson.loads(store.execute(f"SELECT json_group_array(id) FROM links WHERE {where}", values)[0][0]))


def in_order(
    store: Store, run_id: int, wanted: Filter, after: int, limit: int, *, with_pending: bool
) -> list[tuple[int, bool]]:
    """The id of each row that matches or, `with_pending`, may yet match; and whether it has its result."""
    where, values = _where(store, run_id, wanted)
    return store.execute(
        "SELECT id, verdict IS NOT NULL FROM links INDEXED BY links_by_run"
        f" WHERE run = ? AND id > ? AND iif(verdict IS NULL, ?, {where}) ORDER BY id LIMIT ?",
        (run_id, after, with_pending, *values, limit),
    )


def _where(store: Store, run_id: int, wanted: Filter) -> tuple[str, list[Any]]:
    verdicts = [Verdict(verdict) for verdict in wanted.verdicts or Verdict]
    where = f"run = ? AND verdict IN ({', '.join(repr(verdict.value) for verdict in verdicts)})"
    if Verdict.OK not in verdicts:
        where += " AND verdict != 'ok'"  # In these words, so that SQLite takes the index of such rows.
    conditions = [("reason = ?", wanted.reason), ("link_trend = ?", wanted.trend)]
    conditions += [(_FOUND, phrase) for phrase in phrases(wanted.containing)]
    if wanted.containing:
        store.db.conn.create_function("fold", 1, fold, deterministic=True)
    given = [(sql, value) for sql, value in conditions if value]
    return " AND ".join([where, *(sql for sql, _ in given)]), [run_id, *(value for _, value in given)]
