"""A run's pending links, read host by host."""

from collections.abc import Iterator
from typing import NamedTuple

from linkcheck.store.database import Store

HOSTS_PER_PAGE = 500
COPIES_PER_PAGE = 1000


class Input(NamedTuple):
    id: int
    source: str
    line: int
    input: str
    extra: str | None


class Pending(NamedTuple):
    """One distinct link, which is fetched once for all its inputs."""

    target: str
    copies: int
    first: Input


def hosts_in_order(store: Store, run_id: int) -> Iterator[tuple[str, int]]:
    """Each host with its number of links, the most first."""
    after = (-(2**62), "")
    while page := store.execute(
        "SELECT rank, host FROM run_hosts WHERE run = ? AND (rank, host) > (?, ?) ORDER BY rank, host LIMIT ?",
        (run_id, *after, HOSTS_PER_PAGE),
    ):
        yield from ((host, -rank) for rank, host in page)
        after = page[-1]


def pending_links(store: Store, run_id: int, host: str, after: str | None, limit: int) -> list[Pending]:
    rows = store.execute(
        "SELECT target, count(*), min(id), source, line, input, extra FROM links INDEXED BY pending_links"
        f" WHERE run = ? AND host = ? AND target {'>=' if after is None else '>'} ? AND verdict IS NULL"
        " GROUP BY target ORDER BY target LIMIT ?",
        (run_id, host, after or "", limit),
    )
    return [Pending(row[0], row[1], Input._make(row[2:])) for row in rows]


def inputs_of(store: Store, run_id: int, host: str, link: Pending) -> Iterator[Input]:
    yield link.first
    after = link.first.id
    while link.copies > 1 and (
        page := store.execute(
            "SELECT id, source, line, input, extra FROM links INDEXED BY pending_links"
            " WHERE run = ? AND host = ? AND target = ? AND id > ? AND verdict IS NULL ORDER BY id LIMIT ?",
            (run_id, host, link.target, after, COPIES_PER_PAGE),
        )
    ):
        yield from map(Input._make, page)
        after = page[-1][0]
