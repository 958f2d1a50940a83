"""Our own Scrapy signals, and a cheap way to send those that come with every request."""

from typing import Any

from pydispatch import dispatcher
from scrapy.crawler import Crawler

crawl_stopping = object()  # Transfers under way should end now.
results_stored = object()  # results: list[Result], just committed.
run_finished = object()  # run: Run, whose last result is committed.


def send_if_heard(crawler: Crawler, signal: object, **arguments: Any) -> list[tuple[Any, Any]]:
    """With the spider as a further argument. Most have no receiver, which Scrapy is slow to find out."""
    for sender in (crawler.signals.sender, dispatcher.Any):
        heard = dispatcher.connections.get(id(sender))
        if heard and (signal in heard or dispatcher.Any in heard):
            return crawler.signals.send_catch_log(signal, spider=crawler.spider, **arguments)
    return []
