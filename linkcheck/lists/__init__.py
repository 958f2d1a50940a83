"""The one reader of users' lists."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import IO

from linkcheck.errors import InputError
from linkcheck.items import Link
from linkcheck.lists.gathering import Gathered
from linkcheck.lists.limits import OWN, STRANGER
from linkcheck.lists.macros import resolve_macros
from linkcheck.options import Options

__all__ = ["Lists", "given_links", "read_list"]


class Lists:
    """The links that `options.file` and `options.urls` name. They can be read more than once, and are fetched once."""

    def __init__(self, options: Options) -> None:
        if not options.file and not options.urls:
            raise InputError("no list was given; name a file, a link, or - for standard input")
        self._options = options

    @property
    def trusted(self) -> bool:
        """False if a list came from a public address: the run may then not go to private ones."""
        return all(each.trusted for each in self._lists)

    def __iter__(self) -> Iterator[Link]:
        lines = (line for value in self._options.urls for line in value.splitlines())
        return chain(chain.from_iterable(self._lists), given_links(lines, "urls"))

    @cached_property
    def _lists(self) -> list[Gathered]:
        lists = []
        for name in self._options.file:
            lists.append(Gathered(self._options, OWN))
            lists[-1].add_named(name)
        return lists


def read_list(file: IO[bytes], name: str, options: Options, *, trusted: bool) -> Iterator[Link]:
    """The links of an upload or an object. `file` must be seekable. Iterating blocks, and may raise InputError."""
    gathered = Gathered(options, OWN if trusted else STRANGER)
    gathered.add(file, name, trusted=trusted)
    yield from gathered


def given_links(links: Iterable[str], source: str) -> Iterator[Link]:
    """Links that a program handed over. Each is an input, even an empty one."""
    return (Link(source, line, link, None, resolve_macros(link)) for line, link in enumerate(links, 1))
