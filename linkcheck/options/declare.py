"""How an option is declared, and how a value from any door becomes its type."""

import json
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")
Parser = Callable[[Any], Any]  # Raises ValueError, saying what was expected.


@dataclass(frozen=True)
class Spec:
    help: str
    parse: Parser
    metavar: str | None  # None makes it a flag on the command line.
    repeatable: bool
    affects_verdict: bool
    hidden: bool  # Set by a door for its own needs; not on the command line or in the docs.
    bare_value: str | None  # What the command line means when the option is given with no value.
    choices: tuple[str, ...] = ()  # With `bare_value`: the only words that the command line takes for its value.
    sensitive: bool = False  # Its value is never shown.
    # No value of it runs code, reads or writes other files, sends anything elsewhere or lowers a guard. Only such an
    # option may be set by a linkcheck.toml that nobody named, since that may be a stranger's.
    harmless: bool = False


def option(
    default: T,
    help: str,
    parse: Parser,
    metavar: str | None = None,
    *,
    affects_verdict: bool = True,
    hidden: bool = False,
    bare_value: str | None = None,
    choices: tuple[str, ...] = (),
    sensitive: bool = False,
    harmless: bool = False,
) -> T:
    """A field of `Options`. One whose default is `()` can be repeated. Its parsed value must survive JSON."""
    spec = Spec(help, parse, metavar, default == (), affects_verdict, hidden, bare_value, choices, sensitive, harmless)
    return field(default=default, repr=not sensitive, metadata={"spec": spec})


def parse_value(spec: Spec, value: Any) -> Any:
    return tuple(map(spec.parse, _several(value))) if spec.repeatable else spec.parse(value)


def _several(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, Mapping):
        return list(value.items())
    # Scrapy keeps only the last of a repeated `-a`, so several values come as a JSON array of strings.
    if isinstance(value, str) and re.match(r'\s*\[\s*"', value):
        try:
            return list(json.loads(value))
        except ValueError:
            pass  # A regular expression may start that way too.
    return [value]


def flag(value: Any) -> bool:
    word = str(value).lower()
    if word not in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        raise ValueError("expected yes or no")
    return word in ("1", "true", "yes", "on")


def text(value: Any) -> str:
    value = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(value, str) or not value.strip():
        raise ValueError("expected some text")
    if re.search("[\ud800-\udfff]", value):
        raise ValueError("expected text in UTF-8")
    return value


def one_line(value: Any) -> str:
    if re.search(r"[\x00-\x1f\x7f]", text(value)):
        raise ValueError("expected one line with no control characters")
    return text(value)


def whole_number(low: int, high: int) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        if not re.fullmatch(r"\d{1,18}", str(value).strip()) or not low <= int(value) <= high:
            raise ValueError(f"expected a whole number from {low:,} to {high:,}")
        return int(value)

    return parse


def seconds(value: Any) -> float:
    """A number of seconds, or a number with a unit: 500ms, 30s, 5m, 24h, 7d."""
    units = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}
    found = re.fullmatch(r"\s*(\d*\.?\d+)\s*(ms|s|m|h|d|)\s*", str(value))
    if not found or not 0 < float(found[1]) < math.inf:
        raise ValueError("expected a time above zero, such as 20, 90s, 5m or 24h")
    return float(found[1]) * units[found[2]]


def regex(value: Any) -> str:
    try:
        return re.compile(text(value)).pattern
    except re.error as error:
        raise ValueError(f"expected a regular expression ({error})") from None


def secret(value: str) -> str:
    """The secret that an option stands for. `env:NAME` names a variable, so that only its name is stored."""
    if not value.startswith("env:"):
        return value
    if not (found := os.environ.get(value[4:])):
        raise ValueError(f"the environment variable {value[4:]} is not set")
    return found


def with_secret(value: str) -> str:
    """As `secret`, but `env:NAME` may also end a longer value: `Bearer env:TOKEN`, `user:env:PASSWORD`."""
    return re.sub(r"(?<![^\s:])env:\w+$", lambda name: secret(name[0]).strip("\r\n"), value)


def secret_or_name(value: Any) -> str:
    secret(text(value))
    return text(value)
