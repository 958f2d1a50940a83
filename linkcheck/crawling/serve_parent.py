"""The program that `child` starts: it takes runs on standard input and reports on standard output."""

import asyncio
import gc
import os
import pickle
import sys
import threading
from typing import IO, Any

from scrapy.crawler import AsyncCrawlerProcess, Crawler
from scrapy.utils.misc import load_object

from linkcheck.crawling.here import new_process, problems_of
from linkcheck.items import Result
from linkcheck.signals import results_stored
from linkcheck.store.runs import Run


def main() -> None:
    parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A component that prints must not write into the conversation.
    process = new_process()
    loop = asyncio.get_event_loop()

    def listen() -> None:
        try:
            while True:
                asyncio.run_coroutine_threadsafe(_crawl(process, parent, *pickle.load(sys.stdin.buffer)), loop)
        finally:
            os._exit(0)  # The parent is gone, and with it the run's lock.

    threading.Thread(target=listen, daemon=True).start()
    gc.freeze()
    process.start(stop_after_crawl=False, install_signal_handlers=False)


async def _crawl(
    process: AsyncCrawlerProcess, parent: IO[bytes], run: Run, spider: str, settings: dict[str, Any]
) -> None:
    def tell(message: Any) -> None:
        pickle.dump(message, parent)
        parent.flush()

    def stored(results: list[Result]) -> None:
        tell([result.id for result in results])

    crawler, crash = None, None
    try:
        own_settings = process.settings.copy()
        own_settings.setdict(settings, priority="project")
        crawler = Crawler(load_object(spider), own_settings)
        crawler.signals.connect(stored, results_stored)
        await crawler.crawl_async(_run=run)
    except Exception as error:
        crash = error
    tell(tuple(problems_of(crawler, crash)))


if __name__ == "__main__":
    main()
