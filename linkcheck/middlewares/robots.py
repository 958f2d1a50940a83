from scrapy import Request
from scrapy.exceptions import NotConfigured

from linkcheck.engine.robots import Robots
from linkcheck.scrapy_core.crawl import Component, Crawl
from linkcheck.scrapy_core.requests import open_check_of
from linkcheck.verdicts.evidence import FetchError


class RobotsMiddleware(Component):
    """Obeys robots.txt, for the runs and the rules that ask for it."""

    def __init__(self, crawl: Crawl) -> None:
        if not (crawl.options.robots or crawl.options.rules or crawl.is_service):
            raise NotConfigured
        self._robots = Robots(crawl.scheduler, crawl.follow)

    async def process_request(self, request: Request) -> None:
        check = open_check_of(request)
        if check is None or not check.options.robots or check.is_probe or check.plan.other_forms:
            return
        if check.url.scheme != "ftp" and (objection := await self._robots.objection(check)):
            raise FetchError(objection, fetched=False)
