"""Options for outputs and history."""

import difflib
from dataclasses import dataclass
from typing import Any

from linkcheck.items import Trend
from linkcheck.options.declare import flag, option, seconds, text
from linkcheck.reasons import Reason, Verdict


def _kinds_of_result(value: Any) -> str:
    known = [*Verdict, *Reason, *Trend]
    words = [word.strip().lower().replace("-", "_") for word in text(value).split(",")]
    for word in words:
        if word not in known:
            close = difflib.get_close_matches(word, known, 1)
            hint = f"did you mean '{close[0]}'?" if close else f"expected a reason, or {', '.join([*Verdict, *Trend])}"
            raise ValueError(f"no result is {word!r}; {hint}")
    return ",".join(words)


@dataclass(frozen=True)
class ReportOptions:
    only: tuple[str, ...] = option(
        (),
        "Output only rows with this verdict, reason or trend, such as broken or newly_broken.",
        _kinds_of_result,
        "KIND",
        affects_verdict=False,
    )
    group_by: str | None = option(
        None, "Group the HTML and Markdown reports by this column of the list.", text, "COLUMN", affects_verdict=False
    )
    history: bool = option(
        False, "Add the columns last_ok, broken_since, failed_checks and link_trend.", flag, affects_verdict=False
    )
    recheck: bool = option(False, "Check only the links that were not ok last time.", flag, affects_verdict=False)
    max_age: float | None = option(
        None, "Reuse ok results no older than this, such as 24h.", seconds, "TIME", affects_verdict=False
    )
