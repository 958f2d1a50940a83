"""Writing results, and reading them back."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

import orjson

from linkcheck.items import History, Result, timestamp
from linkcheck.reasons import Finding, Reason, Verdict
from linkcheck.store.database import Store
from linkcheck.store.frontier import delete_frontier
from linkcheck.store.history import histories_with, remember

RESULTS_PER_PAGE = 2000

ANSWER = (
    *("url", "verdict", "reason", "message", "detail", "status", "final_url", "redirects", "warnings", "suggestion"),
    *("content_type", "size", "response_ms", "checked_at"),
)
_STORED = ("extra", *ANSWER, *History._fields)
_UPDATE = (
    f"UPDATE links SET {', '.join(f'{name} = answer.column{n}' for n, name in enumerate(_STORED, 2))}"
    " FROM (VALUES {values}) AS answer WHERE links.id = answer.column1 AND links.run = %d AND links.verdict IS NULL"
)
_SELECT = f"SELECT id, run, source, line, input, {', '.join(_STORED)} FROM links"
_NOT_CHECKED = Finding(Reason.NOT_CHECKED, "Not checked: the run has not reached this row.")
_VERDICTS = {verdict.value: verdict for verdict in Verdict}
_REASONS = {reason.value: reason for reason in Reason}


def record(store: Store, results: Sequence[Result]) -> None:
    """Store results by their `id` and `run`. An input that has a result already keeps it."""
    by_run = defaultdict(list)
    for result in results:
        by_run[result.run].append(result)
    with store.transaction():
        for run_id, of_run in by_run.items():
            answers = list(map(_answer, of_run, histories_with(store, of_run)))
            fresh = _pending_among(store, [result.id for result in of_run])
            stored = store.execute_values(_UPDATE % run_id, answers)
            remember(store, fresh)
            count_done(store, run_id, stored)


def count_done(store: Store, run_id: int, newly_done: int) -> None:
    finished = store.execute(
        "UPDATE runs SET done = done + :n, finished_at = coalesce(finished_at, iif(done + :n >= total, :now, NULL))"
        " WHERE id = :run RETURNING finished_at",
        {"n": newly_done, "now": timestamp(), "run": run_id},
    )
    if finished and finished[0][0]:
        delete_frontier(store, run_id)


def read_results(
    store: Store, run_id: int, *, verdicts: Collection[Verdict] = tuple(Verdict), after: int = 0
) -> Iterator[Result]:
    """A run's stored results in input order, from the one after the result whose `id` is `after`."""
    wanted = ", ".join(f"'{Verdict(verdict)}'" for verdict in verdicts)
    while page := select_results(
        store, f"run = ? AND id > ? AND verdict IN ({wanted}) ORDER BY id LIMIT ?", run_id, after, RESULTS_PER_PAGE
    ):
        yield from page
        after = page[-1].id


def read_rows(store: Store, run_id: int) -> Iterator[Result]:
    """A row for each of a run's inputs, in their order. One that has no result yet says so."""
    after = 0
    while page := store.execute(
        f"{_SELECT} WHERE run = ? AND id > ? ORDER BY id LIMIT ?", (run_id, after, RESULTS_PER_PAGE)
    ):
        yield from (_result(row) if row[7] else _unchecked(row) for row in page)
        after = page[-1][0]


def results_by_id(store: Store, ids: Sequence[int]) -> list[Result]:
    return select_results(store, "id IN (SELECT value FROM json_each(?))", orjson.dumps(ids).decode())


def select_results(store: Store, where: str, *parameters: Any) -> list[Result]:
    """For this package's own queries: `where` is SQL."""
    return list(map(_result, store.execute(f"{_SELECT} WHERE {where}", parameters)))


def count_warnings(store: Store, run_id: int) -> dict[str, int]:
    warnings = "SELECT value, count(*) FROM links, json_each(warnings) WHERE run = ? AND warnings IS NOT NULL"
    return dict(store.execute(f"{warnings} GROUP BY 1 ORDER BY 2 DESC, 1", (run_id,)))


def any_reply(store: Store, run_id: int) -> bool:
    return bool(store.execute("SELECT 1 FROM links WHERE run = ? AND status IS NOT NULL LIMIT 1", (run_id,)))


def examples(store: Store, run_id: int, reason: Reason, limit: int) -> list[Result]:
    return select_results(store, "run = ? AND reason = ? ORDER BY id LIMIT ?", run_id, reason, limit)


def examples_of_warning(store: Store, run_id: int, warning: str, limit: int) -> list[Result]:
    return select_results(store, "run = ? AND instr(warnings, ?) ORDER BY id LIMIT ?", run_id, f'"{warning}"', limit)


def _pending_among(store: Store, ids: list[int]) -> list[int]:
    [(pending,)] = store.execute(
        "SELECT json_group_array(id) FROM links WHERE id IN (SELECT value FROM json_each(?)) AND verdict IS NULL",
        (orjson.dumps(ids).decode(),),
    )
    return list(orjson.loads(pending))


def _answer(r: Result, history: History) -> tuple[Any, ...]:
    return (
        *(r.id, _json(r.extra), r.url, str(r.verdict), str(r.reason), r.message, r.detail, r.status, r.final_url),
        *(_json(r.redirects), _json(r.warnings), r.suggestion, r.content_type, r.size, r.response_ms, r.checked_at),
        *history,
    )


def _json(value: Any) -> str | None:
    return orjson.dumps(value, default=str).decode() if value else None


def _unchecked(row: Sequence[Any]) -> Result:
    id_, run, source, line, given, extra = row[:6]
    facts = {"source": source, "line": line, "input": given, "extra": orjson.loads(extra) if extra else {}}
    return Result.of(_NOT_CHECKED, id=id_, run=run, checked_at="", history=History(), replayed=True, **facts)


def _result(row: Sequence[Any]) -> Result:
    return Result(
        id=row[0],
        run=row[1],
        source=row[2],
        line=row[3],
        input=row[4],
        extra=orjson.loads(row[5]) if row[5] else {},
        url=row[6],
        verdict=_VERDICTS[row[7]],
        reason=_REASONS[row[8]],
        message=row[9],
        detail=row[10],
        status=row[11],
        final_url=row[12],
        redirects=orjson.loads(row[13]) if row[13] else [],
        warnings=orjson.loads(row[14]) if row[14] else [],
        suggestion=row[15],
        content_type=row[16],
        size=row[17],
        response_ms=row[18],
        checked_at=row[19],
        history=History._make(row[20:]),
        replayed=True,
    )
