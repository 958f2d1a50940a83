"""A bad line between two network namespaces. Each has a TUN device, and this relays the packets between them."""

import ctypes
import fcntl
import heapq
import itertools
import os
import select
import socket
import struct
import subprocess
import threading
import time
from dataclasses import dataclass

# They must count as public, and never leave the two namespaces.
OUR_ADDRESS, SERVED, BLACK_HOLE = "11.9.0.1", "11.8", "11.7"
ONE_WAY = 0.015
QUEUE_SECONDS = 0.25
UNANSWERED_LASTS = 120  # In a NAT's table, as in Linux.
_FIN, _SYN, _RST, _ACK = 0x01, 0x02, 0x04, 0x10


class Bucket:
    """So many a second, and as many in a burst. With no rate it is never empty."""

    def __init__(self, rate: int) -> None:
        self._rate, self._full_at = rate, 0.0

    def take(self) -> bool:
        now = time.monotonic()
        if self._rate and self._full_at > now + 1:
            return False
        self._full_at = max(self._full_at, now) + 1 / (self._rate or 1e9)
        return True


@dataclass
class Line:
    bytes_per_second: float = 0  # Towards us.
    table_size: int = 0
    connections_per_second: int = 0
    is_down: bool = False

    def __post_init__(self) -> None:
        self._table: dict[bytes, float] = {}  # When each connection's entry ends.
        self._new_connections = Bucket(self.connections_per_second)
        self._free_at = 0.0

    def relay(self, ours: int, theirs: int) -> None:
        threading.Thread(target=self._relay, args=(ours, theirs), daemon=True).start()

    def _relay(self, ours: int, theirs: int) -> None:
        under_way: list[tuple[float, int, int, bytes]] = []
        numbers = itertools.count()
        while True:
            wait = max(0.001, under_way[0][0] - time.monotonic()) if under_way else None
            for device in select.select([ours, theirs], [], [], wait)[0]:
                for packet in _read_all(device):
                    if due := self._outward(packet) if device == ours else self._inward(packet):
                        heapq.heappush(under_way, (due, next(numbers), theirs if device == ours else ours, packet))
            while under_way and under_way[0][0] <= time.monotonic():
                os.write(*heapq.heappop(under_way)[2:])

    def _outward(self, packet: bytes) -> float | None:
        if self.is_down or not _is_tcp(packet):
            return None
        now, key, flags = time.monotonic(), packet[16:20] + packet[20:22], packet[33]
        if flags & _SYN and key not in self._table:
            if self.table_size and len(self._table) >= self.table_size:
                self._table = {key: ends for key, ends in self._table.items() if ends > now}
            if (self.table_size and len(self._table) >= self.table_size) or not self._new_connections.take():
                return None
            self._table[key] = now + UNANSWERED_LASTS
        elif flags & (_FIN | _RST):
            self._table.pop(key, None)
        return None if socket.inet_ntoa(packet[16:20]).startswith(f"{BLACK_HOLE}.") else now + ONE_WAY

    def _inward(self, packet: bytes) -> float | None:
        if self.is_down or not _is_tcp(packet):
            return None
        now, key, flags = time.monotonic(), packet[12:16] + packet[22:24], packet[33]
        if flags & (_FIN | _RST):
            self._table.pop(key, None)
        elif flags & _SYN and flags & _ACK:
            self._table[key] = float("inf")
        if not self.bytes_per_second:
            return now + ONE_WAY
        if self._free_at > now + QUEUE_SECONDS:
            return None
        self._free_at = max(self._free_at, now) + len(packet) / self.bytes_per_second
        return self._free_at + ONE_WAY


def _is_tcp(packet: bytes) -> bool:
    return packet[0] == 0x45 and packet[9] == socket.IPPROTO_TCP


def _read_all(device: int) -> list[bytes]:
    packets: list[bytes] = []
    try:
        for _ in range(200):
            packets.append(os.read(device, 20_000))
    except BlockingIOError:
        pass
    return packets


def our_end(mtu: int) -> int:
    return _device(mtu, f"address add {OUR_ADDRESS}/32 dev line")


def their_end(mtu: int) -> int:
    """Moves the calling thread, and what it starts, into a new namespace that has all the served addresses."""
    if ctypes.CDLL(None).unshare(0x40000000):  # CLONE_NEWNET
        raise SystemExit("a second network namespace could not be made")
    return _device(mtu, "link set lo up", f"address add {SERVED}.0.1/16 dev lo")


def _device(mtu: int, *commands: str) -> int:
    device = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
    fcntl.ioctl(device, 0x400454CA, struct.pack("16sH22x", b"line", 0x1001))  # TUNSETIFF, IFF_TUN | IFF_NO_PI
    for command in (f"link set line up mtu {mtu} txqueuelen 20000", *commands, "route add default dev line"):
        subprocess.run(["ip", *command.split()], check=True)
    return device
