"""Options for which links are read."""

from dataclasses import dataclass
from typing import Any

from linkcheck.options.declare import flag, option, text


def _encoding(value: Any) -> str:
    try:
        "".encode(text(value))
    except (LookupError, UnicodeError):
        raise ValueError("expected the name of an encoding, such as cp1251 or shift_jis") from None
    return text(value)


def _heading(value: Any) -> str:
    return text(str(value) if type(value) is int else value)


@dataclass(frozen=True)
class ListOptions:
    file: tuple[str, ...] = option(
        (), "A list to read: a file, a URL, an object in a bucket, or - for stdin.", text, "LIST", affects_verdict=False
    )
    urls: tuple[str, ...] = option((), "A link to check.", text, "LINK", affects_verdict=False)
    column: tuple[str, ...] = option(
        (), "The column that holds the links, by name or by number from 1.", _heading, "NAME", affects_verdict=False
    )
    finds_links: bool = option(False, "The run grows by the links that are found in it.", flag, hidden=True)
    sheet: tuple[str, ...] = option((), "Read only this sheet of a workbook.", _heading, "NAME", affects_verdict=False)
    encoding: str | None = option(
        None, "The lists' encoding, if not Unicode or Western European.", _encoding, "NAME", affects_verdict=False
    )
