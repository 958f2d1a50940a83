"""The one reader of users' lists."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import IO, NamedTuple

from linkcheck.errors import InputError
from linkcheck.items import Link
from linkcheck.lists.gathering import Gathered
from linkcheck.lists.limits import OWN, STRANGER
from linkcheck.lists.macros import Ad, resolve_macros
from linkcheck.lists.reading import Sheet, refuse_what_was_not_followed
from linkcheck.options import Options

__all__ = ["Lists", "Survey", "given_links", "read_list", "survey_list"]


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
        return chain(_links_of(self._lists, self._options), given_links(lines, "urls", on_phone=self._options.mobile))

    @cached_property
    def _lists(self) -> list[Gathered]:
        lists = []
        for name in self._options.file:
            lists.append(Gathered(self._options, OWN))
            lists[-1].add_named(name)
        return lists


class Survey(NamedTuple):
    links: int
    note: str  # As a run's summary will have it.
    sheets: list[Sheet]  # Empty for a file that is not a table.


def read_list(file: IO[bytes], name: str, options: Options, *, trusted: bool) -> Iterator[Link]:
    """The links of an upload or an object. `file` must be seekable. Iterating blocks, and may raise InputError."""
    yield from _links_of([_gathered(file, name, options, trusted)], options)


def survey_list(file: IO[bytes], name: str, options: Options, *, trusted: bool) -> Survey:
    """Which sheets and columns `read_list` would read, and which others there are. It reads the whole file."""
    gathered = _gathered(file, name, options, trusted)
    links = sum(1 for _ in _links_of([gathered], options))
    note = "\n".join(filter(None, (reading.note for reading in gathered.readings)))
    return Survey(links, note, [sheet for reading in gathered.readings for sheet in reading.sheets])


def given_links(links: Iterable[str], source: str, *, on_phone: bool = False) -> Iterator[Link]:
    """Links that a program handed over. Each is an input, even an empty one."""
    for line, link in enumerate(links, 1):
        targets, terms = resolve_macros(link, Ad(on_phone=on_phone)) if "{" in link else (None, None)
        yield Link(source, line, link, None, targets, None, terms)


def _gathered(file: IO[bytes], name: str, options: Options, trusted: bool) -> Gathered:
    gathered = Gathered(options, OWN if trusted else STRANGER)
    gathered.add(file, name, trusted=trusted)
    return gathered


def _links_of(lists: list[Gathered], options: Options) -> Iterator[Link]:
    links = chain.from_iterable(lists)
    if first := next(links, None):
        yield first
        yield from links
    readings = [reading for each in lists for reading in each.readings]
    refuse_what_was_not_followed(options, readings, any_link=bool(first))
