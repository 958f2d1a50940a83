"""The downloader middleware that keeps whole bodies, and writes `--warc`."""

import asyncio
import tempfile
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from scrapy import Request, signals
from scrapy.exceptions import CloseSpider, NotConfigured
from scrapy.http import Response

from linkcheck.archive.capture import Capture
from linkcheck.archive.writer import ArchiveWriter
from linkcheck.engine.link_check import Check
from linkcheck.engine.scheduler import Interrupted
from linkcheck.errors import OutputError
from linkcheck.net.spools import PACK_KEY
from linkcheck.scrapy_core.crawl import Component, Crawl
from linkcheck.scrapy_core.requests import open_check_of
from linkcheck.scrapy_core.response import as_reply

if TYPE_CHECKING:
    from linkcheck.archive.recipes import Recipe
    from linkcheck.archive.run_file import RunFile

# Each check's last reply, on its way from the recorder to the spider that makes an object of it.
last_captures: WeakKeyDictionary[Check, Capture] = WeakKeyDictionary()


class WarcRecorder(Component):
    """It sits next to the download handler, so it sees every hop and every attempt, and before any rule does."""

    def __init__(self, crawl: Crawl) -> None:
        run = crawl.run
        if run is None or not (run.options.warc or run.options.to):
            raise NotConfigured
        from linkcheck.archive import recipes, run_file  # Every crawl imports this module, and isal is an extra.

        super().__init__(crawl)
        self._recipes = recipes
        self._writer = ArchiveWriter(crawl, threads=1)
        self._makes_objects = bool(run.options.to)
        self._gap = crawl.settings.getfloat("LINKCHECK_ARCHIVE_GAP")  # Seconds between requests, to any host.
        self._next_start = 0.0
        self._file: RunFile | None = None
        if run.options.warc:
            self._file = run_file.RunFile(run.options.warc, run)
            crawl.crawler.signals.connect(self._open, signals.spider_opened)
            crawl.crawler.signals.connect(self._close, signals.engine_stopped)

    async def process_request(self, request: Request) -> None:
        # An object cannot be made from records that were packed for the run's file.
        if not (self._file and self._makes_objects) and (check := open_check_of(request)) and not check.is_probe:
            request.meta[PACK_KEY] = self._recipes.Packer(self._recipe_for(check, request), check.options.max_time)
        if self._gap:
            start = max(self._next_start, now := monotonic())
            self._next_start = start + self._gap
            await asyncio.sleep(start - now)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        check, whole = open_check_of(request), as_reply(response).spooled
        if check is None or whole is None:
            return response
        capture = Capture.of(whole, check.options.max_time)
        if self._makes_objects and capture.broke_off and self.crawl.retries.use_retry(check):
            capture.body.close()
            return request
        if self._file:
            # Waited for, so that no result is committed before its records are written.
            recipe = whole.packed.recipe if whole.packed else self._recipe_for(check, request)
            await self._writer.write(partial(self._file.add, recipe.pieces(capture)), is_brief=capture.is_small)
        if self._makes_objects:
            last_captures[check] = capture
        else:
            capture.body.close()
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if isinstance(exception, OSError) and (check := open_check_of(request)) and not check.is_probe:
            where, why = tempfile.gettempdir(), exception.strerror
            self._writer.fail(OutputError(f"cannot keep a download in {where}: {why}; name another folder in TMPDIR"))
            raise Interrupted

    def _recipe_for(self, check: Check, request: Request) -> "Recipe":
        """That of the run's file, or else that of the object which a plainly written link gets."""
        if not self._file:
            return self._recipes.Recipe(check.link.wire)
        return self._recipes.Recipe(check.url.wire, self._file.is_gzipped, _secret_headers(check, request))

    def _open(self) -> None:
        assert self._file
        try:
            self._file.open()
        except OutputError as problem:
            self._writer.fail(problem)
            raise CloseSpider("not_started", error=True) from None

    def _close(self) -> None:
        assert self._file
        self._writer.close()
        self._file.close()


def _secret_headers(check: Check, request: Request) -> frozenset[str]:
    """Those that the user configured, or that a middleware of theirs set."""
    return frozenset([*check.options_here.header_lines, *(name.decode("latin-1").lower() for name in request.headers)])
