"""The program that `in_child` starts: it crawls one run after the other."""

import gc
from typing import Any

from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object

from linkcheck.errors import LinkcheckError
from linkcheck.items import Result
from linkcheck.launch.in_process import new_process, problems_of
from linkcheck.processes.child import Server
from linkcheck.scrapy_core.signals import results_stored
from linkcheck.store.runs import Run


class _Served:
    def __init__(self) -> None:
        self.process = new_process()
        self._server = Server(self)

    async def crawl(self, run: Run, spider: str, settings: dict[str, Any]) -> list[LinkcheckError]:
        """Reports the ids of results as they are stored."""
        crawler, crash = None, None
        try:
            own_settings = self.process.settings.copy()
            own_settings.setdict(settings, priority="project")
            crawler = Crawler(load_object(spider), own_settings)
            crawler.signals.connect(self._stored, results_stored)
            await crawler.crawl_async(_run=run)
        except Exception as error:
            crash = error
        return problems_of(crawler, crash)

    def _stored(self, results: list[Result]) -> None:
        self._server.report([result.id for result in results])


if __name__ == "__main__":
    served = _Served()
    gc.freeze()
    served.process.start(stop_after_crawl=False, install_signal_handlers=False)
