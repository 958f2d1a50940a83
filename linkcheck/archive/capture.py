"""A reply whose body was spooled: all of it for the archive, and its start for the verdict."""

import io
import time
from dataclasses import dataclass, replace
from typing import IO, Any

from linkcheck.download.check import Check
from linkcheck.net.fetch import PAGE_BYTES, SMALL_BYTES
from linkcheck.verdicts.evidence import Reply, is_text
from linkcheck.verdicts.page import MAX_TEXT_BYTES

_TIMER_SLACK = 0.05  # libcurl's clock and ours start a moment apart.


def whole_body(check: Check) -> dict[str, Any]:
    """The fetch options under which the time-out bounds silence, and the archive's limits bound the body."""
    options = check.options_here
    return {
        "spool": True,
        "body_limit": options.max_size,
        "timeout": options.max_time,
        "silence": options.timeout,
        "record_request": bool(options.warc),
    }


@dataclass(slots=True)
class Capture:
    reply: Reply
    body: IO[bytes]  # As served, so perhaps compressed.
    size: int
    at: float  # When it was asked for, in Unix time.
    truncated: str | None  # Why the body is not whole, in the words of WARC-Truncated.

    @classmethod
    def of(cls, reply: Reply, body: IO[bytes], max_time: float) -> "Capture":
        truncated = None if reply.complete else "length"
        if reply.fault:
            truncated = "time" if reply.seconds >= max_time - _TIMER_SLACK else "disconnect"
        return cls(reply, body, body.tell(), time.time() - reply.seconds, truncated)

    @property
    def broke_off(self) -> bool:
        """The server cut the body, and not one of our limits."""
        return self.truncated == "disconnect"

    def sampled(self, check: Check) -> Reply:
        """The reply as a check with no archive would have had it."""
        reply, limit = self.reply, SMALL_BYTES
        if is_text(reply.media_type):
            limit = MAX_TEXT_BYTES if check.options.has_text_rules or check.render_mode != "off" else PAGE_BYTES
        self.body.seek(0)
        start = _decoded(self.body.read(limit), reply.headers.get("content-encoding"), limit + 1)
        complete = reply.complete and max(self.size, len(start)) <= limit
        return replace(reply, body=start[:limit], complete=complete, spool=None)


def _decoded(data: bytes, encoding: str | None, limit: int) -> bytes:
    if not encoding:
        return data
    from urllib3 import HTTPResponse
    from urllib3.exceptions import DecodeError

    try:
        return HTTPResponse(io.BytesIO(data), {"content-encoding": encoding}, preload_content=False).read(limit)
    except DecodeError:
        return data  # The header is wrong.
