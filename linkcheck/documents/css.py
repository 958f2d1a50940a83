"""The links in a style sheet."""

import re
import sys
from collections.abc import Iterator

from linkcheck.documents.contents import NOT_LINKS, Contents, Lines, with_plain_line_ends
from linkcheck.documents.ignoring import without_ignored

_STRING = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
# Comments, strings and namespaces are matched too, so that a url() inside them is passed over.
_TOKEN = re.compile(
    rf"""(?=[/"'@uU])(?:/\*.*?(?:\*/|\Z)|{_STRING}|@namespace[^;]*+"""
    rf"""|(?:@import\s*+|(?<![\w-])url\(\s*+)(?P<quoted>{_STRING})"""
    r"""|(?<![\w-])url\(\s*+(?P<bare>(?:[^\s"'()\\]|\\[0-9a-f]{1,6}\s?|\\.)++)\s*+\))""",
    re.IGNORECASE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|\n|(.))")


def find_in_css(text: str) -> Contents:
    text = with_plain_line_ends(text)
    lines = Lines(text)
    return Contents(without_ignored([(link, *lines.place(at), False) for link, at in urls_in_css(text)], text))


def urls_in_css(text: str) -> Iterator[tuple[str, int]]:
    """Each with its offset. A fragment alone names a part of whichever page uses the style, and is left out."""
    for token in _TOKEN.finditer(text):
        if kind := token.lastgroup:
            quote = token[kind][0] if kind == "quoted" else ""
            link = _ESCAPE.sub(_unescaped, token[kind].removeprefix(quote).removesuffix(quote)).strip()
            if link and link[0] != "#" and not NOT_LINKS.match(link):
                yield link, token.start(kind) + len(quote)


def _unescaped(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[2] or ""
    point = int(escape[1], 16)
    return chr(point) if 0 < point <= sys.maxunicode and not 0xD800 <= point <= 0xDFFF else "\ufffd"
