"""Reads a reply whose head libcurl gives up on and browsers do not. libcurl still makes the connection.

It blocks, so it runs on a thread.
"""

import io
import re
import selectors
import time
from base64 import b64encode
from collections.abc import Callable, Iterator
from http.client import HTTPException, HTTPResponse
from types import SimpleNamespace
from typing import Any
from urllib.parse import unquote_to_bytes, urlsplit

import pycurl

from linkcheck.net.body import BLANK_LINES, Receiver
from linkcheck.net.cookies import Cookie
from linkcheck.net.fetch import Fetch
from linkcheck.net.handles import is_forwarded, request_target
from linkcheck.net.route import Route
from linkcheck.reasons import Caveat
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import Reply

MAX_HEAD_BYTES = 1_000_000  # Chromium stops at 256 KiB.
# Radio streams answer "ICY 200 OK".
_STATUS_LINE = re.compile(rb"\A.{0,4}?(?:HTTP\S*|ICY)[ \t]+(\d{3})", re.I | re.DOTALL)
_POLL = 0.1


class _Connection(io.RawIOBase):
    def __init__(self, curl: pycurl.Curl, silence: float, give_up: Callable[[], bool]) -> None:
        self._curl, self._silence, self._give_up = curl, silence, give_up
        self.unread = b""  # Comes before what the server sends next.

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self.unread:
            self.unread = self._when_ready(selectors.EVENT_READ, self._curl.recv, 65_536)
        part, self.unread = self.unread[: len(buffer)], self.unread[len(buffer) :]
        buffer[: len(part)] = part
        return len(part)

    def send(self, data: bytes) -> None:
        while data:
            data = data[self._when_ready(selectors.EVENT_WRITE, self._curl.send, data) :]

    def _when_ready(self, event: int, call: Callable[[Any], Any], argument: Any) -> Any:
        until = time.monotonic() + self._silence
        while time.monotonic() < until and not self._give_up():
            try:
                return call(argument)
            except BlockingIOError:
                with selectors.DefaultSelector() as selector:
                    selector.register(self._curl.getinfo(pycurl.ACTIVESOCKET), event)
                    selector.select(_POLL)
        raise TimeoutError("the reply did not end in time")


def read_leniently(curl: pycurl.Curl, fetch: Fetch, route: Route, stopped: Callable[[], bool]) -> Reply | None:
    """`curl` has made its connection and sent nothing. None if what comes is no HTTP reply by any standard."""
    receiver, deadline = Receiver(curl, fetch), time.monotonic() + fetch.timeout
    connection = _Connection(
        curl, fetch.silence or fetch.timeout, lambda: stopped() or time.monotonic() > deadline or receiver.has_dawdled()
    )
    stream, request = io.BufferedReader(connection), _request(fetch, route)
    try:
        connection.send(request)
        status, lines = _read_head(stream)
    except (OSError, ValueError, pycurl.error):
        return None
    receiver.lines = lines
    receiver.write(b"")
    fault = None
    try:
        for chunk in _body(stream, status, lines, receiver.headers()):
            if receiver.write(chunk) is not None:
                break
    except (OSError, ValueError, HTTPException, pycurl.error) as error:
        fault = str(error) or "the body was cut short"
    if receiver.disk_error:
        raise receiver.disk_error
    reply = Reply(status, receiver.headers(), b"".join(receiver.chunks), not (fault or receiver.cut), lines, fault)
    reply.cookies, reply.spool = _cookies_after(fetch, lines), receiver.spool
    reply.request_head = request.splitlines(keepends=True) if fetch.record_request else []
    reply.warnings = (Caveat.MALFORMED_HEADERS,)
    return reply


def _read_head(stream: io.BufferedIOBase) -> tuple[int, list[bytes]]:
    room, status = MAX_HEAD_BYTES, 0
    while status < 200:
        first = stream.readline(room)
        for _ in range(2):
            first = stream.readline(room) if first in BLANK_LINES else first
        if not (found := _STATUS_LINE.match(first)):
            raise ValueError("no status line")
        status, lines = int(found[1]), [b"HTTP/1.1 " + first[found.start(1) :]]
        while lines[-1] not in BLANK_LINES:
            if (room := room - len(lines[-1])) <= 0:
                raise ValueError("the head is too large")
            lines.append(stream.readline(room) or b"\r\n")
    return status, lines


def _body(stream: io.BufferedIOBase, status: int, lines: list[bytes], headers: dict[str, str]) -> Iterator[bytes]:
    if status in (204, 304):
        return
    if headers.get("content-encoding", "").lower() in ("gzip", "x-gzip", "deflate", "br", "zstd"):
        raise ValueError("the body is compressed, though that was not asked for")
    read = stream.read1
    lengths = [int(n) for line in lines if line[:15].lower() == b"content-length:" for n in re.findall(rb"\d+", line)]
    left = max(lengths, default=float("inf"))
    if "chunked" in headers.get("transfer-encoding", "").lower():
        chunks = HTTPResponse(SimpleNamespace(makefile=lambda _: stream))  # type: ignore[arg-type]
        chunks.chunked, chunks.chunk_left, chunks.length = True, None, None
        read, left = chunks.read1, float("inf")
    while left and (chunk := read(int(min(left, 65_536)))):
        left -= len(chunk)
        yield chunk


def _request(fetch: Fetch, route: Route) -> bytes:
    url = fetch.url
    lines = {"host": f"Host: {url.origin.partition('://')[2]}"}
    if credentials := url.credentials:
        lines["authorization"] = f"Authorization: {_basic(b':'.join(credentials))}"
    if route.proxy and is_forwarded(url, route) and "@" in route.proxy:
        userinfo = urlsplit("//" + route.proxy.split("://")[-1]).netloc.rpartition("@")[0]
        lines["proxy-authorization"] = f"Proxy-Authorization: {_basic(unquote_to_bytes(userinfo))}"
    if cookies := "; ".join(_cookies_for(url, fetch.cookies)):
        lines["cookie"] = f"Cookie: {cookies}"
    lines |= {line.partition(":")[0].lower(): line for line in fetch.headers}
    lines |= {"accept-encoding": "Accept-Encoding: identity", "connection": "Connection: close"}
    sent = (line for line in lines.values() if line.partition(":")[2].strip())
    return "\r\n".join([f"GET {request_target(url, route)} HTTP/1.1", *sent, "", ""]).encode()


def _basic(credentials: bytes) -> str:
    return f"Basic {b64encode(credentials).decode()}"


def _cookies_for(url: Url, jar: tuple[str, ...]) -> Iterator[str]:
    for cookie in map(Cookie.parse, jar):
        if cookie.goes_to(url):
            yield f"{cookie.name}={cookie.value}"


def _cookies_after(fetch: Fetch, lines: list[bytes]) -> tuple[str, ...]:
    """New cookies are kept for this host alone, which is enough for a chain that tests them."""
    jar = {cookie.key: cookie for cookie in map(Cookie.parse, fetch.cookies)}
    for line in lines:
        if found := re.match(r"(?i:set-cookie):\s*([^=;\s]+)\s*=\s*([^;\x00-\x1f]*)", line.decode("latin-1")):
            cookie = Cookie(fetch.url.host, "/", fetch.url.scheme == "https", found[1], found[2])
            jar[cookie.key] = cookie
    return tuple(cookie.line for cookie in jar.values())
