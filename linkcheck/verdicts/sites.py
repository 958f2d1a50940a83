"""Big sites whose signs are their own, from data/sites.toml; and links whose truth is told at another address."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.phrases import load


class Referral(NamedTuple):
    """The reply says nothing of the link. The status of another address does."""

    url: Url
    answers: dict[int, Finding]
    otherwise: Finding | None = None  # None leaves the link to its own status.


def find_referral(trail: tuple[Url, ...]) -> Referral | None:
    """Any address on the way counts, since a site may send visitors on to a consent page."""
    for url in trail:
        site = _site(url.host)
        if "link" in site and (found := re.match(site["link"], url.target)):
            answers = {int(status): Finding(Reason(said[0]), said[1]) for status, said in site["answers"].items()}
            return Referral(url.at(site["ask"].format(found[0], *found.groups())), answers)
    return None


def script_finds_anchor(host: str, name: str, anchors: frozenset[str]) -> bool:
    site = _site(host)
    if site.get("anchors_ignore_case") and not anchors.isdisjoint((name.lower(), f"user-content-{name.lower()}")):
        return True
    return any(re.fullmatch(each, name) for each in site.get("script_anchors", ()))


@lru_cache(maxsize=1024)
def _site(host: str) -> dict[str, Any]:
    site: dict[str, Any] = load("sites").get(host.removeprefix("www.").removeprefix("m."), {})
    return site
