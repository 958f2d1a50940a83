"""What libcurl has no call for, and is done to its sockets: ending idle connections, and narrowing a TCP window.

An idle connection holds a place in a NAT's or a firewall's table. libcurl discards one that it finds shut down.
"""

import asyncio
import socket
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import pycurl
from cachetools import LRUCache

KNOWN_HOSTS = 5_000  # More than libcurl keeps connections to.
LOOK_FOR_STUCK_EVERY = 0.5
# When we stop reading a page, a whole window of it is already on its way. A connection that began with the narrow
# one cannot go past the wide one.
NARROW_WINDOW, WIDE_WINDOW = 3_000, 65_535


class Opened:
    """The sockets that libcurl opens for one transfer."""

    __slots__ = ("_is_ftp", "_is_narrow", "_owners", "descriptors", "host")

    def __init__(self, host: str, owners: dict[int, "Opened"], *, narrow: bool, is_ftp: bool) -> None:
        self.host, self._owners, self._is_ftp = host, owners, is_ftp
        self.descriptors: set[int] = set()
        self._is_narrow = narrow

    @property
    def needs_no_other(self) -> bool:
        """It is not using an older connection. FTP may be, beside the new one for its data."""
        return bool(self.descriptors) and not self._is_ftp

    def note(self, descriptor: int, _purpose: int) -> int:
        self.descriptors.add(descriptor)
        self._owners[descriptor] = self
        if self._is_narrow:
            _set_window(descriptor, NARROW_WINDOW)
        return 0

    def widen(self) -> None:
        if self._is_narrow:
            self._is_narrow = False
            for descriptor in self.own():
                _set_window(descriptor, WIDE_WINDOW)

    def own(self) -> list[int]:
        """Those that libcurl has not used again for another transfer's connection."""
        return [descriptor for descriptor in self.descriptors if self._owners.get(descriptor) is self]


class Sockets:
    def __init__(self) -> None:
        self._owners: dict[int, Opened] = {}  # The transfer that libcurl last opened each descriptor for.
        self._of_host: LRUCache[str, dict[int, Opened]] = LRUCache(KNOWN_HOSTS)  # By local port.
        self._running: defaultdict[str, set[Opened]] = defaultdict(set)  # By host.
        self._is_looking = False

    def follow(self, curl: pycurl.Curl, host: str, *, narrow: bool, is_ftp: bool) -> Opened:
        """Pass the result to `ended` when the transfer has ended."""
        opened = Opened(host, self._owners, narrow=narrow, is_ftp=is_ftp)
        curl.setopt(pycurl.SOCKOPTFUNCTION, opened.note)
        self._running[host].add(opened)
        if not self._is_looking:
            self._look_for_stuck(set())
        return opened

    def ended(self, curl: pycurl.Curl, opened: Opened) -> None:
        self._running[host := opened.host].remove(opened)
        if not self._running[host]:
            del self._running[host]
        opened.widen()  # The next request on its connection may want a whole body.
        if opened.descriptors:
            self._of_host.setdefault(host, {})[curl.getinfo(pycurl.LOCAL_PORT)] = opened

    def hang_up(self, hosts: Iterable[str]) -> None:
        for host in hosts:
            if host not in self._running:
                self._end_idle(host)

    def _look_for_stuck(self, earlier: set[Opened]) -> None:
        """Requests may be waiting for new connections, which a full NAT admits only in place of the old ones."""
        for host, running in self._running.items():
            if running <= earlier:
                self._end_idle(host)
        connecting = {opened for running in self._running.values() for opened in running if opened.needs_no_other}
        self._is_looking = bool(self._running)
        if self._is_looking:
            asyncio.get_running_loop().call_later(LOOK_FOR_STUCK_EVERY, self._look_for_stuck, connecting)

    def _end_idle(self, host: str) -> None:
        for port, opened in self._of_host.pop(host, {}).items():
            for descriptor in opened.own():
                _shut_down(descriptor, port)


def _shut_down(descriptor: int, port: int) -> None:
    """If libcurl has closed the descriptor, it may now be anything else, which the port tells."""
    with suppress(OSError), _borrowed(descriptor) as end:
        if end.type == socket.SOCK_STREAM and end.getsockname()[1:2] == (port,):
            end.shutdown(socket.SHUT_RDWR)


def _set_window(descriptor: int, size: int) -> None:
    with suppress(OSError), _borrowed(descriptor) as end:
        end.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, size)
        if hasattr(socket, "TCP_WINDOW_CLAMP"):  # Linux would keep to the limit that the buffer set at first.
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_WINDOW_CLAMP, size)


@contextmanager
def _borrowed(descriptor: int) -> Iterator[socket.socket]:
    end = socket.socket(fileno=descriptor)
    try:
        yield end
    finally:
        end.detach()
