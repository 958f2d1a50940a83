"""A link checker of stock Scrapy parts, set up as its guide to broad crawls advises. It verifies no certificate."""

from pathlib import Path

import scrapy


class StockSpider(scrapy.Spider):
    name = "stock"

    async def start(self):
        for line, link in enumerate(Path("list.txt").read_text().split(), 1):
            yield scrapy.Request(link, errback=self.failed, dont_filter=True, cb_kwargs={"line": line})

    def parse(self, response, line):
        return {"line": line, "verdict": "broken" if response.status >= 400 else "ok"}

    def failed(self, failure):
        return {"line": failure.request.cb_kwargs["line"], "verdict": "broken"}
