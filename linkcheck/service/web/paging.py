"""Where a page stands in a long list, and the ways to its neighbours."""

import math
from collections.abc import Sequence
from typing import Annotated, NamedTuple, Self

from fastapi import Query

from linkcheck.service.models import MAX_ID

ROWS_PER_PAGE = 50

Cursor = Annotated[int, Query(ge=0, le=MAX_ID)]


class Page(NamedTuple):
    """Of a list whose length is known."""

    number: int
    total: int

    @classmethod
    def at(cls, number: int, total: int) -> Self:
        """The last one, if the list has become shorter than the address says."""
        return cls(min(number, cls(1, total).last), total)

    @property
    def last(self) -> int:
        return max(1, math.ceil(self.total / ROWS_PER_PAGE))

    @property
    def offset(self) -> int:
        return (self.number - 1) * ROWS_PER_PAGE

    @property
    def end(self) -> int:
        return min(self.total, self.offset + ROWS_PER_PAGE)


def newer_cursor(ids_after: Sequence[int]) -> int | None:
    """For a list by age, from the next ids above the page's: `before` for the newer page, or None for the newest."""
    return ids_after[ROWS_PER_PAGE] if len(ids_after) > ROWS_PER_PAGE else None
