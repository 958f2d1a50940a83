"""Options for which links are read."""

import re
from dataclasses import dataclass
from typing import Any

from linkcheck.options.declare import flag, option, text
from linkcheck.urls import parse_url


def _encoding(value: Any) -> str:
    try:
        "".encode(text(value))
    except (LookupError, UnicodeError):
        raise ValueError("expected the name of an encoding, such as cp1251 or shift_jis") from None
    return text(value)


def _heading(value: Any) -> str:
    return text(str(value) if type(value) is int else value)


def _condition(value: Any) -> str:
    value = "=".join(map(str, value)) if isinstance(value, tuple) else text(value)  # A table in linkcheck.toml.
    if not re.match(r"[^=]*[^=!\s][^=]*=", value):
        raise ValueError("expected COLUMN=VALUE or COLUMN!=VALUE, such as Status=Enabled")
    return str(value)


def _base(value: Any) -> str:
    try:
        return parse_url(text(value)).with_password
    except ValueError:
        raise ValueError("expected a full link, such as https://example.com/") from None


@dataclass(frozen=True)
class ListOptions:
    file: tuple[str, ...] = option(
        (), "A list to read: a file, a URL, an object in a bucket, or - for stdin.", text, "LIST", affects_verdict=False
    )
    urls: tuple[str, ...] = option((), "A link to check.", text, "LINK", affects_verdict=False)
    column: tuple[str, ...] = option(
        (),
        "Check only this column, by name or by number from 1.",
        _heading,
        "NAME",
        affects_verdict=False,
        harmless=True,
    )
    where: tuple[str, ...] = option(
        (),
        "Check only the rows with this value in this column; != leaves them out.",
        _condition,
        "COLUMN=VALUE",
        affects_verdict=False,
        harmless=True,
    )
    expect_column: str | None = option(
        None, "The column that says where each link must end.", _heading, "NAME", harmless=True
    )
    base_url: str | None = option(
        None, "Complete a list's bare paths with this address.", _base, "URL", affects_verdict=False
    )
    mobile: bool = option(False, "Fetch every link as a phone would.", flag, harmless=True)
    finds_links: bool = option(False, "The run grows by the links that are found in it.", flag, hidden=True)
    sheet: tuple[str, ...] = option(
        (), "Read only this sheet of a workbook.", _heading, "NAME", affects_verdict=False, harmless=True
    )
    encoding: str | None = option(
        None, "The lists' encoding, if not Unicode.", _encoding, "NAME", affects_verdict=False, harmless=True
    )
