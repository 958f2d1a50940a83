"""With `render`, puts a page as its scripts leave it in the place of the page as it was served."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable
from typing import TYPE_CHECKING, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from linkcheck.download.check import Check, unsettled_check_of
from linkcheck.download.chromium import find_chromium
from linkcheck.download.downloader import follow
from linkcheck.download.gate import Gate, Interrupted
from linkcheck.download.response import CurlResponse, page_of
from linkcheck.errors import LinkcheckError
from linkcheck.reasons import Finding, Reason
from linkcheck.signals import crawl_stopping
from linkcheck.spiders.base import DrainSpider
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.page import MAX_TEXT_BYTES, Page
from linkcheck.verdicts.redirects import find_redirect
from linkcheck.verdicts.shells import needs_browser
from linkcheck.verdicts.walls import find_wall

if TYPE_CHECKING:
    from linkcheck.download.browser import Browser


class RenderMiddleware:
    """Sits between the retry and redirect middlewares: it sees each hop's last attempt, and may add a redirect."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._browser: Browser | None = None
        self._renderings: set[asyncio.Task[Reply | Finding]] = set()
        crawler.signals.connect(self._interrupt, crawl_stopping)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_response(self, request: Request, response: Response) -> Response | Awaitable[Response]:
        check = unsettled_check_of(request)
        if check is None or check.render_mode == "off" or check.finding or response.status not in (200, 202, 203):
            return response
        page = page_of(response)
        if not page.is_html or find_redirect(check.url, page) or find_wall(page):
            return response
        if check.render_mode == "auto" and not needs_browser(page):
            return response
        return self._replace(request, response, check)

    async def _replace(self, request: Request, response: Response, check: Check) -> Response:
        if Gate.of(self._crawler).closed:
            raise Interrupted
        rendering = asyncio.ensure_future(self._render(check, page_of(response).reply))
        self._renderings.add(rendering)
        rendering.add_done_callback(self._renderings.discard)
        try:
            outcome = await rendering
        finally:
            if Gate.of(self._crawler).closed:
                raise Interrupted
        if isinstance(outcome, Finding):
            check.finding = outcome
            return response
        check.finding = _doubt(check, outcome)
        return CurlResponse.of(request, outcome)

    async def _render(self, check: Check, reply: Reply) -> Reply | Finding:
        if not reply.complete and not reply.fault and len(reply.body) < MAX_TEXT_BYTES:  # It was only sampled.
            whole = check.probe(check.url, cookies=check.cookies, follow_redirects=False)
            whole.fetch_options = {"body_limit": MAX_TEXT_BYTES}
            if isinstance(again := await follow(self._crawler, whole), Response) and again.status == reply.status:
                reply = page_of(again).reply
        try:
            if self._browser is None:
                find_chromium(self._crawler.settings)  # It names a missing extra, which the import would not.
                from linkcheck.download.browser import Browser

                self._browser = Browser(self._crawler)
            return await self._browser.render(check, reply)
        except LinkcheckError as problem:
            spider = self._crawler.spider
            if isinstance(spider, DrainSpider) and not spider.keep_open:
                spider.fail(problem)
            return Finding(Reason.RENDER_FAILED, f"The page could not be rendered: {problem}.")

    def _interrupt(self) -> None:
        for rendering in self._renderings:
            rendering.cancel()

    async def _close(self) -> None:
        if self._browser:
            await self._browser.close()


def _doubt(check: Check, reply: Reply) -> Finding | None:
    # Each page gets new storage, so a circle that a visitor's browser would leave may be endless for us.
    if reply.script_redirect and sum(hop["url"] == check.url.shown for hop in check.hops) >= 2:
        return Finding(Reason.RENDER_FAILED, "The page's scripts redirect in a circle.")
    if reply.rendered and not reply.complete and needs_browser(Page(reply)):
        return Finding(Reason.RENDER_FAILED, "The page stayed empty, and not all that it asked for could be loaded.")
    return None
