"""What a condition is given, and how it says that it could not decide."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from linkcheck.items import Result
from linkcheck.verdicts.page import Page


@dataclass(slots=True)
class Visit:
    """One check of one watched link, for one condition."""

    url: str  # As it was added.
    now: float  # Unix time.
    state: dict[str, Any]  # The condition's own, for this link. Change it in place; it is kept as JSON.
    options: Mapping[str, Any]  # The further keys of the condition's entry in the application's file.
    settings: Mapping[str, Any]  # The application's `settings`.
    result: Result  # Never inconclusive: then no condition is asked.
    popularity: int | None = None  # Set it to move the link up or down when checks queue up.
    page: Page | None = field(init=False)  # Of a link that is `ok`.

    def __post_init__(self) -> None:
        self.page = self.result.reply and Page(self.result.reply)


class CannotTell(Exception):
    """The condition neither applies nor fails to. The message is shown with the watch."""

    def __init__(self, why: str, *, again_in: float | None = None) -> None:
        """`again_in` asks for another look in that many seconds, if the next tick is further off than that."""
        super().__init__(why)
        self.again_in = again_in
