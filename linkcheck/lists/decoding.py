"""Bytes into text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, TextIO

from linkcheck.errors import InputError

_BLOCK = 1 << 20
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_ADVICE = "save it as UTF-8, or name its encoding with --encoding"


@contextmanager
def decoded(file: IO[bytes], source: str, encoding: str | None) -> Iterator[TextIO]:
    """Every kind of line end becomes `\\n`. The file stays open."""
    encoding = encoding or _encoding_of(file, source)
    file.seek(0)
    text = io.TextIOWrapper(file, encoding)
    try:
        head = text.read(8192)
        if len(_CONTROL.findall(head)) > len(head) / 20:
            raise InputError(f"{source} is not a text file or a workbook; if it is text, {_ADVICE}")
        yield rewound(text)
    except UnicodeError:
        raise InputError(f"{source} is not {encoding.replace('_', '-')} text throughout; {_ADVICE}") from None
    finally:
        if not file.closed:
            text.detach()


def rewound(text: TextIO) -> TextIO:
    """At its start, after any byte-order mark."""
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)
    return text


def _encoding_of(file: IO[bytes], source: str) -> str:
    if not (sample := _sample(file)):
        return "utf_8"
    from charset_normalizer import from_bytes  # Most lists are ASCII, and start sooner without it.

    # Links are not prose, and the library's guesses from letter frequencies misread them. With nothing to weigh
    # (chunk_size), it takes the first of these that the bytes allow.
    match = from_bytes(
        sample,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"],
        steps=1,
        chunk_size=1,
        threshold=100,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise InputError(f"{source} is not a text file or a workbook; if it is text, {_ADVICE}")
    return match.encoding


def _sample(file: IO[bytes]) -> bytes:
    """The first block of whole lines that is more than ASCII, however late it comes."""
    file.seek(0)
    while block := file.read(_BLOCK):
        block += file.readline(64 * _BLOCK)
        if not block.isascii():
            return block[:-1] if len(block) % 2 and block.endswith(b"\n") else block  # Half a UTF-16 line end.
    return b""
