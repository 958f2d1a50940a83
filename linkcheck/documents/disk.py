"""The files that documents may name. A path here is absolute, with forward slashes on every system."""

import os
import sys
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum
from urllib.parse import quote

from linkcheck.documents.formats import Format


class Kind(Enum):
    FILE = "file"
    FOLDER = "folder"


def full_path(name: str) -> str:
    return os.path.abspath(name).replace(os.sep, "/")


def within(folder: str, path: str) -> bool:
    return path == folder or path.startswith(folder.removesuffix("/") + "/")


def joined(folder: str, name: str) -> str:
    return f"{folder.removesuffix('/')}/{name}"


def file_url(path: str) -> str:
    return "file:///" + quote(os.fsencode(path.removeprefix("/")), safe="/:@!$&'()*+,;=")


class Disk:
    """Names are looked up in their folder's listing, so their letter case counts on every system."""

    def __init__(self, roots: Iterable[str], named: Iterable[str] = ()) -> None:
        """No file outside the roots is opened, unless the user named it."""
        self.roots = frozenset(roots)
        self._real_roots = frozenset(full_path(os.path.realpath(root)) for root in self.roots)
        self._named = frozenset(named)
        self._listings: dict[str, dict[str, Kind]] = {}
        self._real_paths: dict[str, str] = {}

    def root_of(self, path: str) -> str | None:
        return _among_parents(path, self.roots)

    def listing(self, folder: str) -> dict[str, Kind]:
        if folder not in self._listings:
            self._listings[folder] = self._list(folder)
        return self._listings[folder]

    def kind(self, path: str) -> Kind | None:
        if (folder := self.root_of(path)) is None:
            return None
        kind: Kind | None = Kind.FOLDER
        for name in filter(None, path[len(folder) :].split("/")):
            if kind is not Kind.FOLDER:
                return None
            kind, folder = self.listing(folder).get(name), joined(folder, name)
        return kind

    def real_path(self, path: str) -> str:
        if path not in self._real_paths:
            folder, _, name = path.rpartition("/")
            is_plain = "/" in folder and not os.path.islink(path)
            real = joined(self.real_path(folder), name) if is_plain else full_path(os.path.realpath(path))
            self._real_paths[path] = real
        return self._real_paths[path]

    def may_open(self, path: str) -> bool:
        """A symbolic link may lead anywhere."""
        return path in self._named or _among_parents(self.real_path(path), self._real_roots) is not None

    def read(self, path: str, format_: Format) -> bytes:
        return format_.bytes_of(path)

    def _list(self, folder: str) -> dict[str, Kind]:
        listing = {}
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                # macOS may keep an accent apart from its letter, and git puts them together again.
                name = unicodedata.normalize("NFC", entry.name) if sys.platform == "darwin" else entry.name
                with suppress(OSError):  # Symbolic links that go round in a circle.
                    if entry.is_file() or entry.is_dir():
                        listing[name] = Kind.FILE if entry.is_file() else Kind.FOLDER
        return listing


def _among_parents(path: str, folders: frozenset[str]) -> str | None:
    end = len(path)
    while end > 0:
        if (parent := path[:end]) in folders:
            return parent
        end = path.rfind("/", 0, end)
    return "/" if "/" in folders else None
