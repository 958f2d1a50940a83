"""Reads documents, and keeps what it read for as long as it may be wanted again."""

from collections.abc import Iterable
from contextlib import suppress

from cachetools import FIFOCache

from linkcheck.documents.ahead import File, ReadAhead
from linkcheck.documents.apart import ReaderApart
from linkcheck.documents.contents import Contents, Unreadable
from linkcheck.documents.disk import Disk
from linkcheck.documents.formats import PDF, Format, read_or_refuse
from linkcheck.options import Options

KEPT_LINKS = 400_000  # A page is often read for its anchors before its own turn, or has several names.


class Shelf:
    def __init__(self, disk: Disk, options: Options, coming: Iterable[File] = ()) -> None:
        """`coming` are the files whose `contents` will be asked for, in that order."""
        self.disk = disk
        self._settings = (options.slugs, options.encoding)
        self._kept: FIFOCache[File, Contents] = FIFOCache(KEPT_LINKS, _weight)
        self._anchors: dict[str, frozenset[str] | None] = {}
        self._apart = ReaderApart(*self._settings)
        allowed = ((disk.real_path(path), format_) for path, format_ in coming if disk.may_open(path))
        self._ahead = ReadAhead(allowed, *self._settings)

    def contents(self, path: str, format_: Format, *, in_turn: bool = True) -> Contents:
        """Raises Unreadable. The caller has asked the disk whether it may open the file."""
        file = (self.disk.real_path(path), format_)
        if (contents := self._kept.get(file)) is None:
            outcome = self._ahead.take(file, in_turn=in_turn) or self._read(self.disk.read(path, format_), format_)
            if isinstance(outcome, Unreadable):
                raise outcome
            contents = self._kept[file] = outcome
        return contents

    def anchors(self, path: str, format_: Format) -> frozenset[str] | None:
        """None where we cannot know them."""
        if path not in self._anchors:
            self._anchors[path] = None
            if self.disk.may_open(path):
                with suppress(Unreadable):
                    self._anchors[path] = self.contents(path, format_, in_turn=False).anchors
        return self._anchors[path]

    def close(self) -> None:
        self._ahead.close()
        self._apart.close()

    def _read(self, data: bytes, format_: Format) -> Contents:
        return self._apart.read(data, format_) if format_ == PDF else read_or_refuse(format_, data, *self._settings)


def _weight(contents: Contents) -> int:
    return min(KEPT_LINKS, 10 + len(contents.links) + len(contents.addresses) + len(contents.anchors or ()))
