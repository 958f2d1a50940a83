from scrapy import Request
from scrapy.http import Response

from linkcheck.engine.link_check import Check, Outcome
from linkcheck.engine.second_look import SecondLook
from linkcheck.scrapy_core.crawl import Component, Crawl
from linkcheck.scrapy_core.requests import open_check_of
from linkcheck.scrapy_core.response import CurlResponse
from linkcheck.verdicts.evidence import FetchError


class SecondLookMiddleware(Component):
    """Gives a failing link's last attempt a browser's headers. It sees each attempt before it is retried."""

    def __init__(self, crawl: Crawl) -> None:
        super().__init__(crawl)
        self._look = SecondLook(crawl.follow)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        check = open_check_of(request)
        if check is None:
            return response
        reply = await self.crawl.reply_of(response, check)
        if reply.status < 400 and check.look.refusal is None:
            if reply.status < 300:
                self._look.note_served(check, reply)
            return response
        return await self._after(request, check, reply) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | Response | None:
        check = open_check_of(request)
        return await self._after(request, check, exception) if check and isinstance(exception, FetchError) else None

    async def _after(self, request: Request, check: Check, outcome: Outcome) -> Request | Response | None:
        if check.look.refusal is not None:
            earlier = await self._look.after_look(check, outcome)
            return CurlResponse.of(request, earlier) if earlier else None
        # A name that the user's own middleware has set stays.
        if b"User-Agent" not in request.headers and await self._look.is_due(check, outcome):
            return request
        return None
