"""Ruby's regular expressions, which Watchbot's files hold, for matching links."""

import re
from collections.abc import Callable

import regex

# The `regex` module reads the rest as Ruby does. Their line modes differ, but a link is one line.
_ESCAPES = {r"\h": "[0-9a-fA-F]", r"\H": "[^0-9a-fA-F]", r"\z": r"\Z", r"\e": r"\x1b"}
_ESCAPE = re.compile(r"\\(?P<kind>[kg])[<'](?P<group>[^>']+)[>']|\\u\{(?P<code>[0-9a-fA-F]{1,6})\}|\\.", re.DOTALL)


def ruby_regex(pattern: str) -> Callable[[str], object]:
    """A function whose result is true if the pattern matches anywhere in a text."""
    try:
        return regex.compile(_ESCAPE.sub(_translated, pattern), regex.VERSION1).search
    except regex.error as error:
        raise ValueError(f"expected a Ruby regular expression ({error.args[0].partition(' at position')[0]})") from None


def _translated(escape: re.Match[str]) -> str:
    if escape["code"]:
        return rf"\U{escape['code']:0>8}"
    if group := escape["group"]:
        return rf"\g<{group}>" if escape["kind"] == "k" else f"(?{'' if group.isdigit() else '&'}{group})"
    return _ESCAPES.get(escape[0], escape[0])
