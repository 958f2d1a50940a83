"""`scrapy crawl ckan` and `scrapy crawl deadoralive`."""

import asyncio
import os
import shutil
import tempfile
import weakref
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any, ClassVar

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
from linkcheck.scrapy_core.signals import results_stored, run_finished
from linkcheck.scrapy_core.stock import options_from_settings
from linkcheck.spiders.base import DrainSpider
from linkcheck.spiders.check import CheckSpider
from linkcheck.store.database import Store
from linkcheck.store.runs import Run, create_run

API_TIMEOUT = 60


class CkanSpider(CheckSpider):
    name = "ckan"

    components: ClassVar = {
        "DOWNLOADER_MIDDLEWARES": {"linkcheck.portals.token.TokenMiddleware": 940},
        "ITEM_PIPELINES": {"linkcheck.portals.formats.FormatPipeline": 40},
    }

    def build_options(self, arguments: dict[str, Any]) -> Options:
        refuse_options(arguments, NOT_FOR_CKAN)
        self._catalogue = Catalogue.given(arguments)
        self.settings.set(SITE_SETTING, self._catalogue.site, priority="spider")
        return self._catalogue.options

    def open(self, store: Store, options: Options) -> Run:
        run = open_run(store, options, self._catalogue, trusted=False)
        self.problems += self._catalogue.problems
        return run


class DeadOrAliveSpider(DrainSpider):
    """Each batch is a run. They overlap, so that a slow link does not hold up the next batch."""

    name = "deadoralive"
    expects_runs = True
    _job_task: asyncio.Task[None] | None = None

    def read_options(self, arguments: dict[str, Any]) -> Options:
        refuse_options(arguments, NOT_FOR_DEADORALIVE)
        self._site = Site.given(arguments.pop("url", None), arguments.pop("apikey", None), KEY_VARIABLE)
        try:
            self._once = flag(arguments.pop("once", False))
        except ValueError as error:
            raise OptionError(f"option 'once': {error}") from None
        options = self._site.options(options_from_settings(self.settings) | arguments)
        if "db" in arguments:
            return options
        # The site keeps the results, and cron's working directory may be anywhere.
        folder = tempfile.mkdtemp(prefix="linkcheck-")
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return replace(options, db=os.path.join(folder, "deadoralive.db"))

    def prepare(self, store: Store, options: Options) -> None:
        check_feeds(self.settings, options)
        self._owned: dict[int, Run] = {}
        like_each_batch = Run(0, self._site.base.shown, None, False, options, [ID_COLUMN], 0, 0, "", None, None)
        shape_feeds(self.settings, store, like_each_batch)

    async def start(self) -> AsyncIterator[Any]:
        if self.started:
            options = self.crawl.options
            self._client = SiteClient(self._site, options, max(API_TIMEOUT, options.timeout))
            self._worker = Worker(DeadOrAliveApi(self._client), self._site.base.shown, self._check)
            self.crawler.signals.connect(self._worker.report, results_stored)
            self.crawler.signals.connect(self._release, run_finished)
            self._job_task = asyncio.ensure_future(self._work())
        async for result in super().start():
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

    async def _work(self) -> None:
        try:
            await self._worker.work(once=self._once)
        except* Exception as failures:
            error = failures.exceptions[0]
            self.crawl.fail(
                error if isinstance(error, LinkcheckError) else LinkcheckError(f"the worker failed: {error!r}")
            )
        self.expects_runs = False
        self.crawl.changed.set()

    async def _check(self, links: list[Link]) -> None:
        run = await self.crawl.writer.write(create_run, self.crawl.options, links, trusted=False)
        self._owned[run.id] = run
        self.add_run(run)

    def _release(self, run: Run) -> None:
        self._owned.pop(run.id).release()
