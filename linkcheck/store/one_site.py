"""Credentials that come without --auth-host are for the one site that a run is about. This finds out which."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from linkcheck.items import Link
from linkcheck.options import Options
from linkcheck.reasons import Finding
from linkcheck.urls import Url, scheme_of
from linkcheck.verdicts.inputs import read_input, target_of


class OneSite:
    """The same links, as often as they can be read. Raises OptionError at the first that leads to a second site."""

    def __init__(self, links: Iterable[Link], options: Options, *, trusted: bool) -> None:
        self._links, self._options = links, options
        self._hosts: set[str] = set()
        self._site: str | None = None
        if not trusted:
            # A stranger chose the links, so the site is the one that the user fetched them from.
            named = (name for name in options.file if scheme_of(name) in ("http", "https"))
            for address in named:
                self._note(address)
            if not self._site:
                raise options.auth_host_needed("these links are other people's")

    def __iter__(self) -> Iterator[Link]:
        for link in self._links:
            if link.found:
                raise self._options.auth_host_needed("a document can link to any site")
            for written in (link.input,) if link.targets is None else link.targets:
                self._note(written.replace("\n", "").strip())
            yield link

    @property
    def options(self) -> Options:
        """Once the links have been read."""
        return replace(self._options, own_sites=(self._site, f"www.{self._site}") if self._site else ())

    def _note(self, written: str) -> None:
        if target_of(written)[0] in self._hosts or isinstance(forms := read_input(written), Finding):
            return
        if self._options.for_link(forms[0]).excluded:
            return
        site = forms[0].host.rstrip(".").removeprefix("www.")
        if self._site not in (None, site):
            raise self._options.auth_host_needed(f"this run spans several sites ({self._site}, {site})")
        self._site = site
        self._hosts.add(forms[0].host)


def with_starts_as_own(options: Options) -> Options:
    """For a crawl of sites, where a page could name its own host over http or on another port."""
    starts = [forms for forms in map(read_input, options.site) if not isinstance(forms, Finding)]
    return replace(options, own_sites=tuple(sorted({origin for forms in starts for origin in _origins(forms)})))


def _origins(forms: list[Url]) -> Iterator[str]:
    yield from (url.origin for url in forms if len(forms) == 1 or url.scheme == "https")
    if (forms[0].scheme, forms[0].port) == ("http", 80):
        yield f"https://{forms[0].host}"
