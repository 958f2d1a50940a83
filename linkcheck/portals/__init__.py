"""Open-data portals: the Dead or Alive worker, and any CKAN site."""

from collections.abc import Collection, Iterable
from dataclasses import fields

from linkcheck.errors import OptionError
from linkcheck.options.archiving import ArchiveOptions
from linkcheck.options.lists import ListOptions
from linkcheck.options.reporting import ReportOptions


def _names(*groups: type) -> set[str]:
    return {field.name for group in groups for field in fields(group)}


# A portal is its own list. The worker's one output is the site, and a token must not travel to a cluster.
NOT_FOR_CKAN = frozenset((_names(ListOptions, ArchiveOptions) | {"cluster"}) - {"exclude", "include", "warc"})
NOT_FOR_DEADORALIVE = (
    NOT_FOR_CKAN | _names(ReportOptions) | {"warc", "resume", "callback", "callback_secret", "callback_wait"}
)


def refuse_options(given: Iterable[str], unfit: Collection[str]) -> None:
    for name in given:
        if name.replace("-", "_") in unfit:
            raise OptionError(f"the option {name!r} does not apply to this spider")
