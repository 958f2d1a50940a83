"""A run's pending inputs, read in slices to be checked elsewhere."""

from typing import NamedTuple

import orjson

from linkcheck.items import Link
from linkcheck.store.database import Store

_SELECT = (
    "SELECT target, id, source, line, input, extra FROM links INDEXED BY pending_links"
    " WHERE run = ? AND host = ? AND verdict IS NULL AND {} ORDER BY target, id LIMIT ?"
)


class Position(NamedTuple):
    """How far a host's inputs have been read."""

    host: str
    target: str = ""
    id: int = 0


def read_slice(
    store: Store, run_id: int, after: Position, size: int, most: int
) -> tuple[dict[int, Link], Position | None]:
    """About `size` of a host's inputs by id, and where to go on, if anywhere.

    Copies of one link stay together, so that it is fetched once, unless the slice would then hold more than `most`.
    """
    host, target, id_ = after
    same_link = _SELECT.format("target = ? AND id > ?")
    rows = store.execute(same_link, (run_id, host, target, id_, most))
    if len(rows) < size:
        rows += store.execute(_SELECT.format("target > ?"), (run_id, host, target, size - len(rows)))
        if len(rows) == size:
            rows += store.execute(same_link, (run_id, host, *rows[-1][:2], max(0, most - size)))
    links = {
        id_: Link(source, line, given, orjson.loads(extra) if extra else None, tuple(target.split("\n")))
        for target, id_, source, line, given, extra in rows
    }
    return links, Position(host, *rows[-1][:2]) if len(rows) >= min(size, most) else None
