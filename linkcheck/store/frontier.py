"""A run's pending targets, read host by host. A target is pending while a row that names it has no verdict."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import orjson

from linkcheck.store.database import Store

HOSTS_PER_PAGE = 500
OCCURRENCES_PER_PAGE = 1000
NO_LAST_ROW = 2**63 - 1
# Before an address that is fetched as a phone, which makes it another target. No link starts with a space.
ON_PHONE = " mobile "


class Form(NamedTuple):
    """One of a target's addresses."""

    address: str
    on_phone: bool


def forms_in(written: str) -> list[Form]:
    return [Form(line.removeprefix(ON_PHONE), line.startswith(ON_PHONE)) for line in written.split("\n")]


class Occurrence(NamedTuple):
    """A place that names a target."""

    id: int  # Of its row.
    source: str
    line: int
    input: str
    extra: str | None  # JSON.
    spelling: str  # Empty if it is the target's address.
    terms: str | None  # JSON.


class Rows(NamedTuple):
    """The rows whose ids are above `after`, up to `last`."""

    after: int = 0
    last: int = NO_LAST_ROW


class Target(NamedTuple):
    """One distinct thing to fetch. Several addresses, one to a line, are one target whose worst result counts."""

    host: str
    address: str
    rows: Rows  # Its occurrences are the pending ones among these.
    occurrences: int
    has_fragment: bool
    any_occurrence: Occurrence

    @property
    def forms(self) -> list[Form]:
        if self.address[:1] != " " and "\n" not in self.address:
            return [Form(self.address, False)]
        return forms_in(self.address)


_OCCURRENCE = ", ".join(Occurrence._fields)
_PENDING = "FROM links INDEXED BY pending_links WHERE run = ? AND host = ? AND id > ? AND id <= ? AND verdict IS NULL"
_TARGETS = f"SELECT target, count(*), sum(instr(spelling || target, '#')) > 0, {_OCCURRENCE} {_PENDING}"


def last_row(store: Store) -> int:
    """Rows that are added from now on have higher ids."""
    return int(store.execute("SELECT coalesce(max(id), 0) FROM links")[0][0])


def hosts_in_order(store: Store, run_id: int) -> Iterator[tuple[str, int]]:
    """Each host with its number of links, the most first. Those where links were found follow, with 0."""
    after = (-(2**62), "")
    while page := store.execute(
        "SELECT rank, host FROM run_hosts WHERE run = ? AND (rank, host) > (?, ?) ORDER BY rank, host LIMIT ?",
        (run_id, *after, HOSTS_PER_PAGE),
    ):
        yield from ((host, -rank) for rank, host in page)
        after = page[-1]


def pending_targets(store: Store, run_id: int, host: str, rows: Rows, after: str | None, limit: int) -> list[Target]:
    """By address, from the one that follows `after`."""
    found = store.execute(
        f"{_TARGETS} AND target {'>=' if after is None else '>'} ? GROUP BY target ORDER BY target LIMIT ?",
        (run_id, host, *rows, after or "", limit),
    )
    return [_target(host, rows, row) for row in found]


def targets_by_id(store: Store, run_id: int, host: str, rows: Rows, ids: Sequence[int]) -> list[Target]:
    """For a run that finds links. Those that are not pending are left out."""
    found = store.execute(
        f"{_TARGETS} AND target IN (SELECT address FROM targets WHERE id IN (SELECT value FROM json_each(?)))"
        " GROUP BY target",
        (run_id, host, *rows, orjson.dumps(ids).decode()),
    )
    return [_target(host, rows, row) for row in found]


def occurrences_of(store: Store, run_id: int, target: Target) -> Iterator[Occurrence]:
    if target.occurrences == 1:
        yield target.any_occurrence
        return
    after = ("", 0)
    while page := occurrences_after(store, run_id, target, *after, OCCURRENCES_PER_PAGE):
        yield from page
        if len(page) < OCCURRENCES_PER_PAGE:
            return
        after = page[-1].spelling, page[-1].id


def occurrences_after(
    store: Store, run_id: int, target: Target, spelling: str, row_id: int, limit: int
) -> list[Occurrence]:
    """In two steps, since SQLite would not use the index for the pair of spelling and id."""
    select = f"SELECT {_OCCURRENCE} {_PENDING} AND target = ? AND spelling {{}} ? ORDER BY spelling, id LIMIT ?"
    (after, last), where = target.rows, (run_id, target.host)
    page = store.execute(select.format("="), (*where, max(after, row_id), last, target.address, spelling, limit))
    page += store.execute(select.format(">"), (*where, after, last, target.address, spelling, limit - len(page)))
    return list(map(Occurrence._make, page))


def delete_frontier(store: Store, run_id: int) -> None:
    """What only an unfinished run needs."""
    for table in ("run_hosts", "targets", "repeats"):
        store.execute(f"DELETE FROM {table} WHERE run = ?", (run_id,))


def _target(host: str, rows: Rows, row: Sequence[Any]) -> Target:
    return Target(host, row[0], rows, row[1], bool(row[2]), Occurrence._make(row[3:]))
