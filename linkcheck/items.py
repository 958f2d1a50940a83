"""What goes into a run, and what comes out."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple, TypedDict

from linkcheck.reasons import SET_BY_USER, Finding, Reason, Verdict

COLUMNS = (
    "source",
    "line",
    "input",
    "url",
    "verdict",
    "reason",
    "message",
    "status",
    "final_url",
    "redirects",
    "warnings",
    "suggestion",
    "content_type",
    "size",
    "response_ms",
    "checked_at",
)
_column_values = attrgetter(*COLUMNS)


FOUND_COLUMN = "column"  # The further column of a found link's row.
LINK_COLUMN = "link_column"  # Names the link's own column, in a table with several.
ANSWER_COLUMNS = ("verdict", "message", "suggestion")  # A returned sheet has them after each column of links.


class Found(NamedTuple):
    """How a link was found in a page or a document."""

    column: int = 0
    depth: int = 1  # Pages between the run's start and the link.
    trusted: bool = False  # It may lead to a private address.


class Terms(NamedTuple):
    """What a row's verdict depends on besides its link. The store keeps these in order, so a new one goes last."""

    doubt: str | None = None  # Why the link may have been misread, as a sentence. Its failure is then `unsure`.
    unfilled: str | None = None  # A macro in its host or path that has no value.
    expected: str | None = None  # Where it must end.
    first_on_phone: int | None = None  # Its forms from this one on, counted from 0, are fetched as a phone.
    tracking: Sequence[str] = ()  # Parameters that must survive its redirects, beside the well-known ones.
    host_is_sure: bool = False  # The doubt is only about what follows the host, so a dead host is still `broken`.


class TableRead(NamedTuple):
    """Where the links of a sheet or a text table stand."""

    source: str  # As its rows have it.
    sheet: str | None
    header: int  # Its line; 0 if it has none.
    columns: dict[str, int]  # By LINK_COLUMN's value: each checked column's place, from 0. The main one is first.


class ListRead(NamedTuple):
    """What was read of one file."""

    source: str
    note: str  # For the summary.
    tables: Sequence[TableRead] = ()
    encoding: str | None = None  # None for a workbook.
    separator: str = ""  # Empty if each line is one cell.
    content: bytes | None = None  # The file, packed with zlib.


class Link(NamedTuple):
    """One input of a list, or one place in a page."""

    source: str
    line: int
    input: str
    extra: dict[str, Any] | None = None  # The list's other columns, under names that are not in COLUMNS.
    # What to fetch, if not `input` itself. Of several, the worst result counts; none at all makes the row `skipped`.
    targets: tuple[str, ...] | None = None
    found: Found | None = None  # Only in a run whose options have `finds_links`.
    terms: Terms | None = None
    ends: ListRead | None = None  # On a file's last link, so that it reaches the run through any door.


class Hop(TypedDict):
    """A reply that sent us elsewhere."""

    url: str
    status: int
    kind: str  # permanent, temporary or meta_refresh


class Trend(StrEnum):
    """How a result compares with the link's earlier ones."""

    NEWLY_BROKEN = "newly_broken"
    STILL_BROKEN = "still_broken"
    LONG_BROKEN = "long_broken"
    RECOVERED = "recovered"


class History(NamedTuple):
    """A link's past, up to and with one result. `--history` adds these columns to a row."""

    last_ok: str | None = None
    broken_since: str | None = None
    failed_checks: int | None = None  # In a row.
    link_trend: str | None = None  # A Trend.


def timestamp(seconds: float | None = None) -> str:
    """UTC, in the one spelling that rows and the store use. It sorts as text."""
    return _spell(int(time.time() if seconds is None else seconds))


@lru_cache(maxsize=4)
def _spell(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


@dataclass(slots=True, kw_only=True)
class Result:
    """The answer for one input. Passwords are masked in every field."""

    source: str = ""
    line: int = 0
    input: str = ""
    url: str | None = None
    verdict: Verdict
    reason: Reason
    message: str
    status: int | None = None
    final_url: str | None = None
    redirects: list[Hop] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    suggestion: str | None = None
    content_type: str | None = None
    size: int | None = None
    response_ms: int | None = None
    checked_at: str = field(default_factory=timestamp)
    extra: dict[str, Any] = field(default_factory=dict)

    # The rest are not columns.
    detail: str | None = field(default=None, repr=False)
    run: int = field(default=0, repr=False, compare=False)
    id: int = field(default=0, repr=False, compare=False)
    replayed: bool = field(default=False, repr=False, compare=False)  # Read back from the store, not checked now.
    history: History | None = field(default=None, repr=False, compare=False)  # Set on a result read from the store.
    reply: Any = field(default=None, repr=False, compare=False)  # Of an `ok` link just checked: its last Reply.

    @classmethod
    def of(cls, finding: Finding, **facts: Any) -> Result:
        reason, message, detail = finding
        return cls(verdict=reason.verdict, reason=reason, message=message, detail=detail, **facts)

    def copy(self) -> Result:
        """One that may be changed for another row. `copy.copy` takes several times as long."""
        twin = object.__new__(Result)
        for name in Result.__slots__:
            setattr(twin, name, getattr(self, name))
        twin.warnings = list(self.warnings)
        return twin

    def overrule(self, finding: Finding) -> None:
        self.reason, self.message, self.detail = finding
        self.verdict = self.reason.verdict

    def match_reason_to_verdict(self) -> None:
        """For a verdict that a user's component has set. Reports count by reason, so the two must agree."""
        self.verdict, self.reason = Verdict(self.verdict), Reason(self.reason)
        if self.reason.verdict is not self.verdict:
            self.reason = SET_BY_USER[self.verdict]

    def row(self) -> dict[str, Any]:
        """Our columns, then the list's own."""
        return dict(zip(COLUMNS, _column_values(self), strict=True), **self.extra)
