"""Takes in a reply as libcurl delivers it, and stops the transfer once enough has come."""

import io
import time
from collections.abc import Callable
from dataclasses import replace
from tempfile import SpooledTemporaryFile

import pycurl

from linkcheck.net.fetch import PAGE_BYTES, SMALL_BYTES, Fetch
from linkcheck.verdicts.evidence import HTML_TYPES, Reply, is_text, media_type, parse_headers
from linkcheck.verdicts.sampling import gives_cause_for_doubt

SAMPLE_SECONDS = 3  # How long a body that is only sampled may keep us waiting.
DOUBT_SECONDS = 12  # The same for a page in doubt, whose verdict should not depend on the speed of our line.
# Where the reading of a page ends if it has given no cause for doubt. The first is within the first TLS record.
STOPS_OF_A_LARGE_PAGE = (12_000, 30_000, SMALL_BYTES, 128_000)
STOPS_OF_ANY_PAGE = (SMALL_BYTES, 128_000)
BLANK_LINES = (b"\r\n", b"\n")


class Receiver:
    def __init__(self, curl: pycurl.Curl, fetch: Fetch, on_reading: Callable[[], object] = bool) -> None:
        """`on_reading` is called once it is clear that more than the start of the body is wanted."""
        self._on_reading = on_reading
        self.lines: list[bytes] = []
        self.chunks: list[bytes] = []
        self.sent = b""
        self.size = 0
        self.cut = False
        self._curl = curl
        self._fetch = fetch
        self.spool = SpooledTemporaryFile(SMALL_BYTES) if fetch.spool else None  # noqa: SIM115
        self.disk_error: OSError | None = None
        self._limit: int | None = None
        self._headers: dict[str, str] | None = None
        self._sampling_since: float | None = None
        self._stops: tuple[int, ...] = ()
        self._doubted_at: int | None = None  # The size at which a dawdling page last gave cause for doubt.

    def write(self, chunk: bytes) -> int | None:
        if self._limit is None:
            self._limit = self._choose_limit()
        while self._stops and self.size + len(chunk) > (stop := self._stops[0]):
            self._stops = self._stops[1:]
            if not _is_in_doubt(b"".join((*self.chunks, chunk))[:stop], self.headers()):
                self._limit, self._stops = stop, ()
        if self.size + len(chunk) > self._limit:
            chunk, self.cut = chunk[: self._limit - self.size], True
        self.size += len(chunk)
        if not self.cut and (self._stops or (self._limit,))[0] > STOPS_OF_A_LARGE_PAGE[0]:
            self._on_reading()
        if self.spool is None:
            self.chunks.append(chunk)
        else:
            try:
                self.spool.write(chunk)
            except OSError as error:
                self.disk_error = error
                return 0
        return 0 if self.cut else None  # libcurl stops when told that nothing was written.

    def note_sent(self, data: bytes) -> None:
        """Keeps the last request's head. One before it is for a proxy, or went to a connection that had closed."""
        self.sent = data if self.sent.endswith(b"\r\n\r\n") else self.sent + data

    def head(self) -> list[bytes]:
        """The last reply's own lines, without those of a proxy or a 1xx reply before it."""
        lines = self.lines
        for at in range(len(lines) - 2, 0, -1):
            if lines[at] in BLANK_LINES and lines[at + 1].startswith(b"HTTP/"):
                return lines[at + 1 :]
        return lines

    def has_head(self) -> bool:
        """A final reply's headers have come to their end."""
        head = self.head()
        is_final = self._curl.getinfo(pycurl.RESPONSE_CODE) >= 200
        return is_final and any(line in BLANK_LINES for line in head)

    def headers(self) -> dict[str, str]:
        if self._headers is None:
            self._headers = {} if self._fetch.url.scheme == "ftp" else parse_headers(self.head()[1:])
        return self._headers

    def has_dawdled(self) -> bool:
        """The headers are in, and the sample of the body has had its time."""
        if self._limit is None:
            # The lines may as yet be those of a proxy or of a 1xx reply; libcurl knows which.
            if not self.lines or self.lines[-1] not in BLANK_LINES or self._curl.getinfo(pycurl.RESPONSE_CODE) < 200:
                return False
            self._limit = self._choose_limit()
        waited = 0 if self._sampling_since is None else time.monotonic() - self._sampling_since
        if not SAMPLE_SECONDS < waited <= DOUBT_SECONDS:
            return waited > DOUBT_SECONDS
        is_judged = self._limit == PAGE_BYTES and self._fetch.question
        if is_judged and (self._doubted_at == self.size or _is_in_doubt(b"".join(self.chunks), self.headers())):
            self._doubted_at = self.size
            return False
        return True

    def _choose_limit(self) -> int:
        limit = self._fetch.spool or _asked_limit(self._fetch, self.headers())
        if limit is not None:
            return limit
        self._sampling_since = time.monotonic()
        # libcurl cannot be asked for the status from within its own callback.
        status = self.head()[0].split()[1:2] if self.lines else []
        self._stops = _stops(self._fetch, self.headers()) if status and status[0].startswith(b"2") else ()
        return _sample_limit(self._fetch, self.headers())


def _asked_limit(fetch: Fetch, headers: dict[str, str]) -> int | None:
    if fetch.body_limit is not None:
        return fetch.body_limit
    media = media_type(headers.get("content-type", ""))
    if fetch.text_limit is not None and is_text(media) and fetch.url.scheme != "ftp":
        return fetch.text_limit
    return fetch.page_limit if media in HTML_TYPES else None


def _sample_limit(fetch: Fetch, headers: dict[str, str]) -> int:
    if fetch.url.scheme != "ftp" and media_type(headers.get("content-type", "")) in ("", *HTML_TYPES):
        return PAGE_BYTES
    return 1024 if (_declared_size(headers) or 0) > SMALL_BYTES else SMALL_BYTES


def _declared_size(headers: dict[str, str]) -> float | None:
    declared = headers.get("content-length", "")
    return float(declared) if declared.isascii() and declared.isdigit() else None


def _stops(fetch: Fetch, headers: dict[str, str]) -> tuple[int, ...]:
    """None for a page that may be compared with another, as one is that a link to another path has led to."""
    question, size = fetch.question, _declared_size(headers)
    if question is None or question.likeness or fetch.keep_body or _sample_limit(fetch, headers) != PAGE_BYTES:
        return ()
    if question.trail[0].path.rstrip("/") != question.trail[-1].path.rstrip("/"):
        return ()
    return STOPS_OF_ANY_PAGE if size is None else STOPS_OF_A_LARGE_PAGE if size > SMALL_BYTES else ()


def _is_in_doubt(start: bytes, headers: dict[str, str]) -> bool:
    return gives_cause_for_doubt(start, headers.get("content-type", ""))


def sample_of_spool(reply: Reply, fetch: Fetch) -> Reply:
    """The reply as it would have been without `Fetch.spool`, so that an archive changes no verdict."""
    assert reply.spool
    asked = _asked_limit(fetch, reply.headers)
    limit = asked or _sample_limit(fetch, reply.headers)
    size = reply.spool.tell()
    reply.spool.seek(0)
    start = _decoded(reply.spool.read(limit), reply.headers.get("content-encoding"), limit + 1)
    reply.spool.seek(size)
    for stop in _stops(fetch, reply.headers) if not asked and 200 <= reply.status < 300 else ():
        if len(start) > stop and not _is_in_doubt(start[:stop], reply.headers):
            limit = stop
            break
    complete = reply.complete and max(size, len(start)) <= limit
    return replace(reply, body=start[:limit], complete=complete, spool=None, spooled=reply)


def _decoded(data: bytes, encoding: str | None, limit: int) -> bytes:
    if not encoding:
        return data
    from urllib3 import HTTPResponse
    from urllib3.exceptions import DecodeError

    try:
        return HTTPResponse(io.BytesIO(data), {"content-encoding": encoding}, preload_content=False).read(limit)
    except DecodeError:
        return data  # The header is wrong.
