"""`--since`: what a repository held before a change, so that only the links that it adds or breaks are reported."""

import os
import subprocess
from collections import defaultdict
from collections.abc import Sequence

from linkcheck.documents.contents import Contents, Unreadable
from linkcheck.documents.disk import Disk, Kind, joined
from linkcheck.documents.formats import Format
from linkcheck.documents.judging import LocalJudge
from linkcheck.documents.shelf import Shelf
from linkcheck.documents.targets import Target
from linkcheck.documents.walk import Document
from linkcheck.errors import OptionError
from linkcheck.options import Options

_PLAIN_FILE_MODE = "100"


class _Commit(Disk):
    """A repository's files as they were. Those that have not changed are read from the disk."""

    def __init__(self, repository: str, since: str) -> None:
        super().__init__([repository])
        self._repository = repository
        if not (commit := self._git("rev-parse", "--verify", "--quiet", f"{since}^{{commit}}", may_fail=True)):
            raise OptionError(f"git knows no revision {since!r} in {repository}; a shallow clone must fetch it first")
        # Where the branches parted: what has happened on the other one since is not this change's doing.
        commit = self._git("merge-base", commit.decode().strip(), "HEAD", may_fail=True) or commit
        self.blobs: dict[str, str] = {}
        self._folders: defaultdict[str, dict[str, Kind]] = defaultdict(dict)
        for entry in self._fields("ls-tree", "-rtz", commit.decode().strip()):
            about, _, name = entry.partition("\t")
            mode, kind, blob = about.split()
            folder, _, name = (path := joined(repository, name)).rpartition("/")
            is_folder = kind != "blob" or (not mode.startswith(_PLAIN_FILE_MODE) and os.path.isdir(path))
            self._folders[folder][name] = Kind.FOLDER if is_folder else Kind.FILE
            if kind == "blob":
                self.blobs[path] = blob
        self.changed: set[str] = set()
        self.old_names: dict[str, str] = {}
        fields = iter(self._fields("diff", "--no-ext-diff", "--name-status", "-M", "-z", commit.decode().strip(), "--"))
        for status in fields:
            self.changed.add(path := joined(repository, next(fields)))
            if status[0] in "RC":
                self.old_names[joined(repository, next(fields))] = path

    def _list(self, folder: str) -> dict[str, Kind]:
        """What git does not list, as a submodule's files, is taken to be as it was."""
        return self._folders.get(folder) or super()._list(folder)

    def read(self, path: str, format_: Format) -> bytes:
        if path not in self.changed or path not in self.blobs:
            return super().read(path, format_)
        format_.refuse_size(int(self._git("cat-file", "-s", self.blobs[path])))
        return self._git("cat-file", "blob", self.blobs[path])

    def _fields(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._git(*arguments)).split("\0")[:-1]

    def _git(self, *arguments: str, may_fail: bool = False) -> bytes:
        command = ["git", "-C", self._repository, "-c", "core.fsmonitor=false", *arguments]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
        except OSError as error:
            raise OptionError(f"--since needs git, which cannot be run: {error.strerror}") from None
        if done.returncode and not (may_fail and done.returncode == 1):
            why = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise OptionError(f"--since: git failed in {self._repository}: {why}")
        return done.stdout


class Earlier:
    """One document before the change."""

    def __init__(self, document: Document, contents: Contents, judge: LocalJudge) -> None:
        self._document, self._base, self._judge = document, contents.base, judge
        self.links = {each[0] for each in (*contents.links, *contents.addresses, *contents.undefined)}

    def worked(self, link: str) -> bool:
        before, _, fragment = link.partition("#")
        target = self._judge.targets.of(before, self._document, self._base)
        return isinstance(target, Target) and self._judge.works(target, fragment, self._document)


class Changes:
    def __init__(self, options: Options, documents: Sequence[Document]) -> None:
        assert options.since
        self._before: dict[str | None, tuple[_Commit, LocalJudge]] = {}
        for document in documents:
            if not (repository := document.start.repository):
                raise OptionError(f"--since needs a git repository, and {document.source} is in none")
            if repository not in self._before:
                commit = _Commit(repository, options.since)
                self._before[repository] = commit, LocalJudge(Shelf(commit, options), options, documents)

    def is_unchanged(self, document: Document) -> bool:
        commit, _ = self._before[document.start.repository]
        return document.path in commit.blobs and commit.changed.isdisjoint(
            (document.path, commit.real_path(document.path))
        )

    def earlier(self, document: Document, now: Contents) -> Earlier | None:
        """None if it is new."""
        commit, judge = self._before[document.start.repository]
        if self.is_unchanged(document):
            return Earlier(document, now, judge)
        old = document._replace(path=commit.old_names.get(document.path, document.path))
        try:
            if old.path in commit.blobs and commit.may_open(old.path):
                return Earlier(old, judge.shelf.contents(old.path, old.format), judge)
        except Unreadable:
            pass
        return None

    def close(self) -> None:
        for _, judge in self._before.values():
            judge.shelf.close()
