"""What new links bring to a run that finds links: new targets, and further places that name known ones."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson

from linkcheck.store.database import Store


@dataclass
class Added:
    rows_by_host: Counter[str] = field(default_factory=Counter)
    targets_by_host: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # If the run finds links.
    rows_after: int | None = None  # Set if those targets have had rows before: the new rows' ids are above this.


class Growth:
    """Use it within one transaction, and end with `save`."""

    def __init__(self, store: Store, run_id: int, addresses: Iterable[str], added: Added) -> None:
        self._store, self._run_id, self._added = store, run_id, added
        asked = list(set(addresses))
        # As one value, since each fetched row makes this thread wait for Python's lock.
        [(known, self._last_id)] = store.execute(
            "SELECT json_group_array(json_array(key, targets.id, notable)), (SELECT coalesce(max(id), 0) FROM targets)"
            " FROM json_each(?) CROSS JOIN targets ON run = ? AND address = value",
            (orjson.dumps(asked).decode(), run_id),
        )
        targets = orjson.loads(known)
        self.ids: dict[str, int] = {asked[number]: id_ for number, id_, _ in targets}
        self.faultless: set[str] = {
            asked[number] for number, _, notable in targets if notable == 0
        }  # Of those answered.
        self.repeats: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)  # By source.
        self._targets: list[tuple[Any, ...]] = []

    def add_target(self, host: str, address: str, *, trusted: bool, depth: int) -> None:
        self.ids[address] = self._last_id = self._last_id + 1
        self._targets.append((self._last_id, self._run_id, host, address, int(trusted), depth))
        self._added.targets_by_host[host].append(self._last_id)

    def save(self) -> None:
        packed = [(self._run_id, source, pack(places)) for source, places in self.repeats.items() if places]
        insert = self._store.execute_values
        insert("INSERT INTO targets (id, run, host, address, trusted, depth) VALUES {values}", self._targets)
        insert("INSERT INTO repeats (run, source, places) VALUES {values}", packed)


def pack(places: Sequence[Sequence[Any]]) -> bytes:
    return zlib.compress(orjson.dumps(places), 1)


def unpack(places: bytes) -> Any:
    return orjson.loads(zlib.decompress(places))
