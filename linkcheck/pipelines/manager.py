from typing import Any

from scrapy.crawler import Crawler
from scrapy.pipelines import ItemPipelineManager

from linkcheck.scrapy_core.crawl import Crawl


class PipelineManager(ItemPipelineManager):
    """Counts the items in the pipelines, so that a slow one holds the crawl back instead of filling the memory."""

    def __init__(self, *pipelines: Any, crawler: Crawler) -> None:
        super().__init__(*pipelines, crawler=crawler)
        self._stats = crawler.stats
        self._backpressure = Crawl.of(crawler).pipelines

    async def process_item_async(self, item: Any) -> Any:
        with self._backpressure:
            item = await super().process_item_async(item)
        self._stats.inc_value("item_scraped_count")
        return item
