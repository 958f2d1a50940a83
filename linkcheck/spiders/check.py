"""`scrapy crawl check`: one run, from its list to its feeds."""

import signal
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from typing import Any

from linkcheck.delivery.notices import notifying_of_failure
from linkcheck.documents.run import open_inputs
from linkcheck.errors import OptionError
from linkcheck.extensions.feeds import check_feeds, shape_feeds
from linkcheck.options import Options
from linkcheck.scrapy_core.stock import options_from_settings
from linkcheck.spiders.base import DrainSpider
from linkcheck.store.database import Store
from linkcheck.store.results import read_results
from linkcheck.store.runs import Run


class CheckSpider(DrainSpider):
    """Its arguments are the options, or else `_run`: a run that the caller has loaded and owns."""

    name = "check"
    _loaded: Run | None = None

    def read_options(self, arguments: dict[str, Any]) -> Options:
        if isinstance(loaded := arguments.pop("_run", None), Run):
            self._loaded = loaded
            return loaded.options
        options = self.build_options(options_from_settings(self.settings) | arguments)
        if options.cluster:
            raise OptionError("the option 'cluster' is for linkcheck check and Python; scrapy crawl uses one machine")
        return options

    def build_options(self, arguments: dict[str, Any]) -> Options:
        """A subclass takes its own arguments out first."""
        return Options.build(arguments)

    def open(self, store: Store, options: Options) -> Run:
        """A subclass may get its links elsewhere."""
        return open_inputs(store, options)

    def prepare(self, store: Store, options: Options) -> Run:
        with notifying_of_failure(options), _interruptible():
            check_feeds(self.settings, options)
            run = self._loaded or self.open(store, options)
        shape_feeds(self.settings, store, run)
        return run

    async def start(self) -> AsyncIterator[Any]:
        if self.started and (run := self.crawl.run):
            # First, because the replay could not tell earlier results from those that are about to be stored.
            if run.done and self.settings.getdict("FEEDS"):
                async for result in self.in_measure(read_results(self.crawl.store, run.id)):
                    yield result
            self.add_run(run)
        async for result in super().start():
            yield result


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
