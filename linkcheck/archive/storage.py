"""A folder or a bucket, in which a file appears whole or not at all."""

import io
import os
import secrets
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from linkcheck.errors import LinkcheckError, OptionError, OutputError
from linkcheck.net.buckets import bucket_files

MAX_FILE_NAME = 255
MAX_KEY = 1024
PART_BYTES = 8 * 2**20  # A larger object is uploaded in parts of this size. S3 takes 10,000 of them.


class Entry(NamedTuple):
    name: str  # Relative to the folder or bucket, with slashes.
    size: int
    changed: float  # Unix time, on the store's own clock.
    version: str  # Tells it from another that replaces it within the second.


class Storage:
    """Its methods block, and may be called from many threads."""

    is_folder = False
    ignores_case = False

    def __init__(self, address: str) -> None:
        self.address = address
        self.files, self.root = self._connect()

    def _connect(self) -> tuple[Any, str]:
        return bucket_files(self.address), self.address.partition("://")[2].strip("/")

    @property
    def room(self) -> int:
        """The longest name that it takes, in bytes."""
        folder = self.root.partition("/")[2]
        return MAX_KEY - (len(folder.encode()) + 1 if folder else 0)

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    def prepare(self) -> None:
        """A bucket is not tried out: we may have the right only to write, and a trial object could set off events."""

    @contextmanager
    def creating(self, name: str, expected_bytes: int = 0) -> Iterator[IO[bytes]]:
        with self.translating_errors(f"store {name} in"), self._draft(self.path(name), expected_bytes) as file:
            yield file

    @contextmanager
    def _draft(self, path: str, expected_bytes: int) -> Iterator[IO[bytes]]:
        if expected_bytes < PART_BYTES:
            yield (buffer := io.BytesIO())
            self.files.pipe_file(path, buffer.getvalue())
            return
        upload = self.files.open(path, "wb", block_size=PART_BYTES, autocommit=False)
        try:
            with upload:
                yield upload
            upload.commit()
        except BaseException:
            with suppress(Exception):
                upload.discard()
            raise

    def entries(self, folder: str = "") -> list[Entry]:
        """Every file under it, at any depth."""
        with self.translating_errors("list"):
            found = self.files.find(self.path(folder), detail=True)
        return [self._entry(info) for info in found.values() if info["type"] == "file" and not info.get("islink")]

    def entry(self, name: str) -> Entry | None:
        with self.translating_errors(f"look for {name} in"), suppress(FileNotFoundError):
            info = self.files.info(self.path(name))
            return self._entry(info) if info["type"] == "file" and not info.get("islink") else None
        return None

    def copy_out(self, name: str, to: str) -> None:
        with self.translating_errors(f"read {name} from"):
            self.files.get_file(self.path(name), to)

    def remove(self, name: str) -> None:
        with self.translating_errors(f"remove {name} from"), suppress(FileNotFoundError):
            self.files.rm_file(self.path(name))

    def write_small(self, name: str, data: bytes) -> None:
        with self.creating(name) as file:
            file.write(data)

    def remove_empty_folder(self, folder: str) -> None:
        """A bucket has no folders."""

    def _entry(self, info: dict[str, Any]) -> Entry:
        changed = info["mtime"] if "mtime" in info else info["LastModified"]
        if not self.is_folder:
            changed = int(changed.timestamp())  # S3 gives fractions of a second in a listing, and not otherwise.
        version = info.get("generation") or info.get("ETag") or info.get("ino")
        return Entry(info["name"].removeprefix(self.path("")), info["size"], changed, str(version))

    @contextmanager
    def translating_errors(self, doing: str) -> Iterator[None]:
        try:
            yield
        except LinkcheckError:
            raise
        except Exception as error:  # The cloud clients' errors have no common base.
            why = getattr(error, "strerror", None) or str(error) or type(error).__name__
            raise OutputError(f"cannot {doing} {self.address}: {why}") from error


class Folder(Storage):
    is_folder = True
    ignores_case = sys.platform in ("darwin", "win32")
    room = MAX_FILE_NAME

    def _connect(self) -> tuple[Any, str]:
        from fsspec.implementations.local import LocalFileSystem, make_path_posix

        return LocalFileSystem(), make_path_posix(self.address).rstrip("/")

    def prepare(self) -> None:
        try:
            os.makedirs(self.address, exist_ok=True)
            tempfile.TemporaryFile(dir=self.address).close()
        except OSError as error:
            raise OptionError(f"cannot write to {self.address}: {error.strerror}") from error

    def write_small(self, name: str, data: bytes) -> None:
        """Makes its folder too, again if another worker removes that as empty meanwhile."""
        path = Path(self.path(name))
        with self.translating_errors(f"store {name} in"):
            while os.path.isdir(self.address):
                with suppress(FileNotFoundError):
                    with suppress(FileExistsError):
                        path.parent.mkdir()
                    path.write_bytes(data)
                    return
            raise FileNotFoundError(0, "the folder is gone")

    def remove_empty_folder(self, folder: str) -> None:
        with suppress(OSError):
            os.rmdir(self.path(folder))

    @contextmanager
    def _draft(self, path: str, expected_bytes: int) -> Iterator[IO[bytes]]:
        draft = f"{os.path.dirname(path)}/.linkcheck-{secrets.token_hex(8)}.tmp"
        try:
            with open(draft, "xb") as file:
                yield file
            os.replace(draft, path)
        except BaseException:
            with suppress(OSError):
                os.unlink(draft)
            raise


def open_storage(address: str) -> Storage:
    scheme, is_url, rest = address.partition("://")
    if not is_url:
        return Folder(address)
    if scheme not in ("gs", "s3") or not rest.partition("/")[0]:
        raise OptionError(f"cannot use {address}: name a folder, gs://BUCKET/FOLDER or s3://BUCKET/FOLDER")
    return Storage(address)


def open_destination(address: str | None) -> Storage:
    if not address:
        raise OptionError("say where the objects go, with --to FOLDER, --to gs://BUCKET or --to s3://BUCKET")
    storage = open_storage(address)
    storage.prepare()
    return storage
