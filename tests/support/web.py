"""Real HTTP and HTTPS servers on loopback, written at the level of bytes so that they can misbehave."""

import asyncio
import itertools
import socket
import ssl
import threading
import time
from dataclasses import dataclass

import trustme


@dataclass
class Seen:
    """A request, as a site received it."""

    method: str
    target: str
    headers: dict
    body: bytes
    at: float
    connection: int


def reply(status, body=b"", headers=(), content_type="text/html; charset=utf-8"):
    data = body.encode() if isinstance(body, str) else body
    lines = [f"HTTP/1.1 {status} Whatever", f"Content-Length: {len(data)}"]
    lines += [f"Content-Type: {content_type}"] if content_type else []
    lines += [f"{name}: {value}" for name, value in (headers.items() if isinstance(headers, dict) else headers)]
    return "\r\n".join(lines).encode("latin-1") + b"\r\n\r\n" + data


def page(title="Opening hours", body="<p>The reading room is open from nine to five on working days.</p>", head=""):
    return reply(200, f"<!doctype html><html><head><title>{title}</title>{head}</head><body>{body}</body></html>")


def redirect(to, status=302, headers=None):
    return reply(status, headers={"Location": to, **(headers or {})})


def in_turn(*replies):
    """A route that gives each reply once, and the last from then on."""
    turns = itertools.chain(replies, itertools.repeat(replies[-1]))
    return lambda _: next(turns)


HANG = [3600.0]
# No name comes twice in a process, since a service that tests share remembers how each host behaved.
_NAMES = (f"site{n}.localhost" for n in itertools.count(1))


class Site:
    """`routes` maps a target (path and query), a path or "*" to a reply, or to a function from Seen to one.

    A reply is bytes, or an iterable of bytes, pauses in seconds and threading.Events to wait for, after which the
    connection closes. A single function serves every path. What has no route is a 404. `routes` may be changed.
    """

    def __init__(self, loop, routes, host, address, port, context):
        self.routes = {"*": routes} if callable(routes) else {"/": page()} if routes is None else routes
        self.host, self.address, self.port = host, address, port
        self.requests = []
        self.most_at_once = self._at_once = 0
        self._loop, self._context, self._server, self._placeholder = loop, context, None, None
        self._connections = itertools.count(1)
        self._tasks = set()
        self.start()

    def url(self, target="/"):
        return f"{'https' if self._context else 'http'}://{self.host}:{self.port}{target}"

    @property
    def targets(self):
        return [seen.target for seen in self.requests]

    def start(self):
        """Again on the same port, after `stop`."""
        self._release_port()
        opening = asyncio.start_server(
            self._serve, self.address, self.port, ssl=self._context, backlog=2048, limit=2**20
        )
        self._server = asyncio.run_coroutine_threadsafe(opening, self._loop).result()
        self.port = self._server.sockets[0].getsockname()[1]

    def stop(self):
        """Drop every connection and refuse new ones. The port is kept from the servers of other tests."""
        self.close()
        self._placeholder = socket.socket(socket.AF_INET6 if ":" in self.address else socket.AF_INET)
        self._placeholder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._placeholder.bind((self.address, self.port))

    def close(self):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._release_port()

    def _release_port(self):
        if self._placeholder:
            self._placeholder.close()

    async def _stop(self):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _serve(self, reader, writer):
        self._tasks.add(task := asyncio.current_task())
        connection = next(self._connections)
        try:
            while await self._answer(await _read(reader, connection), writer):
                pass
        except (OSError, ValueError, asyncio.IncompleteReadError, asyncio.CancelledError):
            pass
        finally:
            self._tasks.discard(task)
            writer.close()

    async def _answer(self, seen, writer):
        self.requests.append(seen)
        keys = (seen.target, seen.target.partition("?")[0], "*")
        route = next((self.routes[key] for key in keys if key in self.routes), reply(404))
        answer = route(seen) if callable(route) else route
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            for part in [answer] if isinstance(answer, bytes) else answer:
                if isinstance(part, bytes):
                    writer.write(part)
                    await writer.drain()
                elif isinstance(part, threading.Event):
                    while not part.is_set():
                        await asyncio.sleep(0.01)
                else:
                    await asyncio.sleep(part)
        finally:
            self._at_once -= 1
        return isinstance(answer, bytes)


async def _read(reader, connection):
    start = await reader.readexactly(1)
    if not start.isalpha():
        raise ValueError("TLS on a plain port")
    first, *lines = (start + await reader.readuntil(b"\r\n\r\n")).decode("latin-1").strip().split("\r\n")
    headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    method, target, _ = first.split(" ")
    body = await reader.readexactly(int(headers.get("content-length", 0)))
    return Seen(method, target, headers, body, time.monotonic(), connection)


class Web:
    """Names under .localhost lead to loopback and names under .invalid to nothing, both without a DNS query."""

    def __init__(self, authority: trustme.CA):
        self.authority = authority
        self.loop = asyncio.SelectorEventLoop()
        self.loop.set_exception_handler(lambda *_: None)  # Clients hang up in mid-handshake on purpose.
        self._thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self._thread.start()
        self._sites, self._sockets = [], []

    def site(self, routes=None, *, tls=False, host=None, address="127.0.0.1", port=0, certificate=None):
        """Each site has a name of its own, and so its own allowance. `certificate` is a trustme.LeafCert."""
        host = host or next(_NAMES)
        context = None
        if tls or certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            (certificate or self.authority.issue_cert(host.strip("[]"))).configure_cert(context)
        self._sites.append(Site(self.loop, routes, host, address, port, context))
        return self._sites[-1]

    def refusing_port(self):
        self._sockets.append(socket.socket())
        self._sockets[-1].bind(("127.0.0.1", 0))
        return self._sockets[-1].getsockname()[1]

    def silent_port(self):
        """It takes connections and never says a word."""
        port = self.refusing_port()
        self._sockets[-1].listen(1024)
        return port

    def close(self):
        for site in self._sites:
            site.close()
        for each in self._sockets:
            each.close()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self._thread.join()
        self.loop.close()
