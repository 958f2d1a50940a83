"""A crawl in this process. Twisted's reactor runs only once in a process's life."""

import gc
import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from linkcheck.errors import LinkcheckError
from linkcheck.items import Result
from linkcheck.launch import CHECK_SPIDER, route
from linkcheck.scrapy_core.signals import results_stored
from linkcheck.store.runs import Run


def new_process(overrides: Mapping[str, Any] | None = None) -> AsyncCrawlerProcess:
    """With the project's settings, whatever the working directory. The caller prints its own summary."""
    settings = Settings()
    settings.setmodule("linkcheck.settings", priority="project")
    settings.setdict({"SPIDER_MODULES": [], "LINKCHECK_SUMMARY": False, **(overrides or {})}, priority="project")
    return AsyncCrawlerProcess(settings)


def crawl(
    run: Run,
    *,
    spider: str = CHECK_SPIDER,
    settings: Mapping[str, Any] | None = None,
    on_stored: Callable[[list[Result]], None] | None = None,
) -> list[LinkcheckError]:
    """Check the run's pending links, and return what went wrong other than links."""
    spider, settings = route(run, spider, settings or {})
    return run_spider(spider, settings, run.options.settings, on_stored, _run=run)


def run_spider(
    spider: str,
    settings: Mapping[str, Any],
    users_settings: Mapping[str, str],
    on_stored: Callable[[list[Result]], None] | None = None,
    /,
    **arguments: Any,
) -> list[LinkcheckError]:
    """`arguments` are for the spider."""
    if not users_settings:
        _import_itemadapter_alone()
    process = new_process({**settings, **users_settings})
    crawler = process.create_crawler(load_object(spider))

    def stored(results: list[Result]) -> None:
        if on_stored:
            on_stored(results)

    crawler.signals.connect(stored, results_stored)
    task = process.crawl(crawler, **arguments)
    gc.freeze()
    process.start()
    return problems_of(crawler, task.exception() if task.done() and not task.cancelled() else None)


def _import_itemadapter_alone() -> None:
    """It imports pydantic wherever that is installed: an eighth of a short run, for items that only users make."""
    if "pydantic" not in sys.modules:
        sys.modules["pydantic"] = None  # type: ignore[assignment]
        try:
            import_module("itemadapter")
        finally:
            del sys.modules["pydantic"]


def problems_of(crawler: Crawler | None, crash: BaseException | None) -> list[LinkcheckError]:
    from linkcheck.scrapy_core.crawl import CrawlOwner  # Not before `_import_itemadapter_alone` has had its chance.

    problems = list(crawler.spider.problems) if crawler and isinstance(crawler.spider, CrawlOwner) else []
    return [*problems, LinkcheckError(f"the crawl failed: {crash!r}")] if crash else problems
