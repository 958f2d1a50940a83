"""A run's pending inputs, read in slices to be checked elsewhere."""

from typing import NamedTuple

from linkcheck.items import Link
from linkcheck.store.database import Store
from linkcheck.store.frontier import Occurrence, Rows, Target, occurrences_after, pending_targets
from linkcheck.store.links import stored_link


class Position(NamedTuple):
    """How far a host's inputs have been read."""

    host: str
    target: Target | None = None
    last: Occurrence | None = None  # Set if that target has further occurrences.


def read_slice(
    store: Store, run_id: int, after: Position, size: int, most: int
) -> tuple[dict[int, Link], Position | None]:
    """About `size` of a host's inputs by id, and where to go on, if anywhere.

    A target's occurrences stay together, so that it is fetched once, unless the slice would then hold more than `most`.
    """
    host, begun, last = after
    targets = pending_targets(store, run_id, host, Rows(), begun and begun.address, size)
    links: dict[int, Link] = {}
    for target in [begun, *targets] if begun and last else targets:
        room, cursor = most - len(links), (last.spelling, last.id) if last and target is begun else ("", 0)
        is_single = target.occurrences == 1 and target is not begun
        page = [target.any_occurrence] if is_single else occurrences_after(store, run_id, target, *cursor, room)
        for row_id, source, line, given, extra, spelling, terms in page:
            links[row_id] = stored_link(source, line, given, extra, spelling or target.address, terms)
        if len(page) == room or len(links) >= size:
            return links, Position(host, target, page[-1] if len(page) == room else None)
    return links, Position(host, targets[-1]) if len(targets) == size else None
