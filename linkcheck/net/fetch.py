"""One request, in the terms that the transport needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from linkcheck.net.guard import AddressRules
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.questions import Question

PAGE_BYTES = 256_000  # Enough of a page to find its title, its heading and a refresh.
SMALL_BYTES = 64_000  # A body this small is cheaper to read than a new connection is to make.


@dataclass(slots=True)
class Fetch:
    url: Url  # Its user info is sent as credentials.
    rules: AddressRules
    timeout: float
    headers: tuple[str, ...] = ()  # "Name: value"
    method: str = "GET"
    body: bytes | None = None
    cookies: tuple[str, ...] = ()  # `Reply.cookies` of the hop before.
    # The address that sent us here, or its host's name behind a proxy. A public one may not lead to a private one.
    came_from: str | None = None
    proxy: str | None = None  # None obeys the environment.
    verify: bool = True
    http1: bool = False
    decompress: bool = True
    complete_chain: bool = True  # Fetch an issuer's certificate that the server left out.
    afresh: bool = False  # Ask DNS and connect again, whatever is kept from before.
    witnesses: tuple[str, ...] = ()  # Names that surely exist, to show that the resolver works.
    line_is_full: bool = False  # So a new connection invites no more bytes than are being read.
    slowed_addresses: tuple[str, ...] = ()  # If the host turns out to have one of these, raise Postponed.
    record_request: bool = False  # Fill `Reply.request_head`.

    @property
    def takes_sample(self) -> bool:
        """The start of the body may be all that is read."""
        return not (self.spool or self.body_limit or self.text_limit or self.page_limit)

    # By default a body is sampled: up to PAGE_BYTES of a page, for a few seconds, and little of anything else.
    text_limit: int | None = None  # Read a text body up to this size, for as long as the time-out allows.
    page_limit: int | None = None  # The same for a web page only.
    body_limit: int | None = None  # The same for a body of any type.
    spool: int | None = None  # Keep up to this much of the body as served, still compressed, in `Reply.spool`.
    pack: Callable[[Reply], Any] | None = None  # A worker process sends its result in place of a small spool.
    silence: float | None = None  # Give up when nothing arrives for this long.

    question: Question | None = None  # Answered in `Reply.reading`, by the worker that downloads.
    keep_body: bool = True  # Without it, a reply that has been read keeps only the start of its body.


class Postponed(Exception):
    """Nothing was sent, since the host has an address whose turn it must wait for."""

    @property
    def address(self) -> str:
        return str(self.args[0])


def overlaid(lines: tuple[str, ...], by_name: dict[str, str]) -> tuple[str, ...]:
    """Header lines, with others in place of those of the same lower-case name."""
    return (*(line for line in lines if line.partition(":")[0].lower() not in by_name), *by_name.values())
