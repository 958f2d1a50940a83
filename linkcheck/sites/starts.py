"""From the addresses that a user gave to the options and the first links of a site's run."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from ipaddress import ip_address

from linkcheck.errors import OptionError
from linkcheck.items import Link
from linkcheck.options import Options
from linkcheck.sites.scope import folder_of, is_sitemap_start
from linkcheck.sites.traps import LOG_OUT
from linkcheck.urls import Url, mask_password, parse_url, rough_host
from linkcheck.verdicts.inputs import read_input

LOOPBACK_CONCURRENCY = 16

_PACE_SETTINGS = {"CONCURRENT_REQUESTS_PER_DOMAIN", "DOWNLOAD_DELAY", "DOWNLOAD_SLOTS", "AUTOTHROTTLE_ENABLED"}


def as_site(options: Options) -> Options:
    """The options of a run that crawls from each of `options.urls`."""
    if options.cluster:
        raise OptionError("the option 'cluster' is for lists; a site is crawled from one machine")
    starts = [_start(word) for value in options.urls for word in value.splitlines() if word.strip()]
    if not starts:
        raise OptionError("no site was given; name the address to start from")
    with_pages = {start.origin for start in starts if not is_sitemap_start(start)}
    starts += [_home_of(start) for start in starts if start.origin not in with_pages]
    addresses = tuple(dict.fromkeys(start.with_password for start in starts))
    # First, so that the user's own rules overrule them.
    rules = (*(json.dumps(rule) for rule in _rules(options, starts)), *options.rules)
    return replace(options, site=addresses, urls=addresses, file=(), finds_links=True, rules=rules)


def start_links(options: Options) -> list[Link]:
    """A start is on no page, so it is its own source."""
    return [Link(start, 0, start) for start in options.site]


def is_unpaced(options: Options) -> bool:
    """Its pages come as fast as they can be read."""
    return any(options.for_link(start).host_delay == 0 for start in options.site)


def _start(given: str) -> Url:
    address = given.strip()
    if not re.match(r"[A-Za-z][\w+.-]*:(?!\d+(/|$))", address):
        address = ("http://" if _is_loopback(rough_host(address)) else "https://") + address
    forms = read_input(address)
    if not isinstance(forms, list) or forms[0].scheme == "ftp" or given.startswith((".", "/")):
        raise OptionError(
            f"{mask_password(given)!r} is not the http or https address of a site; for files use linkcheck check"
        )
    return forms[0]


def _home_of(sitemap: Url) -> Url:
    """Where a site starts of which only the sitemap was given."""
    path = parse_url(folder_of(sitemap)).path
    return sitemap.at("/" if "sitemap" in path.lower() else path)


def _rules(options: Options, starts: list[Url]) -> list[dict[str, object]]:
    rules: list[dict[str, object]] = []
    is_paced_by_user = options.host_delay is not None or not _PACE_SETTINGS.isdisjoint(options.settings)
    if (own := sorted({start.host for start in starts if _is_loopback(start.host)})) and not is_paced_by_user:
        rules.append(
            {"host": own, "host_delay": 0.0, "host_concurrency": options.host_concurrency or LOOPBACK_CONCURRENCY}
        )
    if options.auth or options.header or options.rules:
        # A link that logs out is never asked for. With a session to lose, a redirect to one is not followed either.
        rules.append({"host": sorted({start.host for start in starts}), "link": [LOG_OUT.pattern], "excluded": True})
    return rules


def _is_loopback(host: str) -> bool:
    """As it is written. A name that merely resolves to loopback may be a tunnel to a live server."""
    with suppress(ValueError):
        return ip_address(host.strip("[]")).is_loopback
    return host == "localhost"
