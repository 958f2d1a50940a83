"""The crawl process. It takes orders on standard input, reports on standard output, and ends when its input does."""

import asyncio
import gc
import os
import pickle
import sys
import threading

from linkcheck.crawling.here import new_process, problems_of
from linkcheck.reports.terminal import complain
from linkcheck.service.config import ServiceConfig
from linkcheck.service.messages import Answer, Order, Pulse
from linkcheck.service.spider import ServiceSpider


def main() -> None:
    parent = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A component that prints must not write into the conversation.
    config: ServiceConfig = pickle.load(sys.stdin.buffer)
    process = new_process(config.settings)
    process.settings["DOWNLOADER_MIDDLEWARES_BASE"]["linkcheck.service.spider.CancelledRuns"] = 10
    process.settings["EXTENSIONS_BASE"]["linkcheck.watch.extension.WatchExtension"] = 0
    loop = asyncio.get_event_loop()
    orders: asyncio.Queue[Order] = asyncio.Queue()

    def listen() -> None:
        try:
            while True:
                loop.call_soon_threadsafe(orders.put_nowait, pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)  # The service is gone, however it went.

    def tell(message: Pulse | Answer) -> None:
        pickle.dump(message, parent)
        parent.flush()

    threading.Thread(target=listen, daemon=True).start()
    crawler = process.create_crawler(ServiceSpider)
    task = process.crawl(crawler, config=config, orders=orders, tell=tell)
    gc.freeze()
    process.start(install_signal_handlers=False)
    for problem in problems_of(crawler, task.exception() if task.done() and not task.cancelled() else None):
        complain(problem)
    os._exit(1)  # An ordinary exit would wait for the lock on standard input, which the listener holds.


if __name__ == "__main__":
    main()
