"""The API process's side of the crawl process: starts it, calls it, and starts it again when it dies or hangs."""

import asyncio
import logging
from contextlib import suppress
from time import monotonic
from typing import Any

from linkcheck.errors import LinkcheckError
from linkcheck.items import Result
from linkcheck.options import Options
from linkcheck.processes.parent import Child, ChildEnded
from linkcheck.processes.spawn import spawn
from linkcheck.service.config import ServiceConfig
from linkcheck.service.crawl.status import CrawlStatus

logger = logging.getLogger(__name__)

ASK_EVERY = 1
UNHEALTHY_AFTER = 15  # Seconds for which the crawl has not said how it is.
STUCK_AFTER = 120
LONGEST_PAUSE = 30  # Between starts of a crawl that keeps dying.


class Supervisor:
    def __init__(self, config: ServiceConfig) -> None:
        self.restarts = 0
        self._config = config
        self._child: Child | None = None
        self._status: CrawlStatus | None = None
        self._heard_at = 0.0

    @property
    def status(self) -> CrawlStatus | None:
        """The latest; None while no crawl is at work."""
        return self._status if monotonic() - self._heard_at < UNHEALTHY_AFTER else None

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._supervising = self._loop.create_task(self._keep_running())

    async def stop(self) -> None:
        self._supervising.cancel()
        await asyncio.wait([self._supervising])

    def nudge(self) -> None:
        """Have the crawl read the store now. It would within a second anyway. Any thread may call it."""
        if self.status:
            asyncio.run_coroutine_threadsafe(self._call("look_at_store"), self._loop)

    async def check(self, link: str, options: Options) -> Result:
        """One link, ahead of every run."""
        result: Result = await self._call("check", link, options)
        return result

    async def _call(self, method: str, *arguments: Any) -> Any:
        if self._child is not None:
            with suppress(ChildEnded):
                return await self._child.call(method, *arguments)
        raise LinkcheckError("the process that checks links is restarting; try again")

    async def _keep_running(self) -> None:
        pause = 0.25
        while True:
            began = monotonic()
            try:
                why = f"ended with status {await self._run_once()}"
            except OSError as error:
                why = f"could not start: {error.strerror}"
            pause = 0.5 if monotonic() - began > LONGEST_PAUSE else min(2 * pause, LONGEST_PAUSE)
            logger.warning("the crawl %s; it starts again in %g s", why, pause)
            await asyncio.sleep(pause)
            self.restarts += 1

    async def _run_once(self) -> int | None:
        child = self._child = Child(spawn("linkcheck.service.crawl.main"))
        crawling = asyncio.ensure_future(child.call("crawl", self._config))
        try:
            await asyncio.sleep(0)  # So that this call is the first to arrive.
            while not crawling.done():
                self._status = await asyncio.wait_for(child.call("status"), STUCK_AFTER)
                self._heard_at = monotonic()
                await asyncio.wait([crawling], timeout=ASK_EVERY)
        except (ChildEnded, TimeoutError):
            pass
        finally:
            self._status = None
            child.stop()
            await asyncio.gather(crawling, return_exceptions=True)
        return child.exit_status
