"""Item pipelines. Each passes on, untouched, an item that is not a fresh result of a run."""

from typing import Any

from scrapy.crawler import Crawler

from linkcheck.items import Result
from linkcheck.spiders.base import DrainSpider
from linkcheck.spiders.window import OpenRun


def draining_spider(crawler: Crawler) -> DrainSpider | None:
    spider = crawler.spider
    return spider if isinstance(spider, DrainSpider) and spider.attached else None


def run_of(spider: DrainSpider | None, item: Any) -> OpenRun | None:
    if spider is None or not isinstance(item, Result) or item.replayed:
        return None
    return spider.window.runs.get(item.run)


def has_unstored(spider: DrainSpider) -> bool:
    return any(of.unstored for of in spider.window.runs.values())
