"""Brings lists to this machine: from a pipe, an address or a bucket, unpacked, with the sitemaps that they name."""

import gzip
import os
import shutil
import stat
import sys
import tempfile
import time
import weakref
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import IO

from linkcheck.errors import InputError, LinkcheckError, MissingExtra
from linkcheck.items import Link
from linkcheck.lists.formats import Document, read_document, sitemaps_in
from linkcheck.lists.limits import FETCH_DELAY, FETCH_SECONDS, MAX_INDEX_DEPTH, Limits, most_unpacked
from linkcheck.lists.reading import Reading
from linkcheck.net.buckets import bucket_files
from linkcheck.options import Options
from linkcheck.urls import Url, local_path, mask_password, parse_url, scheme_of

_WEB = ("http", "https", "ftp")
_CLOUDS = ("s3", "gs", "gcs")

Content = str | IO[bytes]  # A path, or a caller's open file.


class _Gone(InputError):
    """The server says that there is no such list."""


class _Turns:
    """Keeps a list's requests within each host's allowance: one at a time, with the host's delay after each."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._free_at: dict[str, float] = {}
        self._current: Url | None = None

    @contextmanager
    def taking(self, url: Url) -> Iterator[None]:
        self.take(url)
        try:
            yield
        finally:
            self._end()

    def take(self, url: Url) -> None:
        self._end()
        time.sleep(max(0, self._free_at.get(url.host, 0) - time.monotonic()))
        self._current = url

    def wait_for_all(self) -> None:
        time.sleep(max(0, max(self._free_at.values(), default=0) - time.monotonic()))

    def _end(self) -> None:
        if url := self._current:
            delay = self._options.for_link(url).host_delay
            if delay is None:
                delay = float(self._options.settings.get("DOWNLOAD_DELAY", FETCH_DELAY))
            self._free_at[url.host], self._current = time.monotonic() + delay, None


class Gathered:
    """One list, ready to be read any number of times. Its copies last as long as it does."""

    def __init__(self, options: Options, limits: Limits) -> None:
        self.trusted = True  # No part of it came from a stranger or a public address.
        self.readings: list[Reading] = []  # Of the last time that it was read.
        self._options, self._limits = options, limits
        self._turns = _Turns(options)
        self._parts: list[tuple[Content, str] | Link] = []
        self._sitemaps: set[str] = set()
        self._bytes_left = limits.bytes

    def __iter__(self) -> Iterator[Link]:
        self.readings = []
        for part in self._parts:
            if isinstance(part, Link):
                yield part
            else:
                with self._opened(*part) as document:
                    self.readings.append(Reading(document.source, self._options))
                    yield from read_document(document, self.readings[-1])

    def add_named(self, name: str) -> None:
        """Only for a name that the user gave."""
        source = "stdin" if name == "-" else mask_password(name)
        trusted = True
        with _reading(source):
            if name == "-":
                path = self._copy(sys.stdin.buffer, source)
            elif scheme_of(name) in _WEB:
                self._sitemaps.add(name)
                path, trusted = self._fetch(name, source, trusted=True)
            elif (local := local_path(name)) is None:
                path = self._from_bucket(name, source)
            else:
                with open(local, "rb") as file:
                    path = local if stat.S_ISREG(os.fstat(file.fileno()).st_mode) else self._copy(file, source)
        self.add(path, source, trusted=trusted)

    def add(self, content: Content, source: str, *, trusted: bool, depth: int = 0) -> None:
        self.trusted &= trusted
        for _ in range(2):  # A server may send a packed file packed once more.
            with self._opened(content, source) as document:
                if document.file.read(2) == b"\x1f\x8b":
                    content = self._unpack(document.file, source)
        with self._opened(content, source) as document:
            sitemaps = sitemaps_in(document, self._options)
            if sitemaps is None:
                self._parts.append((content, source))
                return
            if depth >= MAX_INDEX_DEPTH:
                raise InputError(f"{source} is a sitemap index inside {MAX_INDEX_DEPTH} others, which is too deep")
            for sitemap in sitemaps:
                self._add_sitemap(sitemap, trusted, depth + 1)
        if not depth:
            self._turns.wait_for_all()  # The crawl's first requests come next.

    def _add_sitemap(self, entry: Link, trusted: bool, depth: int) -> None:
        address, source = entry.input, mask_password(entry.input)
        if not address or address in self._sitemaps:
            return
        self._sitemaps.add(address)
        if len(self._sitemaps) > self._limits.sitemaps:
            raise InputError(f"{entry.source} leads to more than {self._limits.sitemaps:,} sitemaps")
        if scheme_of(address) not in ("http", "https"):
            raise InputError(f"{entry.source}, line {entry.line}: a sitemap must be at an http:// or https:// address")
        try:
            path, is_private = self._fetch(address, source, trusted=trusted)
        except _Gone:
            self._parts.append(entry)  # A broken link like any other, and no reason to leave the rest unchecked.
        else:
            self.add(path, source, trusted=trusted and is_private, depth=depth)

    def _fetch(self, address: str, source: str, *, trusted: bool) -> tuple[str, bool]:
        """The copy, and whether it came from a private address."""
        from linkcheck.net.client import request
        from linkcheck.net.guard import AddressRules
        from linkcheck.verdicts.evidence import FetchError

        try:
            options = self._options.for_link(url := parse_url(address))
        except ValueError:
            raise InputError(f"cannot fetch {source}: it is not a valid address") from None
        rules = AddressRules.of(options, trusted=trusted)
        try:
            with _reading(source), self._turns.taking(url):
                reply = request(
                    address,
                    rules,
                    timeout=max(FETCH_SECONDS, options.timeout),
                    silence=options.timeout,
                    user_agent=options.user_agent,
                    proxy=options.proxy_address,
                    verify=not options.insecure,
                    vet_redirect=self._turns.take,
                    spool=self._bytes_left + 1,
                )
        except FetchError as error:
            raise InputError(f"cannot fetch {source}: {error}") from None
        assert reply.spool
        with _reading(source), reply.spool as body:
            if reply.status != 200:
                kind = _Gone if reply.status in (404, 410) else InputError
                raise kind(f"cannot fetch {source}: the server answered {reply.status}")
            body.seek(0)
            path = self._copy(body, source)
        if not reply.complete or reply.fault:
            raise InputError(f"cannot fetch {source}: it was cut short")
        return path, reply.address is not None and not rules.is_public(reply.address)  # A proxy hides the address.

    def _from_bucket(self, name: str, source: str) -> str:
        scheme = scheme_of(name)
        try:
            if scheme in _CLOUDS:
                filesystem, path = bucket_files(name), name
            else:
                import fsspec

                filesystem, path = fsspec.url_to_fs(name)
            with filesystem.open(path, "rb") as file:
                return self._copy(file, source)
        except ImportError as error:
            if error.name == "fsspec":
                raise MissingExtra("archive", f"a list at {scheme}://") from None
            raise InputError(f"cannot read {source}: {error}") from None
        except LinkcheckError:
            raise
        except Exception as error:  # Each kind of bucket has errors of its own.
            why = "there is no such object" if isinstance(error, FileNotFoundError) else mask_password(str(error))
            raise InputError(f"cannot read {source}: {why}") from error

    def _unpack(self, file: IO[bytes], source: str) -> str:
        limit = most_unpacked(file.seek(0, os.SEEK_END))
        file.seek(0)
        try:
            with gzip.GzipFile(fileobj=file, mode="rb") as unpacked:
                return self._copy(unpacked, source, limit)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{source} is a damaged gzip file, or was cut short ({error})") from None

    def _copy(self, file: IO[bytes] | gzip.GzipFile, source: str, limit: int | None = None) -> str:
        with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as copy:
            while block := file.read(1 << 20):
                self._spend(copy.write(block), source)
                if limit and copy.tell() > limit:
                    raise InputError(f"{source} unpacks to more than {limit:,} bytes, the limit for a file of its size")
        return copy.name

    def _spend(self, size: int, source: str) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise InputError(f"{source} takes the list past its limit of {self._limits.bytes:,} bytes")

    @contextmanager
    def _opened(self, content: Content, source: str) -> Iterator[Document]:
        with _reading(source), open(content, "rb") if isinstance(content, str) else nullcontext(content) as file:
            file.seek(0)
            yield Document(file, source, self._limits)

    @cached_property
    def _folder(self) -> str:
        folder = tempfile.mkdtemp(prefix="linkcheck-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder


@contextmanager
def _reading(source: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot read {source}: {error.strerror or error}") from error
