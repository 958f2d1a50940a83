"""Reads documents in a child process, where one that crashes its reader or never ends costs only itself."""

from time import monotonic

from linkcheck.documents.contents import Contents, Unreadable
from linkcheck.documents.formats import Format, read_as
from linkcheck.documents.limits import MAX_MEMORY, MAX_SECONDS
from linkcheck.processes.child import serve_in_turn
from linkcheck.processes.parent import BlockingChild, ChildEnded
from linkcheck.processes.spawn import limit_memory, spawn


class ReaderApart:
    def __init__(self) -> None:
        self._child: BlockingChild | None = None

    def read(self, format_: Format, data: bytes, slugs: str, encoding: str | None) -> Contents:
        """As `read_as`."""
        if not (self._child and self._child.alive):
            self._child = BlockingChild(spawn("linkcheck.documents.apart", quiet=True))
        deadline = monotonic() + MAX_SECONDS
        call = self._child.call_with_progress(
            "read", format_, data, slugs, encoding, give_up=lambda: monotonic() > deadline
        )
        try:
            next(call)
        except StopIteration as end:
            contents: Contents = end.value
            return contents
        except (ChildEnded, MemoryError):
            pass
        raise Unreadable(f"could not be read in {MAX_SECONDS} seconds and {MAX_MEMORY:,} bytes of memory")

    def close(self) -> None:
        if self._child:
            self._child.stop()


class _Served:
    read = staticmethod(read_as)


if __name__ == "__main__":
    limit_memory(MAX_MEMORY)
    serve_in_turn(_Served())
