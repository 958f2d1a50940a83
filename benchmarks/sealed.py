"""A network namespace with only loopback and its own DNS server, so that any checker can be given made-up hosts."""

import os
import socket
import struct
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

DNS_SECONDS = 0.02
REFUSED = b"\x81\x85"


def rerun_sealed(module: str, *arguments: object) -> None:
    """Everything that the module starts ends with it."""
    unshare = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child", *["--map-root-user"] * bool(os.geteuid())]
    subprocess.run([*unshare, sys.executable, "-m", module, *map(str, arguments)], check=True)


def set_up(folder: Path, address_of: Callable[[str], str | None], admits: Callable[[], bool] = lambda: True) -> None:
    """Call it inside. `address_of` gives a name's IPv4 address, or None for "no such name".

    A query is refused unless `admits()`.
    """
    if os.getpid() != 1:
        raise SystemExit("this replaces /etc/resolv.conf, so it runs only in a namespace of its own")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    (folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    subprocess.run(["mount", "--bind", folder / "resolv.conf", "/etc/resolv.conf"], check=True)
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4_000_000)
    server.bind(("127.0.0.1", 53))
    threading.Thread(target=_answer_queries, args=(server, address_of, admits), daemon=True).start()


def _answer_queries(server: socket.socket, address_of: Callable[[str], str | None], admits: Callable[[], bool]) -> None:
    due: deque[tuple[float, bytes, object]] = deque()
    while True:
        while due and due[0][0] <= time.monotonic():
            server.sendto(*due.popleft()[1:])
        server.settimeout(max(due[0][0] - time.monotonic(), 0.001) if due else None)
        try:
            query, client = server.recvfrom(512)
        except TimeoutError:
            continue
        answer = _answer(query, address_of) if admits() else query[:2] + REFUSED + query[4:]
        due.append((time.monotonic() + DNS_SECONDS, answer, client))


def _answer(query: bytes, address_of: Callable[[str], str | None]) -> bytes:
    end, labels = 12, []
    while size := query[end]:
        labels.append(query[end + 1 : end + 1 + size].decode().lower())
        end += 1 + size
    address, wants_ipv4 = address_of(".".join(labels)), query[end + 1 : end + 3] == b"\0\1"
    record = b""
    if address and wants_ipv4:
        record = b"\xc0\x0c" + struct.pack("!HHIH", 1, 1, 300, 4) + socket.inet_aton(address)
    flags = 0x8180 if address else 0x8183
    return query[:2] + struct.pack("!5H", flags, 1, bool(record), 0, 0) + query[12 : end + 5] + record
