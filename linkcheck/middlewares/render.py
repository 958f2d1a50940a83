from scrapy import Request, signals
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from linkcheck.render.renderer import Renderer, wants_browser
from linkcheck.scrapy_core.crawl import Component, Crawl
from linkcheck.scrapy_core.requests import open_check_of
from linkcheck.scrapy_core.response import CurlResponse
from linkcheck.scrapy_core.signals import crawl_stopping


class RenderMiddleware(Component):
    """Puts a page as its scripts leave it in the place of the page as it was served.

    It sits between the retry and redirect middlewares, so it sees each hop's last attempt and may add a redirect.
    """

    def __init__(self, crawl: Crawl) -> None:
        if not crawl.options.may_render:
            raise NotConfigured
        super().__init__(crawl)
        self._renderer = Renderer(crawl.crawler, crawl.follow, crawl.read, None if crawl.is_service else crawl.fail)
        crawl.crawler.signals.connect(self._renderer.interrupt, crawl_stopping)
        crawl.crawler.signals.connect(self._renderer.close, signals.spider_closed)

    async def process_response(self, request: Request, response: Response) -> Response:
        check = open_check_of(request)
        if check is None or not wants_browser(check, served := await self.crawl.reply_of(response, check)):
            return response
        rendered = await self._renderer.render(check, served)
        return CurlResponse.of(request, rendered) if rendered else response
