"""A run's results read column by column, for exports that have no use for a Result of each row."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any

import orjson

from linkcheck.items import COLUMNS, History
from linkcheck.reasons import Verdict
from linkcheck.store.database import Store
from linkcheck.store.runs import Run

CELLS_PER_PAGE = 10_000  # Few enough to stay in the processor's cache.

_VERDICTS = {verdict.value: verdict for verdict in Verdict}


def is_complete(store: Store, run: Run) -> bool:
    """Every row has its result. The Run itself may date from before the crawl."""
    return bool(store.execute("SELECT 1 FROM runs WHERE id = ? AND done = total", (run.id,)))


def read_columns(store: Store, run: Run, *, history: bool) -> Iterator[list[Sequence[Any]]]:
    """Page by page, in input order: our columns, the list's, and then those of the history."""
    past = History._fields if history else ()
    names = ("id", "extra", *COLUMNS, *past)
    select = f"SELECT {', '.join(names)} FROM links INDEXED BY links_by_run WHERE run = ? AND id > ?"
    after, rows = 0, 1 + CELLS_PER_PAGE // (len(names) + len(run.columns))
    while page := store.execute(f"{select} AND verdict IS NOT NULL ORDER BY id LIMIT ?", (run.id, after, rows)):
        after = page[-1][0]
        stored: dict[str, Sequence[Any]] = dict(zip(names, zip(*page, strict=True), strict=True))
        stored["verdict"] = list(map(_VERDICTS.__getitem__, stored["verdict"]))
        stored |= {name: _parsed(stored[name], "[]") for name in ("redirects", "warnings")}
        extras = _parsed(stored["extra"], "{}") if run.columns else []
        of_list = (list(map(dict.get, extras, repeat(name))) for name in run.columns)
        yield [*(stored[name] for name in COLUMNS), *of_list, *(stored[name] for name in past)]


def _parsed(column: Sequence[str | None], empty: str) -> list[Any]:
    if not any(column):
        return [orjson.loads(empty)] * len(column)
    return list(orjson.loads(f"[{','.join([text or empty for text in column])}]"))
