"""Finding the link in a line or a cell."""

import re
from functools import partial

from linkcheck.errors import InputError
from linkcheck.items import Link
from linkcheck.urls import address_of_identifier

_FULL = r"(?:https?|ftp)://(?:[^\s/?#@]*@)?(?:[^\s/?#,;|\"]+)"
_BARE = r"(?://)?(?:(?:[\w-]{1,63}\.)+(?:[^\W\d_]{2,24}|xn--[\w-]+)\.?|localhost|\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:]+\])"
_FULL_LINK = re.compile(rf"{_FULL}(?:[/?#]|$)|\{{(?:unescaped)?lpurl\}}", re.IGNORECASE)
_BARE_LINK = re.compile(rf"(?:{_BARE}(?::\d+)?|[a-z][\w-]*:\d+(?=/))(?:[/?#]|$)", re.IGNORECASE)
_ANY_SCHEME = re.compile(r"[a-z][\w+.-]{0,30}://|(?:mailto|tel|sms|data|javascript|doi|urn|https?):\S", re.IGNORECASE)
_FORMULA = re.compile(r'=HYPERLINK\(\s*"((?:[^"]|"")*+)"\s*[,;)]', re.IGNORECASE)
_PADDING = "".join(filter(str.isspace, map(chr, range(0x3001)))) + "\ufeff\u200b\u200e\u200f\u2060\x1a"
_QUOTES = {'"': '"', "'": "'", "<": ">", "“": "”", "‘": "’", "„": "“”", "«": "»"}
NO_LINK = ("", "--")
COMMENTS = ("#", "// ", "```")  # The last is left by copying from a chat or a README.

# Takes all of a Link's fields as one tuple, at half the cost of Link(): for the paths that millions of lines take.
new_link = partial(tuple.__new__, Link)


class NoLinks(InputError):
    """Nothing is wrong with this table but that the links are not in it. Another sheet may have them."""

    def __init__(self, problem: str, why: str = "it has no links") -> None:
        super().__init__(problem)
        self.why = why  # For the summary, if another has.


class Labelled(str):
    """A link that its cell hides behind a label."""

    label = ""


def labelled(link: str, label: str) -> Labelled:
    cell = Labelled(link)
    cell.label = label
    return cell


def tidy(text: str) -> str:
    """Without the spaces, quotes or formula around it."""
    text = text.strip(_PADDING)
    for _ in range(3):
        if len(text) < 2 or text[-1] not in _QUOTES.get(text[0], "") or (text[0] == "<" and ">" in text[:-1]):
            break
        text = text[1:-1].strip(_PADDING)
    if text.startswith("=") and (formula := _FORMULA.match(text)):
        return formula[1].replace('""', '"').strip()
    return text


def is_full_link(text: str) -> bool:
    return bool(_FULL_LINK.match(text)) or _is_identifier(text)


def is_link(text: str) -> bool:
    """It looks like a web link, with or without its scheme."""
    return bool(_FULL_LINK.match(text) or _BARE_LINK.match(text)) or _is_identifier(text)


def is_meant_as_link(text: str) -> bool:
    """A list with one such line is a list of links, whatever becomes of them."""
    return is_link(text) or bool(_ANY_SCHEME.match(text))


def is_path(text: str) -> bool:
    return text.startswith("/") and not text.startswith("//")


def _is_identifier(text: str) -> bool:
    return text[:3].lower() in ("10.", "doi", "arx", "hdl") and address_of_identifier(text) is not None
