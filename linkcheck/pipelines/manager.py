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
        # Ours never wait, so they need none of the checks that Scrapy makes around each call.
        are_ours = all(type(pipeline).__module__.startswith("linkcheck.pipelines.") for pipeline in pipelines)
        self._own_steps = [pipeline.process_item for pipeline in pipelines] if are_ours else None

    async def process_item_async(self, item: Any) -> Any:
        if self._own_steps is None:
            with self._backpressure:
                item = await super().process_item_async(item)
        else:
            for step in self._own_steps:
                item = step(item)
        self._stats.inc_value("item_scraped_count")
        return item
