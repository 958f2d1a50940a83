"""From the files, folders and globs that the user named to the documents in them."""

import glob
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from linkcheck.documents.contents import text_of
from linkcheck.documents.disk import full_path, joined, within
from linkcheck.documents.formats import HTML, TEXT, Format, format_of
from linkcheck.documents.names import WILDCARD, is_glob
from linkcheck.errors import InputError, OptionError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

# Each with the folder that its patterns count from, the innermost first.
Ignores = tuple[tuple[str, "GitIgnoreSpec"], ...]


class Start(NamedTuple):
    """Something that the user named."""

    folder: str  # Itself, the part of a glob before the first wildcard, or a file's folder.
    is_file: bool
    repository: str | None

    @property
    def root(self) -> str:
        return self.repository or self.folder


class Document(NamedTuple):
    source: str  # Its path as the user would write it.
    path: str
    format: Format
    start: Start


def find_documents(names: Iterable[str], exclude_path: Sequence[str]) -> list[Document]:
    """Each once. A folder that cannot be listed stands as a document, which will prove unreadable."""
    documents: dict[str, Document] = {}
    is_excluded, repository_of = _excluder(exclude_path), cache(_repository_of)
    for name in names:
        is_file = not os.path.isdir(name) and not is_glob(name)
        folder, pattern = (os.path.dirname(name), "") if is_file else _split_glob(name)
        start = Start(full_path(folder), is_file, repository_of(full_path(folder)))
        for document in [_named(name, start)] if is_file else _matches(name, folder, pattern, start):
            if not is_excluded(document):
                documents.setdefault(document.path, document)
    return list(documents.values())


def _named(name: str, start: Start) -> Document:
    if not os.path.isfile(name):
        raise InputError(
            f"cannot read {name}: {'it is not a file' if os.path.exists(name) else 'there is no such file'}"
        )
    return Document(name, full_path(name), format_of(name) or TEXT, start)


def _storable(name: str) -> str:
    """A file's name may be any bytes."""
    return os.fsencode(name).decode(errors="replace")


def _split_glob(name: str) -> tuple[str, str]:
    if not is_glob(name) or not (wildcard := WILDCARD.search(name)):
        return name, ""
    name = name.replace(os.sep, "/")
    cut = name.rfind("/", 0, wildcard.start()) + 1
    return name[:cut], name[cut:]


def _matches(name: str, folder: str, pattern: str, start: Start) -> list[Document]:
    if not os.path.isdir(start.folder):
        raise InputError(f"no document matches {name}: there is no folder {folder}")
    shown = "" if os.path.normpath(folder) == "." else joined(folder.replace(os.sep, "/"), "")
    wanted = _spec([f"/{pattern}"], name).match_file if pattern else bool
    # Without `**`, only what the glob's first part names is worth a walk.
    tops = set(glob.glob(pattern.partition("/")[0], root_dir=start.folder)) if "**" not in pattern else set()
    # A site that was built into an ignored folder is still meant, if it is named.
    for ignores in (_outer_ignores(start), None):
        files = _walk(start.folder, ignores, tops if pattern and "**" not in pattern else None)
        found = [
            Document(_storable(shown + it), joined(start.folder, it), kind, start) for it, kind in files if wanted(it)
        ]
        if found:
            return found
    raise InputError(f"no document matches {name}" if pattern else f"there are no documents in {name}")


def _walk(top: str, ignores: Ignores | None, only: set[str] | None) -> Iterator[tuple[str, Format]]:
    """Paths from `top`, a folder's files before its folders. Like git, it enters no symbolic link to a folder."""
    waiting = [("", ignores)]
    while waiting:
        below, ignores = waiting.pop()
        folder = joined(top, below)
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError:
            yield below.removesuffix("/"), HTML
            continue
        if ignores is not None and any(entry.name == ".gitignore" for entry in entries):
            ignores = (*_ignores_of(folder, ".gitignore"), *ignores)
        inner = []
        for entry in entries:
            if entry.name == ".git" or (only is not None and not below and entry.name not in only):
                continue
            if entry.is_dir(follow_symlinks=False):
                if not _is_ignored(f"{folder}{entry.name}/", ignores):
                    inner.append((f"{below}{entry.name}/", ignores))
            elif (format_ := format_of(entry.name, in_folder=True)) and not _is_ignored(folder + entry.name, ignores):
                with suppress(OSError):  # Symbolic links that go round in a circle.
                    if entry.is_file():
                        yield below + entry.name, format_
        waiting += reversed(inner)


def _repository_of(folder: str) -> str | None:
    while not os.path.exists(joined(folder, ".git")):
        if folder == (folder := posixpath.dirname(folder)) or not folder:
            return None
    return folder


def _outer_ignores(start: Start) -> Ignores:
    """Those of the repository above the folder; none if they hide the folder itself."""
    if not (folder := start.repository):
        return ()
    ignores = _ignores_of(joined(folder, ""), ".git/info/exclude")
    for name in filter(None, start.folder[len(folder) :].split("/")):
        ignores = (*_ignores_of(joined(folder, ""), ".gitignore"), *ignores)
        if _is_ignored((folder := joined(folder, name)) + "/", ignores):
            return ()
    return ignores


def _ignores_of(folder: str, name: str) -> Ignores:
    """Like git, it passes over a line that is no pattern, and a file that is a symbolic link."""
    if os.path.islink(folder + name) or not os.path.isfile(folder + name):
        return ()
    lines = []
    with suppress(OSError), open(folder + name, "rb") as file:
        for line in text_of(file.read()).split("\n"):
            with suppress(OptionError):
                if line and not line.startswith("#") and _spec([line], name):
                    lines.append(line)
    return ((folder, _spec(lines, name)),) if lines else ()


def _is_ignored(path: str, ignores: Ignores | None) -> bool:
    for folder, spec in ignores or ():
        if (verdict := spec.check_file(path[len(folder) :]).include) is not None:
            return verdict
    return False


def _excluder(patterns: Sequence[str]) -> Callable[[Document], bool]:
    """A pattern counts from the working folder or from the folder given. It may also be a whole path."""
    if not patterns:
        return lambda _: False
    here, patterns = full_path("."), [pattern.replace(os.sep, "/") for pattern in patterns]
    relative = _spec([pattern.removeprefix(".") if pattern[:2] == "./" else pattern for pattern in patterns], "")
    whole = _spec([full_path(each) for each in patterns if os.path.isabs(each) or each.startswith("../")], "")

    def is_excluded(document: Document) -> bool:
        folders = [folder for folder in (here, document.start.folder) if within(folder, document.path)]
        return whole.match_file(document.path) or any(relative.match_file(document.path[len(it) :]) for it in folders)

    return is_excluded


def _spec(patterns: Sequence[str], name: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns, backend="simple")
    except (ValueError, re.error):
        raise OptionError(f"{name or 'a value of --exclude-path'} is not a valid pattern") from None
