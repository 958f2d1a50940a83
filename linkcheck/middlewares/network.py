from scrapy import Request
from scrapy.http import Response

from linkcheck.scrapy_core.crawl import Component
from linkcheck.scrapy_core.requests import open_check_of
from linkcheck.verdicts.evidence import FetchError


class NetworkMiddleware(Component):
    """Keeps what our own network does from being held against links. It sees a failure before it is retried."""

    async def process_response(self, request: Request, response: Response) -> Response:
        if (check := open_check_of(request)) and check.url.scheme == "http":
            await self.crawl.network.interception.vet_reply(check, await self.crawl.reply_of(response, check))
        return response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        crawl, check = self.crawl, open_check_of(request)
        if check is None or not isinstance(exception, FetchError):
            return None
        return request if await crawl.network.excuses(check, crawl.host_of(request), exception) else None
