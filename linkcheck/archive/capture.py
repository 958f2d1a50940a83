"""A reply whose body was spooled: all of it for the archive, and its start for the verdict."""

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
        if reply.fault:
            truncated = "time" if reply.seconds >= max_time - _TIMER_SLACK else "disconnect"
        else:
            truncated = None if reply.complete else "length"
        return cls(reply, body, body.tell(), time.time() - reply.seconds, truncated)

    @property
    def broke_off(self) -> bool:
        """The server cut the body, and not one of our limits."""
        return self.truncated == "disconnect"

    def sampled(self, check: Check) -> Reply:
        """The reply as a check with no archive would have had it."""
        reply, limit = self.reply, SMALL_BYTES
        if is_text(reply.media_type):
            limit = MAX_TEXT_BYTES if check.options.has_text_rules else PAGE_BYTES
        start = self._decoded_start(limit + 1)
        return replace(reply, body=start[:limit], complete=reply.complete and len(start) <= limit, spool=None)

    def _decoded_start(self, size: int) -> bytes:
        self.body.seek(0)
        if encoding := self.reply.headers.get("content-encoding"):
            from urllib3 import HTTPResponse
            from urllib3.exceptions import DecodeError

            headers = {"content-encoding": encoding}
            try:
                return HTTPResponse(self.body, headers, preload_content=False, auto_close=False).read(size)
            except DecodeError:
                self.body.seek(0)  # The header is wrong.
        return self.body.read(size)
