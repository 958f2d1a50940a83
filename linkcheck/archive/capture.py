"""A reply whose whole body was kept for an archive."""

import time
from dataclasses import dataclass
from typing import IO, Self

from linkcheck.net.fetch import SMALL_BYTES
from linkcheck.verdicts.evidence import Reply

_TIMER_SLACK = 0.05  # libcurl's clock and ours start a moment apart.


@dataclass(slots=True)
class Capture:
    reply: Reply
    body: IO[bytes]  # As served, so perhaps compressed. Empty if `reply.packed` holds it.
    size: int
    at: float  # When it was asked for, in Unix time.
    truncated: str | None  # Why the body is not whole, in the words of WARC-Truncated.

    @classmethod
    def of(cls, reply: Reply, max_time: float) -> Self:
        assert reply.spool
        truncated = None if reply.complete else "length"
        if reply.fault:
            truncated = "time" if reply.seconds >= max_time - _TIMER_SLACK else "disconnect"
        size = reply.packed.size if reply.packed else reply.spool.tell()
        return cls(reply, reply.spool, size, time.time() - reply.seconds, truncated)

    @property
    def is_small(self) -> bool:
        """It is in memory, and making a record of it takes less time than handing that work to a thread."""
        return self.size <= SMALL_BYTES

    @property
    def broke_off(self) -> bool:
        """The server cut the body, and not one of our limits."""
        return self.truncated == "disconnect"
