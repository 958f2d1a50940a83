"""The engine with no Scrapy, no sockets and no real time."""

import asyncio
import selectors
from concurrent.futures import ThreadPoolExecutor

from scrapy.settings import Settings

from linkcheck.engine.link_check import Check, Plan
from linkcheck.engine.priority import Priority, Tier
from linkcheck.net.guard import AddressRules
from linkcheck.options import Options
from linkcheck.scrapy_core.components import DEFAULTS
from linkcheck.scrapy_core.crawl import allowance_from
from linkcheck.urls import parse_url


class FakeClockLoop(asyncio.SelectorEventLoop):
    """Instead of waiting for a timer, it moves its clock there."""

    def __init__(self):
        self.now = 10_000.0
        selector = selectors.SelectSelector()
        selector.select = self._skip
        super().__init__(selector)

    def time(self):
        return self.now

    def _skip(self, timeout):
        assert timeout is not None, "everything waits, and no timer is set"
        self.now += timeout
        return []


def on_fake_clock(main):
    """Runs `main(clock)`, on a thread because this one may have Twisted's event loop."""

    def run():
        with asyncio.Runner(loop_factory=FakeClockLoop) as runner:
            return runner.run(main(runner.get_loop().time))

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run).result()


def allowance(**settings):
    return allowance_from(Settings(DEFAULTS | settings), {})


def new_check(link, priority=Priority(Tier.RUN), **options):  # noqa: B008
    return Check(parse_url(link), Options(**options), AddressRules(), priority, Plan())
