"""Asks a site for a link that cannot exist, to learn what it does with those."""

import re
import secrets
from typing import Any, NamedTuple

from linkcheck.engine.link_check import Check, Follow
from linkcheck.memo import Memo
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import FetchError
from linkcheck.verdicts.missing import Likeness
from linkcheck.verdicts.status import may_pass

MAX_KEPT = 2000
KEPT_SECONDS = 600
FAILURE_KEPT_SECONDS = 20

# Servers pick a handler by these, and each handler has its own way with what is missing.
_ENDING = re.compile(r"(?:\.(?:s?html?|php|aspx?|jsp|cfm|jpe?g|png|gif|webp)|/)$", re.IGNORECASE)


class _Sibling(NamedTuple):
    ending: str
    likeness: Likeness | None
    status: int = 0
    lasts: float = KEPT_SECONDS


class Siblings:
    """One made-up link for each directory, shared by the links that are fetched with the same options and rights."""

    def __init__(self, follow: Follow) -> None:
        self._follow = follow
        self._known: Memo[_Sibling] = Memo(MAX_KEPT, lambda sibling: sibling.lasts)

    async def of(self, check: Check, url: Url, *, rendered: bool, status: int = 200) -> Likeness | None:
        """What a made-up link beside `url` gets, if its status is of the same class as `status`."""
        found = _ENDING.search(url.path)
        ending = found[0].lower() if found else ""
        directory = url.at(url.path.rstrip("/").rpartition("/")[0] + "/")
        at_own_origin = url.origin == check.link.origin
        key = (
            directory,
            at_own_origin,
            rendered,
            check.as_browser,
            check.plan.user_agent,
            check.rules,
            check.options.to_json(verdict_only=True),
        )
        sibling = await self._known.get(key, lambda: self._ask(check, directory, ending, rendered))
        if sibling.status // 100 != status // 100 and sibling.ending != ending:
            sibling = await self._known.get((*key, ending), lambda: self._ask(check, directory, ending, rendered))
        return sibling.likeness if sibling.status // 100 == status // 100 else None

    async def of_host(self, check: Check, *, rendered: bool) -> Likeness | None:
        """What a made-up name gets in place of the first label of the link's host."""
        link = check.link
        parent = link._replace(userinfo="", host=link.host.partition(".")[2]).at("/")
        made_up = parent._replace(host=f"{_made_up_name()}.{parent.host}")
        key = ("host", parent, rendered, check.rules, check.options.to_json(verdict_only=True))
        sibling = await self._known.get(key, lambda: self._fetch(check, made_up, "", rendered))
        return sibling.likeness if sibling.status < 300 else None

    async def _ask(self, check: Check, directory: Url, ending: str, rendered: bool) -> _Sibling:
        return await self._fetch(check, directory.at(directory.target + _made_up_name() + ending), ending, rendered)

    async def _fetch(self, check: Check, made_up: Url, ending: str, rendered: bool) -> _Sibling:
        outcome = await self._follow(probe := probe_beside(check, made_up, rendered=rendered, likeness=True))
        if isinstance(outcome, FetchError) or probe.notes.finding or may_pass(outcome):
            return _Sibling(ending, None, lasts=FAILURE_KEPT_SECONDS)
        return _Sibling(ending, outcome.read.likeness, outcome.status)


def _made_up_name() -> str:
    return f"linkcheck-{secrets.token_hex(8)}"


def probe_beside(check: Check, url: Url, **plan: Any) -> Check:
    """On the link's own origin a probe has the link's rights, wherever the link went from there."""
    probe = check.probe(url, retries=min(check.options.retries, 1), **plan)
    if url.origin == check.link.origin:
        probe.chain.came_from = None
    return probe
