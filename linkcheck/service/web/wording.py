"""Numbers, times and codes as people read them. The templates use these as filters."""

import math
import re
import time
from collections.abc import Callable
from datetime import datetime
from typing import Any

from markupsafe import Markup

from linkcheck.reports.terminal import printable

_UNITS = (("d", 86_400), ("h", 3600), ("min", 60), ("s", 1))
_UNNAMED = re.compile(r"--(?:column|sheet) does not name it")
_ADVICE_TO_PASS_A_FLAG = re.compile(r"; (?:name it|complete [\w ]+) with --[\w-]+| \(--[\w-]+(?: overrules it)?\)")
_LABELS = {"--encoding": "Encoding", "--max-pages": "the most pages,", "--depth": "the depth"}


def counted(number: int, one: str, several: str = "") -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


def length(seconds: float, units: int = 2) -> str:
    """In its largest units: 3 d 4 h."""
    parts: list[str] = []
    left = max(0, int(seconds if seconds < 600 else seconds - seconds % 60))
    for name, size in _UNITS:
        count, left = divmod(left, size)
        if count or parts:
            parts.append(f"{count} {name}" if count else "")
    return " ".join(filter(None, parts[:units])) or "0 s"


def age(stamp: str) -> float:
    return time.time() - datetime.fromisoformat(stamp).timestamp()


def moment(stamp: str) -> Markup:
    """The page's script puts it in the reader's time zone."""
    return Markup('<time datetime="{}" data-local>{}</time>').format(stamp, _in_utc(stamp))


def relative(stamp: str) -> Markup:
    seconds = age(stamp)
    text = f"{length(seconds, 1)} ago" if seconds > 0 else f"in {length(-seconds, 1)}"
    return Markup('<time datetime="{}" title="{}">{}</time>').format(
        stamp, _in_utc(stamp), "just now" if -1 < seconds < 5 else text
    )


def percent(share: float | None) -> str:
    """Rounded down, so that only a time without any outage is 100%."""
    return "–" if share is None else f"{math.floor(share * 10_000 + 1e-9) / 100:g}%"


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?", "!")) else ".")


def without_flags(text: str) -> str:
    """What was written for the command line names its flags, which a page does not have."""
    text = _ADVICE_TO_PASS_A_FLAG.sub("", _UNNAMED.sub("it was not chosen", text))
    for flag, label in _LABELS.items():
        text = text.replace(flag, label)
    return text


def _in_utc(stamp: str) -> str:
    return f"{stamp[:10]} {stamp[11:19]} UTC"


FILTERS: dict[str, Callable[..., Any]] = {
    "number": "{:,}".format,
    "words": lambda code: code.replace("_", " "),
    "shown": lambda value, limit=2000: printable(str(value), limit),  # Text from a list or a site.
    "lines": str.splitlines,
    "lasting": length,
    **{each.__name__: each for each in (counted, age, moment, relative, percent, sentence, without_flags)},
}
