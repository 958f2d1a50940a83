"""What a Dask worker does: the ordinary crawl of one part, in a temporary store."""

import os
import pickle
import tempfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from linkcheck.errors import LinkcheckError
from linkcheck.items import Link, Result
from linkcheck.launch.in_child import crawl_in_child
from linkcheck.options import Options
from linkcheck.processes.parent import ChildEnded
from linkcheck.store.database import Store
from linkcheck.store.notes import notes_with_topics
from linkcheck.store.results import read_results
from linkcheck.store.runs import create_run
from linkcheck.version import VERSION


class Part(NamedTuple):
    options: Options
    trusted: bool
    spider: str
    settings: dict[str, Any]
    links: dict[int, Link]  # By their ids in the whole run.


class Outcome(NamedTuple):
    results: list[Result]  # With those ids.
    problem: str | None
    complete: bool
    notes: Sequence[tuple[str, str]] = ()  # For the summary, each with its topic.


def pack(value: Part | Outcome) -> bytes:
    """Dask would otherwise walk through every link, and its scheduler would hold each as objects."""
    return zlib.compress(pickle.dumps(value), 1)


def unpack(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))


def crawl_part(version: str, packed: bytes) -> bytes:
    from distributed import get_worker

    if version != VERSION:
        return pack(Outcome([], f"a worker has linkcheck {VERSION}, and this machine {version}", False))
    part: Part = unpack(packed)
    worker, problem = get_worker(), None
    if (to := part.options.to) and "://" not in to and not os.path.isdir(to):
        # The caller has made it. Making another here would leave the objects where nobody looks.
        return pack(Outcome([], f"a worker has no folder {to}; name a bucket, or a folder that all share", False))
    # Dask clears its own folder after a worker that was killed.
    with (
        tempfile.TemporaryDirectory(prefix="linkcheck-", dir=worker.local_directory) as folder,
        Store(os.path.join(folder, "part.db")) as store,
    ):
        run = create_run(store, replace(part.options, db=store.path), part.links.values(), trusted=part.trusted)
        try:
            for _ in crawl_in_child(run, spider=part.spider, settings=part.settings, stop=_Unwanted(worker)):
                pass
        except ChildEnded:
            raise  # For Dask to try again.
        except LinkcheckError as error:
            problem = str(error)
        finally:
            run.release()
        results, notes = list(read_results(store, run.id)), notes_with_topics(store, run.id)
    ids = list(part.links)
    for result in results:
        result.id, result.replayed = ids[result.id - 1], False  # A new store numbers its inputs from 1.
    return pack(Outcome(results, problem, len(results) == len(ids), notes))


class _Unwanted:
    """Dask cannot stop a running task. One whose client has gone would double the load on its hosts after a resume."""

    def __init__(self, worker: Any) -> None:
        self._task = worker.state.tasks[worker.get_current_task()]

    def is_set(self) -> bool:
        return bool(self._task.state == "cancelled")
