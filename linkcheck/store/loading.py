"""Loading a run's links, with the digest by which --resume knows them again."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from hashlib import sha256
from itertools import chain, islice
from typing import Any

import orjson

from linkcheck.items import FOUND_COLUMN, Link, timestamp
from linkcheck.options import Options
from linkcheck.store.database import Store
from linkcheck.store.inserter import Inserter
from linkcheck.store.links import add_links, insertions_of
from linkcheck.store.lists import keep_list
from linkcheck.urls import mask_password

LINKS_PER_BATCH = 5000  # Digests depend on it, so another number would keep a stopped run from being resumed.
SOURCES_IN_TITLE = 5
LINKS_PER_RANKING = 500_000  # So that other writers get their turn.

_PENDING = "FROM links INDEXED BY pending_links WHERE run = :run AND verdict IS NULL AND host >= :first"


def load(store: Store, run_id: int, options: Options, links: Iterable[Link], trusted: bool) -> None:
    """The run counts as loaded only once all of them are in."""
    digest = sha256()
    sources: dict[str, None] = {}
    columns: dict[str, None] = {FOUND_COLUMN: None} if options.finds_links else {}
    with closing(Inserter(store)) as inserter:
        for batch, digested in _batches(links):
            digest.update(digested)
            of_source, _, _, extras, *_, ends = zip(*batch, strict=True)
            if len(sources) <= SOURCES_IN_TITLE:
                sources |= dict.fromkeys(of_source)
            columns |= dict.fromkeys(chain.from_iterable(filter(None, extras)))
            for read in filter(None, ends):
                keep_list(store, run_id, read)
            if options.finds_links:
                with store.transaction():
                    add_links(store, run_id, options, batch, trusted=trusted)
            else:
                inserter.add(insertions_of(run_id, options, batch), len(digested))
        inserter.finish()
    _rank_hosts(store, run_id)
    title = ", ".join(
        [*map(mask_password, islice(sources, SOURCES_IN_TITLE)), *["…"] * (len(sources) > SOURCES_IN_TITLE)]
    )
    store.execute(
        "UPDATE runs SET title = :title, digest = :digest, columns = :columns, loaded_at = :now,"
        " finished_at = iif(total, NULL, :now) WHERE id = :run",
        {
            "title": title,
            "digest": digest.hexdigest(),
            "columns": json.dumps(list(columns)),
            "now": timestamp(),
            "run": run_id,
        },
    )


def digest_of(links: Iterable[Link]) -> str:
    digest = sha256()
    for _, digested in _batches(links):
        digest.update(digested)
    return digest.hexdigest()


def _rank_hosts(store: Store, run_id: int) -> None:
    """The store counts their links, since a list may have more hosts than memory should hold."""
    span = {"run": run_id, "first": ""}
    rank = f"INSERT INTO run_hosts SELECT run, -count(*), host {_PENDING} {{}} GROUP BY host"
    while further := store.execute(f"SELECT host {_PENDING} ORDER BY host LIMIT 1 OFFSET {LINKS_PER_RANKING}", span):
        [(last,)] = further
        store.execute(rank.format("AND host <= :last"), span | {"last": last})
        span["first"] = last + "\0"
    store.execute(rank.format(""), span)


def _batches(links: Iterable[Link]) -> Iterator[tuple[list[Link], bytes]]:
    """Each with what stands for it in the digest."""
    links = iter(links)
    while batch := list(islice(links, LINKS_PER_BATCH)):
        try:
            digested = _digested(batch)
        except TypeError:
            batch = [Link._make((*map(_storable, link[:5]), *link[5:])) for link in batch]
            digested = _digested(batch)
        yield batch, digested


def _digested(batch: list[Link]) -> bytes:
    """Without the source's name, which changes with the folder that the command is run from."""
    return orjson.dumps([link[1:5] for link in batch], default=str)


def _storable(value: Any) -> Any:
    """Without the lone surrogates and endless integers that Python and JSON allow and UTF-8 and SQLite do not."""
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if isinstance(value, dict):
        return {_storable(str(name)): _storable(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return tuple(map(_storable, value))
    return str(value) if isinstance(value, int) and not -(2**63) <= value < 2**63 else value
