"""Connections invite no more of a page than is read, and hold no place in a NAT that they do not use."""

import asyncio
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from linkcheck.net.fetch import PAGE_BYTES, Fetch
from linkcheck.net.guard import AddressRules
from linkcheck.net.transport import Transport
from linkcheck.options import Options
from linkcheck.urls import parse_url
from linkcheck.verdicts.questions import Question
from tests.support.web import reply

PARAGRAPH = b"<p>" + b"The harvest was good this year, and prices held up well in most of the valley. " * 5 + b"</p>"
ARTICLE = b"<title>Annual report</title><h1>Annual report</h1>" + PARAGRAPH * 900
SHELL = b"<title>Not found</title><script>" + b"var filler = 1;" * 30_000


def fetch_once(body, *, line_is_full):
    """The reply, and how many bytes the client had room for before it read any."""
    taken = []

    def serve(server):
        with server.accept()[0] as connection, suppress(OSError):
            connection.recv(65_536)
            info = connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, 232)
            taken.append(int.from_bytes(info[228:232], "little"))  # tcpi_snd_wnd
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % len(body))
            connection.sendall(body)

    async def main(url):
        transport, rules = Transport(), AddressRules.of(Options(), trusted=True)
        try:
            return await transport.fetch(
                Fetch(url, rules, 60, question=Question((url,)), keep_body=False, line_is_full=line_is_full)
            )
        finally:
            await transport.close()

    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as elsewhere:
        threading.Thread(target=serve, args=[server], daemon=True).start()
        url = parse_url(f"http://127.0.0.1:{server.getsockname()[1]}/")
        return elsewhere.submit(asyncio.run, main(url)).result(), taken[0]  # This thread may be running a loop.


@pytest.mark.skipif(not hasattr(socket, "TCP_INFO"), reason="only Linux shows a connection's window")
@pytest.mark.parametrize(("body", "size"), [(ARTICLE, 12_000), (SHELL, PAGE_BYTES)], ids=["ordinary", "in doubt"])
def test_the_window_is_narrow_and_as_much_is_read_as_on_any_line(body, size):
    (usual, wide), (sparing, narrow) = (fetch_once(body, line_is_full=is_full) for is_full in (False, True))
    assert narrow < 6000 < 30_000 < wide
    assert usual.body == sparing.body == body[:size]


def test_an_idle_connection_is_closed_while_its_host_is_still_waited_for_on_another():
    """Behind a full NAT, that other one could otherwise never be made."""

    async def main(url):
        transport, rules = Transport(), AddressRules.of(Options(), trusted=True)
        try:
            return await asyncio.gather(*(transport.fetch(Fetch(url, rules, 60)) for _ in range(2)))
        finally:
            await transport.close()

    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as elsewhere:
        server.settimeout(30)
        replies = elsewhere.submit(asyncio.run, main(parse_url(f"http://127.0.0.1:{server.getsockname()[1]}/")))
        with server.accept()[0] as first, server.accept()[0] as second:
            first.settimeout(30)
            assert first.recv(65_536) and second.recv(65_536)
            first.sendall(reply(200))
            assert first.recv(1) == b""
            second.sendall(reply(200))
            assert [each.status for each in replies.result()] == [200, 200]
