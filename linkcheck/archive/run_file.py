"""The one WARC file of a run."""

import gzip
import os
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from filelock import FileLock, Timeout

from linkcheck.archive import warc
from linkcheck.errors import OutputError
from linkcheck.store.database import Lock
from linkcheck.store.runs import Run
from linkcheck.version import VERSION

_WARCINFO_LINES = 20


class RunFile:
    """While it is open, a small file beside it says how much of it is whole. A resumed run cuts it off there."""

    def __init__(self, path: str, run: Run) -> None:
        self._path = path
        self.is_gzipped = path.lower().endswith(".gz")
        self._mark_path = Path(f"{path}.whole")
        self._resumed = run.is_resumed and run.done > 0
        self._run_name = f"linkcheck run {run.id} of {run.created_at}"
        self._file: IO[bytes] | None = None  # None while its end is not that of a record.
        self._resources = ExitStack()

    def open(self) -> None:
        with self._translating_errors():
            Path(self._path).parent.mkdir(parents=True, exist_ok=True)
            lock = FileLock(f"{self._path}.lock", thread_local=False, blocking=False)
            lock.acquire()
            self._resources.callback(Lock(lock).release)
            if self._resumed and not self._is_of_this_run():
                raise OutputError(f"{self._path} no longer holds this run's start; leave --resume out to make it anew")
            file = self._resources.enter_context(open(self._path, "r+b" if self._resumed else "wb"))  # noqa: SIM115
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise OutputError(f"cannot write {self._path}: an archive must be an ordinary file")
            self._mark_path.touch()
            self._mark = self._resources.enter_context(open(self._mark_path, "r+b", buffering=0))  # noqa: SIM115
            if self._resumed and (whole := self._mark.read()).isdigit():
                file.truncate(int(whole))
            file.seek(0, os.SEEK_END)
            self._file = file
            self._append([] if self._resumed else warc.encode([self._warcinfo()], compress=self.is_gzipped))

    def add(self, records: Iterable[bytes]) -> None:
        with self._translating_errors():
            self._append(records)

    def close(self) -> None:
        if self._file:
            self._mark_path.unlink(missing_ok=True)
        self._file = None
        with suppress(OSError):  # Only the rest of a write that has failed, and been reported, is left to flush.
            self._resources.close()

    def _append(self, records: Iterable[bytes]) -> None:
        file, self._file = self._file, None
        if file is None:
            raise OutputError(f"cannot write {self._path}")
        file.writelines(records)
        file.flush()
        self._mark.seek(0)
        self._mark.write(b"%020d" % file.tell())
        self._file = file

    def _warcinfo(self) -> warc.Record:
        fields = {"software": f"linkcheck/{VERSION}", "format": "WARC File Format 1.1", "isPartOf": self._run_name}
        return warc.warcinfo(os.path.basename(self._path), fields)

    def _is_of_this_run(self) -> bool:
        try:
            with gzip.open(self._path) if self.is_gzipped else open(self._path, "rb") as file:
                # Line by line, since what follows the first record may have been cut off.
                lines = islice(iter(partial(file.readline, 1000), b""), _WARCINFO_LINES)
                return f"isPartOf: {self._run_name}\r\n".encode() in lines
        except (FileNotFoundError, EOFError, gzip.BadGzipFile, zlib.error):
            return False

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except Timeout:
            raise OutputError(f"another run is writing {self._path}") from None
        except OSError as error:
            raise OutputError(f"cannot write {self._path}: {error.strerror}") from error
