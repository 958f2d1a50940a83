"""`scrapy crawl check`: one run, from its list to its feeds."""

from __future__ import annotations

import signal
import threading
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from linkcheck.errors import LinkcheckError, OptionError
from linkcheck.extensions.feeds import check_feeds, shape_feeds
from linkcheck.items import Link
from linkcheck.options import Options
from linkcheck.runs import open_run
from linkcheck.sources import Lists
from linkcheck.spiders.base import DrainSpider, breathing
from linkcheck.store.results import read_results
from linkcheck.store.runs import Run

# Scrapy's names for what are options here.
_SETTING_OPTIONS = {
    "DOWNLOAD_TIMEOUT": "timeout",
    "RETRY_TIMES": "retries",
    "USER_AGENT": "user_agent",
    "ROBOTSTXT_OBEY": "robots",
}


class CheckSpider(DrainSpider):
    """Its arguments are the options. A subclass gets its links elsewhere by overriding `open`."""

    name = "check"
    run: Run | None = None

    @classmethod
    def from_crawler(cls, crawler: Crawler, /, *, _run: Run | None = None, **arguments: Any) -> Self:  # type: ignore[override]
        """`_run` is a run that the caller has loaded and owns."""
        # scrapyd adds `_job` and `_version`, which feed names may use.
        ours = {name: arguments.pop(name) for name in list(arguments) if not name.startswith("_")}
        spider = super().from_crawler(crawler, **arguments)
        try:
            with _interruptible():
                spider.prepare(_run, ours)
        except LinkcheckError as problem:
            # Raised from here it would be logged with a traceback. The feeds must not be opened, or emptied.
            spider.problems.append(problem)
            crawler.settings.set("FEEDS", {}, priority=100)
            crawler.settings["FEEDS"].clear()
        return spider

    def prepare(self, run: Run | None, arguments: dict[str, Any]) -> None:
        settings = self.crawler.settings
        options = run.options if run else self.read_options(options_from_settings(settings) | arguments)
        if options.cluster and not run:
            raise OptionError("the option 'cluster' is for linkcheck check and Python; scrapy crawl uses one machine")
        settings.setdict(dict(entry.split("=", 1) for entry in options.set), priority="cmdline")
        check_feeds(settings, options)
        self.attach(options.db)
        self.run = run or self.open(options)
        shape_feeds(settings, self.store, self.run)

    def read_options(self, arguments: dict[str, Any]) -> Options:
        """A subclass takes its own arguments out first."""
        return Options.build(arguments)

    def open(self, options: Options) -> Run:
        """It runs before the crawl starts, and may block."""
        links: Iterable[Link] = Lists(options)
        return open_run(self.store, options, links)

    async def start(self) -> AsyncIterator[Any]:
        if self.run is None:
            raise CloseSpider("not_started", error=True)
        # First, because the replay could not tell earlier results from those that are about to be stored.
        if self.run.done and self.crawler.settings.getdict("FEEDS"):
            async for result in breathing(read_results(self.store, self.run.id)):
                yield result
        self.add_run(self.run)
        async for result in super().start():
            yield result


def options_from_settings(settings: BaseSettings) -> dict[str, Any]:
    default = SETTINGS_PRIORITIES["default"]
    return {name: settings[key] for key, name in _SETTING_OPTIONS.items() if (settings.getpriority(key) or 0) > default}


@contextmanager
def _interruptible() -> Iterator[None]:
    """Scrapy answers Ctrl-C on the event loop, which reading a list holds up. An unloaded run is safe to kill."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
