from scrapy import Request

from linkcheck.scrapy_core.crawl import Component
from linkcheck.scrapy_core.requests import open_check_of
from linkcheck.verdicts.evidence import FetchError


class OutageMiddleware(Component):
    """Keeps the failures of our own network from being held against links. It sees them before they are retried."""

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        check = open_check_of(request)
        if check and isinstance(exception, FetchError) and await self.crawl.network.excuses(check, exception):
            return request
        return None
