"""Archiving one list that someone has left in a folder or a bucket."""

import os
import posixpath
import secrets
import tempfile
import threading
from collections import Counter
from contextlib import closing
from dataclasses import replace
from typing import Any

import orjson

from linkcheck.archive import ARCHIVE_SPIDER
from linkcheck.archive.names import ENDING, NamedLinks, fit
from linkcheck.archive.storage import MAX_FILE_NAME, Entry, Storage, open_destination
from linkcheck.errors import InputError, LinkcheckError
from linkcheck.items import timestamp
from linkcheck.launch.in_child import crawl_in_child
from linkcheck.lists import read_list
from linkcheck.lists.limits import STRANGER
from linkcheck.options import Options
from linkcheck.runs import owe_outputs
from linkcheck.store.database import Store
from linkcheck.store.results import read_results
from linkcheck.store.runs import Run, claim_same_run, create_run, delete_run, get_run

LIST_ENDINGS = (".txt", ".txt.gz")
MAX_FOLDER_BYTES = 512  # Leaves room for any usual name in a bucket's key.
_BYTES_PER_ROW = 1000  # A guess, on the high side.


def archive_list(
    inbox: Storage, entry: Entry, options: Options, stop: threading.Event | None = None, **settings: Any
) -> str:
    """Store the list's objects and then its manifest, and sum them up in a line. The list itself is left alone."""
    folder, name = posixpath.split(entry.name)
    _check(entry, folder)
    options = replace(options, to=f"{options.to}/{folder}" if folder else options.to)
    storage = open_destination(options.to)
    with Store(options.db) as store:
        run = _load(store, inbox, entry, options, storage)
        try:
            owe_outputs(store, run)  # Its manifest.
            if not run.finished_at:
                with closing(crawl_in_child(run, spider=ARCHIVE_SPIDER, settings=settings, stop=stop)) as crawl:
                    for _ in crawl:
                        pass
            if not ((ended := get_run(store, run.id)) and ended.finished_at):
                raise LinkcheckError("the run ended before all its links were archived")
            summary = _write_manifest(store, run, storage, name)
            delete_run(store, run.id)
        finally:
            run.release()
    return summary


def _check(entry: Entry, folder: str) -> None:
    """A bucket's keys are any text, and whoever sends a list chooses its key."""
    if not entry.name.isprintable() or "\\" in entry.name or {"", ".", ".."} & set(entry.name.split("/")):
        raise InputError("its name is not a plain path; rename it")
    if f"{ENDING}/" in entry.name:
        raise InputError("its folder is named like an object, and could take one's place; rename it")
    if len(folder.encode()) > MAX_FOLDER_BYTES or max(map(len, folder.encode().split(b"/"))) > MAX_FILE_NAME:
        raise InputError("the name of its folder is too long; rename it")
    if entry.size > STRANGER.bytes:
        raise InputError(f"it is larger than {STRANGER.bytes // 10**6} MB; split it")


def _load(store: Store, inbox: Storage, entry: Entry, options: Options, storage: Storage) -> Run:
    """A run that a worker with the same store left unfinished, or else a new one."""
    with tempfile.TemporaryDirectory(prefix="linkcheck-") as scratch:
        inbox.copy_out(entry.name, copy := os.path.join(scratch, "list"))
        with open(copy, "rb") as file:

            def links() -> NamedLinks:
                return NamedLinks(read_list(file, entry.name, options, trusted=False), options.name_format, storage)

            earlier = claim_same_run(store, options, links(), trusted=False)
            return earlier or create_run(store, options, links(), trusted=False)


def _write_manifest(store: Store, run: Run, storage: Storage, list_name: str) -> str:
    # With the time, since a list of this name may come every day.
    moment = timestamp().replace("-", "").replace(":", "")
    name = fit(list_name, f".{moment}-{secrets.token_hex(2)}.manifest.jsonl", storage.room)
    verdicts: Counter[str] = Counter()
    with storage.creating(name, run.total * _BYTES_PER_ROW) as file:
        for result in read_results(store, run.id):
            file.write(orjson.dumps(result.row(), option=orjson.OPT_APPEND_NEWLINE))
            verdicts[result.verdict] += 1
    counts = "".join(f", {count:,} {verdict}" for verdict, count in verdicts.most_common())
    return f"{run.total:,} link{'s' * (run.total != 1)}{counts}; see {storage.address}/{name}"
