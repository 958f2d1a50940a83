"""The downloader middleware that keeps whole bodies, and writes `--warc`."""

import asyncio
import tempfile
from collections.abc import Awaitable
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, NotConfigured
from scrapy.http import Response

from linkcheck.archive.capture import Capture, whole_body
from linkcheck.archive.scribe import Scribe
from linkcheck.download.check import Check, unsettled_check_of
from linkcheck.download.gate import Interrupted
from linkcheck.download.response import CurlResponse, page_of
from linkcheck.errors import OutputError
from linkcheck.middlewares.retry import RETRY_GAP
from linkcheck.store.runs import Run

if TYPE_CHECKING:
    from linkcheck.archive.run_file import RunFile


class WarcRecorder:
    """It sits next to the download handler, so it sees every hop and every attempt, and before any rule does."""

    def __init__(self, crawler: Crawler, run: Run) -> None:
        self._scribe = Scribe(crawler, threads=1)
        self._makes_objects = bool(run.options.to)
        self._gap = crawler.settings.getfloat("LINKCHECK_ARCHIVE_GAP")  # Seconds between requests, to any host.
        self._next_start = 0.0
        self._file: RunFile | None = None
        if run.options.warc:
            from linkcheck.archive import run_file

            self._file = run_file.RunFile(run.options.warc, run)
            crawler.signals.connect(self._open, signals.spider_opened)
            crawler.signals.connect(self._close, signals.engine_stopped)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run = getattr(crawler.spider, "run", None)
        if not isinstance(run, Run) or not (run.options.warc or run.options.to):
            raise NotConfigured
        return cls(crawler, run)

    def process_request(self, request: Request) -> Awaitable[None] | None:
        check = unsettled_check_of(request)
        if check and not check.is_probe:
            check.fetch_options = whole_body(check)
        if not self._gap:
            return None
        start = max(self._next_start, now := monotonic())
        self._next_start = start + self._gap
        return asyncio.sleep(start - now)

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        check, reply = unsettled_check_of(request), page_of(response).reply
        if check is None or reply.spool is None:
            return response
        capture = Capture.of(reply, reply.spool, check.options.max_time)
        if self._makes_objects and capture.broke_off and check.retries_left:
            capture.body.close()
            check.retries_left -= 1
            check.not_before = monotonic() + RETRY_GAP
            return request.replace(priority=check.priority + 1)
        sampled = CurlResponse.of(request, capture.sampled(check))
        if self._file:
            # Waited for, so that no result is committed before its records are written.
            await self._scribe.write(partial(self._file.add, check.url.wire, capture, _secret_headers(check, request)))
        if self._makes_objects:
            check.capture = capture
        else:
            capture.body.close()
        return sampled

    def process_exception(self, request: Request, exception: Exception) -> None:
        if isinstance(exception, OSError) and (check := unsettled_check_of(request)) and not check.is_probe:
            where, why = tempfile.gettempdir(), exception.strerror
            self._scribe.fail(OutputError(f"cannot keep a download in {where}: {why}; name another folder in TMPDIR"))
            raise Interrupted

    def _open(self) -> None:
        assert self._file
        try:
            self._file.open()
        except OutputError as problem:
            self._scribe.fail(problem)
            raise CloseSpider("not_started", error=True) from None

    def _close(self) -> None:
        assert self._file
        self._scribe.close()
        self._file.close()


def _secret_headers(check: Check, request: Request) -> set[str]:
    """Those that the user configured, or that a middleware of theirs set."""
    return {*check.options_here.header_lines, *(name.decode("latin-1").lower() for name in request.headers)}
