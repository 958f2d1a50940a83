"""Reads documents in a child process, where one that crashes its reader or never ends costs only itself."""

from collections.abc import Sequence
from time import monotonic

from linkcheck.documents.contents import Contents, Unreadable
from linkcheck.documents.formats import Format, read_or_refuse
from linkcheck.documents.limits import MAX_MEMORY, MAX_SECONDS
from linkcheck.processes.child import serve_in_turn
from linkcheck.processes.parent import BlockingChild, ChildEnded
from linkcheck.processes.spawn import collect_garbage_rarely, limit_memory, spawn

Job = tuple[str | bytes, Format]  # A file's path, or its bytes.


class ReaderApart:
    def __init__(self, slugs: str, encoding: str | None) -> None:
        self.is_wanted = True  # Another thread clears it to end a call.
        self._settings = (slugs, encoding)
        self._child: BlockingChild | None = None

    def read(self, data: bytes, format_: Format) -> Contents:
        """Raises Unreadable."""
        [outcome] = self.read_all([(data, format_)])
        if isinstance(outcome, Unreadable):
            raise outcome
        return outcome

    def read_all(self, jobs: Sequence[Job]) -> list[Contents | Unreadable]:
        """Raises Unreadable if one of them ends the child."""
        if not (self._child and self._child.alive):
            self._child = BlockingChild(spawn("linkcheck.documents.apart", quiet=True))
        deadline = monotonic() + MAX_SECONDS
        call = self._child.call_with_progress(
            "read", jobs, *self._settings, give_up=lambda: monotonic() > deadline or not self.is_wanted
        )
        try:
            next(call)
        except StopIteration as end:
            return list(end.value)
        except (ChildEnded, MemoryError):
            pass
        raise Unreadable(f"could not be read in {MAX_SECONDS} seconds and {MAX_MEMORY:,} bytes of memory")

    def close(self) -> None:
        if self._child:
            self._child.stop()


class _Served:
    def read(self, jobs: Sequence[Job], slugs: str, encoding: str | None) -> list[Contents | Unreadable]:
        outcomes: list[Contents | Unreadable] = []
        for file, format_ in jobs:
            try:
                data = format_.bytes_of(file) if isinstance(file, str) else file
                outcomes.append(read_or_refuse(format_, data, slugs, encoding))
            except Unreadable as why:
                outcomes.append(why)
        return outcomes


if __name__ == "__main__":
    limit_memory(MAX_MEMORY)
    collect_garbage_rarely()
    serve_in_turn(_Served())
