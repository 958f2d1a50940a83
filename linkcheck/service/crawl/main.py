"""The crawl process. It serves the API process, and ends when that does."""

import gc
import os

from linkcheck.items import Result
from linkcheck.launch.in_process import new_process, problems_of
from linkcheck.options import Options
from linkcheck.processes.child import Server
from linkcheck.reports.terminal import complain
from linkcheck.service.config import ServiceConfig
from linkcheck.service.crawl.spider import ServiceSpider
from linkcheck.service.crawl.status import CrawlStatus


class _Served:
    """Runs travel through the store."""

    def __init__(self) -> None:
        self.process = new_process()
        self._server = Server(self)

    async def crawl(self, config: ServiceConfig) -> None:
        """Returns only if the crawl has failed."""
        self.process.settings.setdict(config.settings, priority="project")
        self._crawler, crash = self.process.create_crawler(ServiceSpider), None
        try:
            await self._crawler.crawl_async(config=config)
        except Exception as error:
            crash = error
        for problem in problems_of(self._crawler, crash):
            complain(problem)
        os._exit(1)

    async def status(self) -> CrawlStatus:
        spider = await self._spider()
        return CrawlStatus(os.getpid(), dict(spider.checked), spider.crawl.scheduler.paused)

    async def look_at_store(self) -> None:
        (await self._spider()).store_changed.set()

    async def check(self, link: str, options: Options) -> Result:
        return await (await self._spider()).check_one(link, options)

    async def _spider(self) -> ServiceSpider:
        spider = self._crawler.spider
        assert isinstance(spider, ServiceSpider)
        await spider.has_started.wait()
        return spider


if __name__ == "__main__":
    served = _Served()
    gc.freeze()
    served.process.start(stop_after_crawl=False, install_signal_handlers=False)
