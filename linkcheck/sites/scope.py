"""Which addresses belong to a site."""

import re
from typing import NamedTuple, Self

from linkcheck.urls import Url

_SITEMAP_NAME = re.compile(r"sitemap[^/]*\.xml(\.gz)?$", re.IGNORECASE)
_FILE_NAME = re.compile(r"\.[a-z]\w{0,5}$", re.IGNORECASE)  # But not the end of /docs/3.11.


class Scope(NamedTuple):
    folders: tuple[str, ...] = ()  # Each is an origin and a path that ends in a slash.
    origins: frozenset[str] = frozenset()

    def holds(self, url: Url) -> bool:
        """/docs is inside /docs/."""
        return f"{url.origin}{url.path}/".startswith(self.folders)

    def with_start(self, start: Url) -> Self:
        return self._replace(folders=(*self.folders, folder_of(start)), origins=self.origins | {start.origin})

    def may_lead_inside(self, url: Url) -> bool:
        """It is inside, or differs from an address inside by what redirects mend: the scheme, or www."""
        return self.holds(url) or _bare(f"{url.origin}{url.path}/").startswith(tuple(map(_bare, self.folders)))


def folder_of(start: Url) -> str:
    """/docs/index.html is in /docs/, and /docs is a folder itself."""
    above, _, name = start.path.rpartition("/")
    return start.origin + (f"{start.path}/" if name and not _FILE_NAME.search(name) else f"{above}/")


def is_named_sitemap(url: Url) -> bool:
    return bool(_SITEMAP_NAME.search(url.path))


def is_sitemap_start(start: Url) -> bool:
    return start.path.lower().endswith((".xml", ".xml.gz"))


def is_route(fragment: str | None) -> bool:
    """A script draws another page for it."""
    return bool(fragment and fragment.startswith(("/", "!")))


def _bare(address: str) -> str:
    return address.partition("://")[2].removeprefix("www.")
