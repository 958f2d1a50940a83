"""Asks a site for a link that cannot exist, to learn what it does with those."""

import asyncio
import re
import secrets
from collections import OrderedDict
from dataclasses import dataclass
from time import monotonic

from scrapy.crawler import Crawler
from scrapy.http import Response

from linkcheck.download.check import Check
from linkcheck.download.downloader import follow
from linkcheck.download.response import page_of
from linkcheck.urls import Url
from linkcheck.verdicts.missing import Likeness
from linkcheck.verdicts.status import may_pass

MAX_KEPT = 2000
KEPT_SECONDS = 600
FAILURE_KEPT_SECONDS = 20

# Servers pick a handler by these, and each handler has its own way with what is missing.
_ENDING = re.compile(r"(?:\.(?:s?html?|php|aspx?|jsp|cfm)|/)$", re.IGNORECASE)


@dataclass(slots=True)
class _Entry:
    ending: str
    expires: float
    answer: "asyncio.Future[Likeness | None]"


class Siblings:
    """One made-up link for each directory, shared by the links that are fetched with the same options and rights."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._entries: OrderedDict[tuple[object, ...], _Entry] = OrderedDict()

    async def of(self, check: Check, url: Url, *, rendered: bool) -> Likeness | None:
        """What a made-up link beside `url` gets, if that is a page with a good status."""
        found = _ENDING.search(url.path)
        ending = found[0].lower() if found else ""
        directory = url.at(url.path.rstrip("/").rpartition("/")[0] + "/")
        at_home = url.origin == check.link.origin
        key = (directory, at_home, rendered, check.rules, check.options.to_json(verdict_only=True))
        entry = self._entry(key, check, directory, ending, rendered)
        answer = await asyncio.shield(entry.answer)
        if answer is None and entry.ending != ending:
            answer = await asyncio.shield(self._entry((*key, ending), check, directory, ending, rendered).answer)
        return answer

    def _entry(self, key: tuple[object, ...], check: Check, directory: Url, ending: str, rendered: bool) -> _Entry:
        entries, now = self._entries, monotonic()
        if key not in entries or entries[key].expires < now:
            made_up = directory.at(f"{directory.target}linkcheck-{secrets.token_hex(8)}{ending}")
            asking = asyncio.ensure_future(self._ask(key, probe_beside(check, made_up, rendered=rendered)))
            # Whoever waited for it may be gone by the time that the crawl's end interrupts it.
            asking.add_done_callback(lambda task: task.cancelled() or task.exception())
            entries[key] = _Entry(ending, now + KEPT_SECONDS, asking)
            entries.move_to_end(key)
        entry = entries[key]
        while len(entries) > MAX_KEPT or next(iter(entries.values())).expires < now:
            entries.popitem(last=False)
        return entry

    async def _ask(self, key: tuple[object, ...], probe: Check) -> Likeness | None:
        outcome = await follow(self._crawler, probe)
        page = page_of(outcome) if isinstance(outcome, Response) and not probe.finding else None
        if page and 200 <= page.reply.status < 300:
            return Likeness.of(probe.link, probe.url, page)
        if (not page or may_pass(page.reply)) and (entry := self._entries.get(key)):
            entry.expires = monotonic() + FAILURE_KEPT_SECONDS
        return None


def probe_beside(check: Check, url: Url, *, rendered: bool) -> Check:
    """On the link's own origin a probe has the link's rights, wherever the link went from there."""
    came_from = None if url.origin == check.link.origin else check.came_from
    return check.probe(url, retries=min(check.options.retries, 1), came_from=came_from, render=rendered)
