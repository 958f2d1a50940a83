"""Ends the idle connections of a host, each of which holds a place in a NAT's or a firewall's table.

libcurl has no call for that. But it discards a connection that it finds shut down, so the socket is enough.
"""

import socket
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress

import pycurl
from cachetools import LRUCache

KNOWN_HOSTS = 5_000  # More than libcurl keeps connections to.


class Sockets:
    def __init__(self) -> None:
        self._owners: dict[int, str] = {}  # The host that libcurl last opened each descriptor for.
        self._of_host: LRUCache[str, dict[int, set[int]]] = LRUCache(KNOWN_HOSTS)  # Descriptors, by local port.
        self._in_use: Counter[str] = Counter()

    def follow(self, curl: pycurl.Curl, host: str) -> Callable[[], None]:
        """Call the result when the transfer has ended."""
        opened: set[int] = set()

        def note(descriptor: int, _purpose: int) -> int:
            opened.add(descriptor)
            self._owners[descriptor] = host
            return 0

        def ended() -> None:
            self._in_use[host] -= 1
            if not self._in_use[host]:
                del self._in_use[host]
            if opened:
                self._of_host.setdefault(host, {})[curl.getinfo(pycurl.LOCAL_PORT)] = opened

        curl.setopt(pycurl.SOCKOPTFUNCTION, note)
        self._in_use[host] += 1
        return ended

    def hang_up(self, hosts: Iterable[str]) -> None:
        for host in hosts:
            if host not in self._in_use:
                for port, descriptors in self._of_host.pop(host, {}).items():
                    for descriptor in descriptors:
                        if self._owners.get(descriptor) == host:
                            _shut_down(descriptor, port)


def _shut_down(descriptor: int, port: int) -> None:
    """If libcurl has closed the descriptor, it may now be anything else, which the port tells."""
    with suppress(OSError):
        borrowed = socket.socket(fileno=descriptor)
        try:
            if borrowed.type == socket.SOCK_STREAM and borrowed.getsockname()[1:2] == (port,):
                borrowed.shutdown(socket.SHUT_RDWR)
        finally:
            borrowed.detach()
