"""Makes a log file worth reading. It is all that scrapyd shows of a job: not its standard error or its exit code."""

import io
import logging
from contextlib import redirect_stderr, suppress
from typing import Self

from scrapy import signals
from scrapy.crawler import Crawler
from scrapy.settings import Settings, default_settings

from linkcheck.errors import StoreError
from linkcheck.reports.summary import Summary
from linkcheck.reports.terminal import printable

logger = logging.getLogger(__name__)


class LogFileAddon:
    def update_settings(self, settings: Settings) -> None:
        """Times, progress and statistics, which the project's settings spare a terminal."""
        if settings["LOG_FILE"]:
            settings.setdict({"LOG_LEVEL": "INFO", "LOG_FORMAT": default_settings.LOG_FORMAT}, priority="project")
            settings["EXTENSIONS_BASE"][f"{__name__}.LoggedSummary"] = -1  # Before the store is closed.


class LoggedSummary:
    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        crawler.signals.connect(self._log, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def _log(self) -> None:
        spider = self._crawler.spider
        if run := getattr(spider, "run", None):
            with suppress(StoreError), redirect_stderr(io.StringIO()) as shown:
                Summary(spider.store, run).show(err=True)  # type: ignore[union-attr]
                logger.info("Summary:\n%s", shown.getvalue().rstrip())
        for problem in getattr(spider, "problems", ()):
            logger.error("%s", printable(str(problem)))
