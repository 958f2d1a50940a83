from scrapy import Request
from scrapy.http import Response

from linkcheck.scrapy_core.crawl import Component
from linkcheck.scrapy_core.requests import open_check_of


class RedirectMiddleware(Component):
    """Follows redirects and refreshes, and records each hop."""

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        check = open_check_of(request)
        if check is None or not check.follows_redirects or check.notes.finding:
            return response
        reply, left = await self.crawl.reply_of(response, check), check.url
        if reply.read.redirect is None:
            return response
        if check.plan.stops_at_refresh and reply.read.extracted and reply.read.redirect.kind == "meta_refresh":
            return response
        check.notes.finding = check.chain.advance(reply.read.redirect, reply)
        if check.notes.finding:
            return response
        check.attempts.last_failure, check.priority = None, check.priority.for_follow_up()
        # Headers that a middleware set for one origin must not follow a redirect to another.
        onward = request.replace(
            url=check.url.wire, headers=request.headers if check.url.origin == left.origin else None
        )
        if check.url.host != check.link.host:
            onward.meta.pop("download_slot", None)
        return onward
