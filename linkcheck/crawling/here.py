"""A crawl in this process. Twisted's reactor runs only once in a process's life."""

import gc
from collections.abc import Callable, Mapping
from typing import Any

from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from linkcheck.crawling import CHECK_SPIDER
from linkcheck.errors import LinkcheckError
from linkcheck.items import Result
from linkcheck.signals import results_stored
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
    process = new_process({**(settings or {}), **dict(entry.split("=", 1) for entry in run.options.set)})
    crawler = process.create_crawler(load_object(spider))

    def stored(results: list[Result]) -> None:
        if on_stored:
            on_stored(results)

    crawler.signals.connect(stored, results_stored)
    task = process.crawl(crawler, _run=run)
    gc.freeze()
    process.start()
    return problems_of(crawler, task.exception() if task.done() and not task.cancelled() else None)


def problems_of(crawler: Crawler | None, crash: BaseException | None) -> list[LinkcheckError]:
    problems = list(getattr(crawler and crawler.spider, "problems", ()))
    return [*problems, LinkcheckError(f"the crawl failed: {crash!r}")] if crash else problems
