"""Options for following the links of a site."""

from dataclasses import dataclass

from linkcheck.options.declare import flag, option, text, whole_number

# What a run needs to be crawled as a site, for a door that copies only some of a run's options.
SITE_OPTIONS = ("site", "finds_links", "depth", "max_pages", "max_similar", "ignore_robots")


@dataclass(frozen=True)
class SiteOptions:
    site: tuple[str, ...] = option((), "A start: the links of the pages under it are followed.", text, hidden=True)
    depth: int | None = option(
        None,
        "On a site, check only links within this many clicks of a start; 1 is the start's own links.",
        whole_number(0, 1_000_000),
        "N",
        harmless=True,
    )
    max_pages: int = option(
        1_000_000,
        "On a site, follow the links of at most this many pages.",
        whole_number(1, 100_000_000),
        "N",
        harmless=True,
    )
    max_similar: int = option(
        1000,
        "On a site, read at most this many pages that differ only in a query, a date or a session id.",
        whole_number(1, 100_000_000),
        "N",
        harmless=True,
    )
    ignore_robots: bool = option(False, "On a site of your own, follow the pages that robots.txt forbids too.", flag)
