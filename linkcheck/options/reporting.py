"""Options for outputs and history."""

import difflib
from dataclasses import dataclass
from typing import Any

from linkcheck.items import Trend
from linkcheck.options.declare import flag, option, seconds, secret_or_name, text
from linkcheck.reasons import Caveat, Reason, Verdict


def _kinds_of_result(value: Any) -> str:
    known = [*Verdict, *Reason, *Caveat, *Trend]
    words = [word.strip().lower().replace("-", "_") for word in text(value).split(",")]
    for word in words:
        if word not in known:
            close = difflib.get_close_matches(word, known, 1)
            hint = (
                f"did you mean '{close[0]}'?"
                if close
                else f"expected a reason, a warning, or {', '.join([*Verdict, *Trend])}"
            )
            raise ValueError(f"no result is {word!r}; {hint}")
    return ",".join(words)


@dataclass(frozen=True)
class ReportOptions:
    only: tuple[str, ...] = option(
        (),
        "Output only rows with this verdict, reason, warning or trend, such as broken or newly_broken.",
        _kinds_of_result,
        "KIND",
        affects_verdict=False,
        harmless=True,
    )
    fail_on: tuple[str, ...] = option(
        (),
        "Exit with 1 for this verdict, reason, warning or trend, in place of broken and invalid.",
        _kinds_of_result,
        "KIND",
        affects_verdict=False,
        harmless=True,
    )
    notify: tuple[str, ...] = option(
        (),
        "Send what newly broke and what recovered to this Apprise address, or to the one in env:NAME.",
        secret_or_name,
        "ADDRESS",
        affects_verdict=False,
        sensitive=True,
    )
    group_by: str | None = option(
        None,
        "Group the HTML and Markdown reports by this column of the list.",
        text,
        "COLUMN",
        affects_verdict=False,
        harmless=True,
    )
    history: bool = option(
        False,
        "Add the columns last_ok, broken_since, failed_checks and link_trend.",
        flag,
        affects_verdict=False,
        harmless=True,
    )
    recheck: bool = option(
        False, "Check only the links that were not ok last time.", flag, affects_verdict=False, harmless=True
    )
    max_age: float | None = option(
        None, "Reuse ok results no older than this, such as 24h.", seconds, "TIME", affects_verdict=False, harmless=True
    )
