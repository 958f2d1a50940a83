"""`scrapy crawl ckan` and `scrapy crawl deadoralive`."""

import asyncio
import os
import tempfile
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from scrapy.exceptions import CloseSpider
from scrapy.settings import BaseSettings

from linkcheck.errors import LinkcheckError, OptionError
from linkcheck.extensions.feeds import check_feeds, shape_feeds
from linkcheck.items import Link
from linkcheck.options import Options
from linkcheck.options.declare import flag
from linkcheck.portals import NOT_FOR_CKAN, NOT_FOR_DEADORALIVE, refuse_options
from linkcheck.portals.ckan import Catalogue
from linkcheck.portals.deadoralive import KEY_VARIABLE, DeadOrAliveApi
from linkcheck.portals.site import Site, SiteClient
from linkcheck.portals.token import SITE_SETTING
from linkcheck.portals.worker import ID_COLUMN, Worker, logger
from linkcheck.runs import open_run
from linkcheck.signals import results_stored, run_finished
from linkcheck.spiders.base import DrainSpider
from linkcheck.spiders.check import CheckSpider, options_from_settings
from linkcheck.store.runs import Run, create_run

API_TIMEOUT = 60


class CkanSpider(CheckSpider):
    name = "ckan"

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        own = {
            "DOWNLOADER_MIDDLEWARES_BASE": {"linkcheck.portals.token.TokenMiddleware": 940},
            # Before the text rules, which let go of the page.
            "ITEM_PIPELINES_BASE": {"linkcheck.portals.formats.FormatPipeline": 40},
        }
        # Set whole: Scrapy lays the project's settings over a crawler's once more, which would undo a mere entry.
        settings.setdict({name: {**settings[name], **added} for name, added in own.items()}, priority="spider")

    def read_options(self, arguments: dict[str, Any]) -> Options:
        refuse_options(arguments, NOT_FOR_CKAN)
        self._catalogue = Catalogue.given(arguments)
        self.crawler.settings.set(SITE_SETTING, self._catalogue.site, priority="spider")
        return self._catalogue.options

    def open(self, options: Options) -> Run:
        run = open_run(self.store, options, self._catalogue, trusted=False)
        self.problems += self._catalogue.problems
        return run


class DeadOrAliveSpider(CheckSpider):
    """Each batch is a run. They overlap, so that a slow link does not hold up the next batch."""

    name = "deadoralive"
    _job_task: asyncio.Task[None] | None = None

    def prepare(self, run: Run | None, arguments: dict[str, Any]) -> None:
        settings = self.crawler.settings
        refuse_options(arguments, NOT_FOR_DEADORALIVE)
        self._site = Site.given(arguments.pop("url", None), arguments.pop("apikey", None), KEY_VARIABLE)
        try:
            self._once = flag(arguments.pop("once", False))
        except ValueError as error:
            raise OptionError(f"option 'once': {error}") from None
        options = self._site.options(options_from_settings(settings) | arguments)
        settings.setdict(dict(entry.split("=", 1) for entry in options.set), priority="cmdline")
        if "db" not in arguments:  # The site keeps the results, and cron's working directory may be anywhere.
            self._scratch = tempfile.TemporaryDirectory(prefix="linkcheck-")
            options = replace(options, db=os.path.join(self._scratch.name, "deadoralive.db"))
        check_feeds(settings, options)
        self._options = options
        self._owned: dict[int, Run] = {}
        self._more_or_done = asyncio.Event()
        self.attach(options.db)
        like_each_batch = Run(0, self._site.base.shown, None, False, options, [ID_COLUMN], 0, 0, "", None, None)
        shape_feeds(settings, self.store, like_each_batch)

    async def start(self) -> AsyncIterator[Any]:
        if not self.attached:
            raise CloseSpider("not_started", error=True)
        self._client = SiteClient(self._site, self._options, max(API_TIMEOUT, self._options.timeout))
        self._worker = Worker(DeadOrAliveApi(self._client), self._site.base.shown, self._check)
        self.crawler.signals.connect(self._worker.report, results_stored)
        self.crawler.signals.connect(self._release, run_finished)
        self._job_task = asyncio.ensure_future(self._work())
        # Not `keep_open`: a service waits out an outage of our network, and a cron job must give its lock back.
        while not self._job_task.done():
            await self._more_or_done.wait()
            self._more_or_done.clear()
            async for result in DrainSpider.start(self):
                yield result

    async def closed(self, reason: str) -> None:
        if not self._job_task:
            return
        if self._job_task.cancel():
            self.problems.append(LinkcheckError("stopped early; the site will hand out the remaining resources again"))
        await asyncio.wait([self._job_task])
        await self._client.close()
        self.problems += self._worker.problems
        logger.info("%s", self._worker.summary)

    def detach(self) -> None:
        super().detach()
        if scratch := getattr(self, "_scratch", None):
            scratch.cleanup()

    async def _work(self) -> None:
        try:
            await self._worker.work(once=self._once)
        except* Exception as failures:
            error = failures.exceptions[0]
            self.fail(error if isinstance(error, LinkcheckError) else LinkcheckError(f"the worker failed: {error!r}"))
        self._more_or_done.set()

    async def _check(self, links: list[Link]) -> None:
        run = await self.writer.write(create_run, self._options, links, trusted=False)
        self._owned[run.id] = run
        self.add_run(run)
        self._more_or_done.set()

    def _release(self, run: Run) -> None:
        self._owned.pop(run.id).release()
