from scrapy import Request
from scrapy.http import Response

from linkcheck.scrapy_core.crawl import Component
from linkcheck.scrapy_core.requests import open_check_of
from linkcheck.verdicts.evidence import FetchError


class RetryMiddleware(Component):
    """Tries again after a fault that may pass."""

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        crawl, check = self.crawl, open_check_of(request)
        if check and crawl.retries.after_reply(check, crawl.host_of(request), await crawl.reply_of(response, check)):
            return self._again(request)
        return response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        crawl, check = self.crawl, open_check_of(request)
        if check is None or not isinstance(exception, FetchError):
            return None
        return (
            self._again(request)
            if await crawl.retries.after_failure(check, crawl.host_of(request), exception)
            else None
        )

    def _again(self, request: Request) -> Request:
        self.crawl.crawler.stats.inc_value("retry/count")
        return request
