"""Sorting what the user named into lists and documents. Every check comes through here, so it imports little."""

import glob
import os
import re
from collections.abc import Iterable

from linkcheck.documents.formats import format_of
from linkcheck.errors import InputError
from linkcheck.urls import local_path

WILDCARD = re.compile(r"[*?[]")
_LIST_ENDING = re.compile(r"\.(?:txt|csv|tsv|jsonl?|ndjson|xlsx?|xlsm|ods|xml|gz)$", re.IGNORECASE)


def is_glob(path: str) -> bool:
    return bool(WILDCARD.search(path)) and not os.path.lexists(path)


def sort_names(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """The lists; and the paths of documents, folders and globs of documents."""
    lists, documents = [], []
    for name in names:
        path = local_path(name)
        if path and is_glob(path) and _LIST_ENDING.search(path):
            if not (matches := sorted(glob.glob(path, recursive=True))):
                raise InputError(f"no file matches {name}")
            lists += matches
        elif path and (format_of(path) or os.path.isdir(path) or is_glob(path)):
            documents.append(path)
        else:
            lists.append(name)
    return lists, documents
