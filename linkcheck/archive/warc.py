"""Turns requests and replies into WARC records."""

import io
import re
import time
from base64 import b32encode
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from hashlib import sha1
from http.client import responses
from typing import IO, NamedTuple
from urllib.parse import quote
from uuid import uuid4

from isal import isal_zlib

from linkcheck.archive.capture import Capture
from linkcheck.items import timestamp
from linkcheck.urls import mask_password

_SECRET_HEADERS = frozenset({"authorization", "proxy-authorization", "cookie"})
_ORIGINAL = b"X-Archive-Orig-"  # How replay tools mark a header that no longer describes the body.
_STATUS_LINE = re.compile(rb"HTTP/(\d)\S*\s+\d+[ \t]*(.*)")
_RECORD_END = b"\r\n\r\n"
_PIECE_BYTES = 256_000


class Record(NamedTuple):
    fields: dict[str, str]  # Without its length and digests.
    http_head: bytes
    payload: IO[bytes]


def encode(records: Iterable[Record], *, compress: bool = True) -> Iterator[bytes]:
    """Each record is a gzip member of its own, so that a reader can start at any."""
    for record in records:
        yield from _gzipped(_bytes_of(record)) if compress else _bytes_of(record)


def payload_of(gzipped_record: bytes, size: int) -> bytes:
    return isal_zlib.decompress(gzipped_record, 31)[-size - len(_RECORD_END) : -len(_RECORD_END)]


def _bytes_of(record: Record) -> Iterator[bytes]:
    block, payload = sha1(record.http_head, usedforsecurity=False), sha1(usedforsecurity=False)
    for piece in _pieces_of(record.payload):
        block.update(piece)
        payload.update(piece)
    fields = record.fields | {"WARC-Block-Digest": f"sha1:{b32encode(block.digest()).decode()}"}
    if fields["WARC-Type"] != "warcinfo":
        fields["WARC-Payload-Digest"] = f"sha1:{b32encode(payload.digest()).decode()}"
    fields["Content-Length"] = str(len(record.http_head) + record.payload.tell())
    yield b"WARC/1.1\r\n%s\r\n%s" % (_field_lines(fields), record.http_head)
    yield from _pieces_of(record.payload)
    yield _RECORD_END


def _pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, _PIECE_BYTES), b"")


def _gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    compressor = isal_zlib.compressobj(wbits=31)  # zlib would cost more CPU than all the rest of a link's check.
    yield from map(compressor.compress, pieces)
    yield compressor.flush()


def _field_lines(fields: dict[str, str]) -> bytes:
    return "".join([f"{name}: {value}\r\n" for name, value in fields.items()]).encode(errors="replace")


def warcinfo(file_name: str, fields: dict[str, str]) -> Record:
    own = {"WARC-Filename": _one_line(file_name), "Content-Type": "application/warc-fields"}
    return Record(_common_fields("warcinfo", time.time()) | own, b"", io.BytesIO(_field_lines(fields)))


def response(uri: str, capture: Capture) -> Record:
    reply, fields = capture.reply, {}
    if reply.address:
        fields["WARC-IP-Address"] = reply.address
    if capture.truncated:
        fields["WARC-Truncated"] = capture.truncated
    if not (reply.head and uri.startswith("http")):  # From an FTP server, perhaps through a web proxy.
        return _record("resource", uri, capture.at, None, capture.body, fields)
    status_line = _STATUS_LINE.match(reply.head[0].rstrip())
    major, phrase = status_line.groups() if status_line else (b"1", b"")
    if major != b"1":
        fields["WARC-Protocol"] = f"h{major.decode()}"
    # WARC has a form only for HTTP/1, and strict readers refuse any other status line.
    version = b"HTTP/1.0" if reply.head[0].startswith(b"HTTP/1.0") else b"HTTP/1.1"
    first = b"%s %d %s" % (version, reply.status, phrase or responses.get(reply.status, "Unknown").encode())
    head = [first, *_true_to_body(_header_lines(reply.head[1:]), capture.size)]
    return _record("response", uri, capture.at, head, capture.body, fields)


def request(uri: str, capture: Capture, answer: Record, secret_names: Collection[str]) -> Record:
    first, *lines = capture.reply.request_head
    head = [first.rstrip().rpartition(b" ")[0] + b" HTTP/1.1"]
    for line in _header_lines(lines):
        name = line.partition(b":")[0]
        secret = (lower := name.decode("latin-1").lower()) in _SECRET_HEADERS or lower in secret_names
        head.append(name + b": ***" if secret else line)
    fields = {"WARC-Concurrent-To": answer.fields["WARC-Record-ID"]}
    return _record("request", uri, capture.at, head, io.BytesIO(), fields)


def failure(uri: str, why: str, *, attempted: bool) -> Record:
    """What stands for a link that gave no reply."""
    first = b"HTTP/1.0 599 Connection Error" if attempted else b"HTTP/1.0 599 Request Error"
    return _record("response", uri, time.time(), [first, f"Error: {_one_line(why)}".encode()], io.BytesIO(), {})


def _record(
    kind: str, uri: str, at: float, head: list[bytes] | None, body: IO[bytes], fields: dict[str, str]
) -> Record:
    http = b"\r\n".join([*head, b"", b""]) if head else b""
    if http and not uri.startswith("http"):  # An FTP link's failure. Readers see no HTTP headers under its address.
        body, http = io.BytesIO(http), b""
    own = {
        "WARC-Target-URI": re.sub(r"[^!-~]+", lambda found: quote(found[0]), uri),
        "Content-Type": f"application/http;msgtype={kind}" if head else "application/octet-stream",
    }
    return Record(_common_fields(kind, at) | own | fields, http, body)


def _common_fields(kind: str, at: float) -> dict[str, str]:
    return {"WARC-Type": kind, "WARC-Record-ID": f"<{uuid4().urn}>", "WARC-Date": timestamp(at)}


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
