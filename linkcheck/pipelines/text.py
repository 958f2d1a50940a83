from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler

from linkcheck.pipelines import draining_spider, run_of
from linkcheck.verdicts.text import judge_text


class FailureTextPipeline:
    """Applies the run's text rules to a page that is otherwise `ok`, then lets go of the page."""

    def __init__(self, crawler: Crawler) -> None:
        self._spider = draining_spider(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_item(self, item: Any) -> Any:
        if (of := run_of(self._spider, item)) and item.page:
            if finding := judge_text(item.page, of.run.options.for_link(item.url)):
                reason, message, item.detail = finding
                ItemAdapter(item).update(verdict=reason.verdict, reason=reason, message=message, suggestion=None)
            item.page = None
        return item
