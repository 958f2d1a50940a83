"""What one request gave: a reply, or a failure."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import IO, TYPE_CHECKING, Any

from linkcheck.reasons import Finding

if TYPE_CHECKING:
    from linkcheck.verdicts.questions import Reading

KEPT_BYTES = 2048  # Of a body that has been read: enough to tell what kind of file it is.
_TEXT_SUFFIXES = ("/json", "+json", "/xml", "+xml", "/javascript", "/x-ndjson")
HTML_TYPES = ("text/html", "application/xhtml+xml")


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def is_text(media: str) -> bool:
    """A reply that names no type counts as text, since browsers show most such replies as pages."""
    return not media or media.startswith("text/") or media.endswith(_TEXT_SUFFIXES)


def parse_headers(lines: list[bytes]) -> dict[str, str]:
    """Lower-case names, and Latin-1 so that no byte is lost. Of a repeated header the last counts."""
    headers = {}
    for line in lines:
        name, colon, value = line.decode("latin-1").partition(":")
        if colon:
            headers[name.strip().lower()] = value.strip(" \t\r\n")
    return headers


class Trouble(StrEnum):
    """With our own network."""

    SLOW_LINE = auto()
    SLOW_RESOLVER = auto()
    NO_WITNESS = auto()
    PORTAL = auto()
    UNKNOWN_AUTHORITY = auto()
    INVENTED_ADDRESS = auto()
    SEARCH_DOMAIN = auto()
    DNS_FILTER = auto()


@dataclass(slots=True)
class Reply:
    status: int  # A file or folder that an FTP server gave counts as 200.
    headers: dict[str, str]
    body: bytes = b""  # Decompressed, and only as much as was read.
    complete: bool = True  # The body was read to its end.
    head: list[bytes] = field(default_factory=list)  # The status line and header lines, as received.
    fault: str | None = None  # What went wrong after the status arrived.
    address: str | None = None  # None behind a proxy.
    cookies: tuple[str, ...] = ()  # All that the chain now holds, as lines of a Netscape cookie file.
    certificate_expires: float | None = None  # Unix time, where known.
    sent_at: float | None = None  # On the monotonic clock.
    waited: float = 0.0  # From then to the first byte.
    latency: float | None = None  # The server's share of the wait for the first byte.
    seconds: float = 0.0
    request_head: list[bytes] = field(default_factory=list)  # Like `head`, as sent; only if the Fetch asked for it.
    spool: IO[bytes] | None = None  # The body, if the Fetch asked for that. Whoever asked closes it.
    warnings: tuple[str, ...] = ()  # Caveats about the connection and the reply's form.
    requests: int = 1  # How often the server was asked: a sloppy reply is read a second time.
    local: bool = False  # The host has a private address.
    slow_connect: bool | None = (
        None  # A packet was lost or held up on the way to a new connection. None if none was made.
    )
    trouble: Trouble | None = None
    from_ftp_server: bool = False  # Not through a web proxy, so there was no HTTP status.
    rendered: bool = False  # The body is the page as a browser held it after its scripts ran.
    script_redirect: str | None = None  # Where those scripts sent the visitor.
    reading: "Reading | None" = None  # The answers to the Fetch's question.
    dropped_bytes: int = 0  # Read, and no longer in `body`.
    packed: Any = None  # What the Fetch's `pack` made of `spool`, which is then empty.
    spooled: "Reply | None" = None  # The reply with its whole body in `spool`, if this one holds a sample of that.

    @property
    def read(self) -> "Reading":
        """For the reply to a check, which always comes with its reading."""
        assert self.reading
        return self.reading

    def drop_body(self) -> None:
        self.dropped_bytes, self.body, self.head = max(0, len(self.body) - KEPT_BYTES), self.body[:KEPT_BYTES], []

    @property
    def media_type(self) -> str:
        return media_type(self.headers.get("content-type", ""))

    @property
    def size(self) -> int | None:
        """Bytes in the body, where we read them all or the server says."""
        if self.complete and self.body and not self.rendered:
            return len(self.body) + self.dropped_bytes
        declared = self.headers.get("content-length", "")
        if declared.isascii() and declared.isdigit() and len(declared) < 19:
            return int(declared)
        return 0 if self.complete else None


class FetchError(Exception):
    """A request that gave nothing to judge."""

    def __init__(self, finding: Finding, connected: bool = False, fetched: bool = True) -> None:
        super().__init__(finding, connected, fetched)
        self.finding = finding
        self.connected = connected  # The connection was made, TLS included.
        self.fetched = fetched  # False when the finding is taken over from other links of the host.
        self.reached = connected  # Something took the connection, whatever became of TLS.
        self.seconds = 0.0
        self.local = False  # The host has a private address.
        self.addresses: tuple[str, ...] = ()  # Those that were tried, where known.
        self.slow_connect: bool | None = None  # As in Reply.
        self.trouble: Trouble | None = None
        self.certificate: str | None = None  # Tells a refused one from others: its issuer if untrusted, else a digest.

    def __str__(self) -> str:
        return self.finding.message
