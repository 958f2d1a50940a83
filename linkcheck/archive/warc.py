"""Turns requests and replies into WARC records."""

import io
import re
import time
from collections.abc import Collection, Iterable, Iterator
from http.client import responses
from typing import IO, Any
from urllib.parse import quote

from isal import isal_zlib
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from linkcheck.archive.capture import Capture
from linkcheck.items import timestamp
from linkcheck.urls import mask_password

_SECRET_HEADERS = frozenset({"authorization", "proxy-authorization", "cookie"})
_ORIGINAL = b"X-Archive-Orig-"  # How replay tools mark a header that no longer describes the body.
_STATUS_LINE = re.compile(rb"HTTP/(\d)\S*\s+\d+[ \t]*(.*)")
_BUILDER = WARCWriter(None, warc_version="1.1")

Record = Any  # warcio's ArcWarcRecord


def write(file: IO[bytes], records: Iterable[Record], *, compress: bool = True) -> None:
    """Each record is a gzip member of its own, so that a reader can start at any."""
    for record in records:
        WARCWriter(_GzipMember(file) if compress else file, gzip=False).write_record(record)


def warcinfo(file_name: str, fields: dict[str, str]) -> Record:
    return _BUILDER.create_warcinfo_record(_one_line(file_name), fields)


def response(uri: str, capture: Capture) -> Record:
    reply, fields = capture.reply, {}
    if reply.address:
        fields["WARC-IP-Address"] = reply.address
    if capture.truncated:
        fields["WARC-Truncated"] = capture.truncated
    capture.body.seek(0)
    if not (reply.head and uri.startswith("http")):  # From an FTP server, perhaps through a web proxy.
        return _record("resource", uri, capture.at, None, capture.body, capture.size, fields)
    status_line = _STATUS_LINE.match(reply.head[0].rstrip())
    major, phrase = status_line.groups() if status_line else (b"1", b"")
    if major != b"1":
        fields["WARC-Protocol"] = f"h{major.decode()}"
    # WARC has a form only for HTTP/1, and strict readers refuse any other status line.
    version = b"HTTP/1.0" if reply.head[0].startswith(b"HTTP/1.0") else b"HTTP/1.1"
    first = b"%s %d %s" % (version, reply.status, phrase or responses.get(reply.status, "Unknown").encode())
    head = [first, *_true_to_body(_header_lines(reply.head[1:]), capture.size)]
    return _record("response", uri, capture.at, head, capture.body, capture.size, fields)


def request(uri: str, capture: Capture, answer: Record, secret_names: Collection[str]) -> Record:
    first, *lines = capture.reply.request_head
    head = [first.rstrip().rpartition(b" ")[0] + b" HTTP/1.1"]
    for line in _header_lines(lines):
        name = line.partition(b":")[0]
        secret = (lower := name.decode("latin-1").lower()) in _SECRET_HEADERS or lower in secret_names
        head.append(name + b": ***" if secret else line)
    fields = {"WARC-Concurrent-To": answer.rec_headers.get_header("WARC-Record-ID")}
    return _record("request", uri, capture.at, head, io.BytesIO(), 0, fields)


def failure(uri: str, why: str, *, attempted: bool) -> Record:
    """What stands for a link that gave no reply."""
    first = b"HTTP/1.0 599 Connection Error" if attempted else b"HTTP/1.0 599 Request Error"
    return _record("response", uri, time.time(), [first, f"Error: {_one_line(why)}".encode()], io.BytesIO(), 0, {})


def _record(
    kind: str, uri: str, at: float, head: list[bytes] | None, body: IO[bytes], size: int, fields: dict[str, str]
) -> Record:
    http = _Head(head) if head else None
    if http and not uri.startswith("http"):  # An FTP link's failure. warcio sees no HTTP headers under its address.
        body, size, http = io.BytesIO(http.headers_buff), len(http.headers_buff), None
    return _BUILDER.create_warc_record(
        re.sub(r"[^!-~]+", lambda found: quote(found[0]), uri),
        kind,
        body,
        size,
        f"application/http;msgtype={kind}" if head else "application/octet-stream",
        {"WARC-Date": timestamp(at), **fields},
        http_headers=http,
    )


def _header_lines(lines: Iterable[bytes]) -> Iterator[bytes]:
    for line in lines:
        if not (line := line.rstrip(b"\r\n")):
            return  # What follows are a chunked body's trailers.
        if b":" in line:
            has_link = b"@" in line and b"//" in line
            yield mask_password(line.decode("latin-1")).encode("latin-1") if has_link else line


def _true_to_body(lines: Iterable[bytes], size: int) -> Iterator[bytes]:
    """libcurl has undone any chunking, and the body may have been cut."""
    length, needs_length = b"%d" % size, False
    for line in lines:
        name, _, value = map(bytes.strip, line.lower().partition(b":"))
        if name == b"transfer-encoding" or (name == b"content-length" and value != length):
            line, needs_length = _ORIGINAL + line, True
        yield line
    if needs_length:
        yield b"Content-Length: " + length


def _one_line(text: str) -> str:
    return " ".join(text.split())


class _Head(StatusAndHeaders):  # type: ignore[misc]
    """Header lines that are written as they came. warcio would escape every byte beyond ASCII."""

    def __init__(self, lines: list[bytes]) -> None:
        super().__init__(lines[0].decode("latin-1"), [])
        self.headers_buff = b"\r\n".join([*lines, b"", b""])

    def compute_headers_buffer(self, header_filter: object = None) -> None:
        pass


class _GzipMember:
    """In place of warcio's own, whose zlib at level 9 costs more CPU than all the rest of a link's check."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._compressor = isal_zlib.compressobj(wbits=31)

    def write(self, data: bytes) -> None:
        self._file.write(self._compressor.compress(data))

    def flush(self) -> None:
        """warcio calls this once, at the record's end."""
        self._file.write(self._compressor.flush())
