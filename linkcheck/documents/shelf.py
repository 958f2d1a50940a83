"""Reads documents, and keeps what it read for as long as it may be wanted again."""

from typing import TYPE_CHECKING

from cachetools import FIFOCache

from linkcheck.documents.contents import Contents, Unreadable
from linkcheck.documents.disk import Disk
from linkcheck.documents.formats import PDF, Format, read_as
from linkcheck.options import Options

if TYPE_CHECKING:
    from linkcheck.documents.apart import ReaderApart

KEPT_LINKS = 400_000  # A page is often read for its anchors before its own turn, or has several names.


class Shelf:
    def __init__(self, disk: Disk, options: Options) -> None:
        self.disk = disk
        self._settings = (options.slugs, options.encoding)
        self._kept: FIFOCache[tuple[str, Format], Contents] = FIFOCache(KEPT_LINKS, _weight)
        self._anchors: dict[str, frozenset[str] | None] = {}
        self._apart: ReaderApart | None = None

    def contents(self, path: str, format_: Format) -> Contents:
        """Raises Unreadable. The caller has asked the disk whether it may open the file."""
        key = (self.disk.real_path(path), format_)
        if (contents := self._kept.get(key)) is None:
            contents = self._kept[key] = self._read(self.disk.read(path, format_), format_)
        return contents

    def anchors(self, path: str, format_: Format) -> frozenset[str] | None:
        """None where we cannot know them."""
        if path not in self._anchors:
            try:
                self._anchors[path] = self.contents(path, format_).anchors if self.disk.may_open(path) else None
            except Unreadable:
                self._anchors[path] = None
        return self._anchors[path]

    def close(self) -> None:
        if self._apart:
            self._apart.close()

    def _read(self, data: bytes, format_: Format) -> Contents:
        if format_ != PDF:
            return read_as(format_, data, *self._settings)
        from linkcheck.documents.apart import ReaderApart

        self._apart = self._apart or ReaderApart()
        return self._apart.read(format_, data, *self._settings)


def _weight(contents: Contents) -> int:
    return min(KEPT_LINKS, 10 + len(contents.links) + len(contents.addresses) + len(contents.anchors or ()))
