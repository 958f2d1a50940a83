"""The one reader of users' lists."""

import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import IO

from linkcheck.errors import InputError
from linkcheck.items import Link
from linkcheck.options import Options
from linkcheck.sources.text import read_text


class Lists:
    """The links that `options.file` and `options.urls` name. They can be read more than once."""

    def __init__(self, options: Options) -> None:
        if not options.file and not options.urls:
            raise InputError("no list was given; name a file, a link, or - for standard input")
        self._options = options
        self.trusted = True  # False if a list came from a public address.

    def __iter__(self) -> Iterator[Link]:
        for name in self._options.file:
            try:
                if name == "-":
                    yield from read_text(self._stdin, "stdin")
                else:
                    with open(name, "rb") as file:
                        yield from read_text(file, name)
            except OSError as error:
                raise InputError(f"cannot read {name}: {error.strerror}") from error
        yield from given_links((line for value in self._options.urls for line in value.splitlines()), "urls")

    @cached_property
    def _stdin(self) -> IO[bytes]:
        copy = tempfile.TemporaryFile()  # noqa: SIM115  # It lives as long as this object.
        shutil.copyfileobj(sys.stdin.buffer, copy)
        return copy


def read_list(file: IO[bytes], name: str, options: Options, *, trusted: bool) -> Iterator[Link]:
    """The links of an upload or an object. `file` must be seekable. Iterating blocks, and may raise InputError."""
    return read_text(file, name)


def given_links(links: Iterable[str], source: str) -> Iterator[Link]:
    """Links that a program handed over. Each is an input, even an empty one."""
    return (Link(source, line, link) for line, link in enumerate(links, 1))
