"""What a search box means, what a watch is found by, and paging through a list that is made of several parts."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import Any, TypeVar
from urllib.parse import unquote

from linkcheck.urls import mask_password
from linkcheck.verdicts.inputs import target_of

MAX_PHRASES = 10

_QUOTE = re.compile('["“”„]')
# A tab of a Google sheet, or a view that a page's script draws.
_FRAGMENT_MATTERS = re.compile(r"/spreadsheets/d/|#[!/]")

Part = TypeVar("Part")


def fold(text: str) -> str:
    """Without differences of case, in any script, and of how an accent or a space is encoded."""
    return text.lower() if text.isascii() else unicodedata.normalize("NFKC", text).casefold()


def phrases(typed: str) -> list[str]:
    """All of them must be found. What is typed is one phrase, unless quotes divide it."""
    parts = (" ".join(fold(part).split()) for part in _QUOTE.split(typed))
    return [part for part in parts if part][:MAX_PHRASES]


def searchable(url: str, name: str = "", tags: Iterable[str] = (), cells: Iterable[Any] = ()) -> str:
    """A watch is found by what is shown of it, and so never by its password."""
    shown = mask_password(url)
    texts = dict.fromkeys([shown, unquote(shown), name, *tags, *map(str, cells)])
    return fold("\n".join(" ".join(text.split()) for text in texts if text))


def fingerprint(app: str, url: str) -> int:
    """The same for all spellings of one link."""
    _, address = target_of(url, keep_fragment="#" in url and bool(_FRAGMENT_MATTERS.search(url)))
    return int.from_bytes(blake2b(f"{app} {address}".encode(), digest_size=8).digest(), signed=True)


def slices(sizes: Mapping[Part, int], offset: int, limit: int) -> Iterator[tuple[Part, int, int]]:
    """For a page of the parts set end to end: each part that it touches, with the offset and limit within that."""
    for part, size in sizes.items():
        if (taken := min(limit, size - offset)) > 0:
            yield part, offset, taken
            limit -= taken
        offset = max(0, offset - size)
