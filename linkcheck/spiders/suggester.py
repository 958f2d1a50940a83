"""Looks for something that works in place of a broken link."""

from scrapy.crawler import Crawler
from scrapy.http import Response

from linkcheck.download.check import Check
from linkcheck.download.downloader import follow
from linkcheck.download.response import page_of
from linkcheck.net.addresses import AddressRules
from linkcheck.reasons import Finding, Reason
from linkcheck.spiders.siblings import probe_beside
from linkcheck.urls import parse_url
from linkcheck.verdicts.evidence import FetchError
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.reading import read_page
from linkcheck.verdicts.suggestions import archived_copy, wayback_query, without_punctuation


class Suggester:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler

    async def suggest(self, check: Check, outcome: Page | FetchError) -> str | None:
        if isinstance(outcome, Page) and (repaired := await self._repaired(check, outcome.reply.rendered)):
            return repaired
        return await self._archived(check) if check.options.wayback else None

    async def _repaired(self, check: Check, rendered: bool) -> str | None:
        for form in without_punctuation(check.link):
            probe = probe_beside(check, form, rendered=rendered)
            outcome = await follow(self._crawler, probe)
            if isinstance(outcome, Response):
                found = probe.finding or read_page(form, probe.url, page_of(outcome), redirected=bool(probe.hops))
                if isinstance(found, Finding) and found.reason is Reason.OK:
                    return form.shown
        return None

    async def _archived(self, check: Check) -> str | None:
        query = wayback_query(parse_url(self._crawler.settings["LINKCHECK_WAYBACK_URL"]), check.link)
        # The address is the operator's own, whoever sent the link. A probe keeps the link's headers from other origins.
        probe = check.probe(query, retries=1, came_from=None)
        probe.rules = AddressRules.of(check.options, trusted=True)
        outcome = await follow(self._crawler, probe)
        return archived_copy(outcome.body) if isinstance(outcome, Response) and outcome.status == 200 else None
