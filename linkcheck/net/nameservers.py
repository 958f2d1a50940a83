"""Is DNS itself up? The system's resolver also says "no such name" when it has no network or no file handles."""

import random
import re
import socket
import struct
import sys
import time
from collections import deque
from collections.abc import Callable

RESOLV_CONF = "/etc/resolv.conf"
ANSWER_WITHIN = 2.0
ANSWER_HOLDS = 0.5  # One answer vouches for the look-ups that fail about the same time.
KNOWN_FOR = 300
_NO_ERROR, _NO_SUCH_NAME = 0, 3


class NameServers:
    def __init__(self) -> None:
        self._answered_at = -ANSWER_HOLDS
        self._known: deque[tuple[str, float]] = deque(maxlen=3)

    def knew(self, host: str) -> None:
        self._known.append((host, time.monotonic()))

    def still_know_others(self, host: str, look_up: Callable[[str], object]) -> bool:
        """Blocks. Some resolvers deny every name once their own link is gone."""
        now = time.monotonic()
        others = [name for name, at in self._known.copy() if name != host and now - at < KNOWN_FOR]
        return not others or any(map(look_up, reversed(others)))

    def are_up(self, host: str) -> bool:
        """Blocks. It asks for the name that was missing, so the servers learn nothing new. Raises OSError."""
        if sys.platform == "win32" or time.monotonic() - self._answered_at < ANSWER_HOLDS:
            return True
        labels = host.rstrip(".").encode().split(b".")
        if len(host) > 253 or not all(0 < len(label) < 64 for label in labels):
            return True  # No server could know it.
        question = b"".join(bytes([len(label)]) + label for label in labels) + b"\0\0\1\0\1"
        if not any(_answers(server, question) for server in _servers() * 2):
            return False
        self._answered_at = time.monotonic()
        return True


def _servers() -> list[str]:
    try:
        with open(RESOLV_CONF, encoding="latin-1") as file:
            listed = re.findall(r"^nameserver\s+(\S+)", file.read(), re.MULTILINE)
    except FileNotFoundError:
        listed = []
    return listed[:3] or ["127.0.0.1"]  # As resolv.conf(5) has it.


def _answers(server: str, question: bytes) -> bool:
    header = struct.pack(">6H", random.getrandbits(16), 0x0100, 1, 0, 0, 0)
    with socket.socket(socket.AF_INET6 if ":" in server else socket.AF_INET, socket.SOCK_DGRAM) as asker:
        asker.settimeout(ANSWER_WITHIN)
        try:
            asker.connect((server, 53))
            asker.send(header + question)
            answer = asker.recv(512)
        except OSError:
            return False
    return len(answer) >= 12 and answer[:2] == header[:2] and answer[3] & 0x0F in (_NO_ERROR, _NO_SUCH_NAME)
