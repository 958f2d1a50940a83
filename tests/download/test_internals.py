"""Pins the private parts of Scrapy that download/internals.py stands on. When this fails, read that module again."""

import inspect
import re
from pathlib import Path

import pytest
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.core.engine import ExecutionEngine, _Slot
from scrapy.core.scraper import Scraper
from scrapy.http import Request
from scrapy.signalmanager import SignalManager
from scrapy.utils.reactor import CallLaterOnce

import linkcheck


@pytest.mark.parametrize(
    ("function", "lines"),
    [
        (ExecutionEngine._start_scheduled_requests, ["if not self._start_scheduled_request():"]),
        (ExecutionEngine._start_scheduled_request, ["scheduler.next_request()", "signals.scheduler_empty"]),
        (ExecutionEngine._download, ["self.logformatter.crawled(", "signals.response_received"]),
        (ExecutionEngine.spider_is_idle, ["if self._slot.inprogress:"]),
        (_Slot.remove_request, ["self._maybe_fire_closing()"]),
        (CallLaterOnce.__call__, ["self._call = None"]),
        (ExecutionEngine._process_start_next, ["self.scraper._start_itemproc_nowait(item_or_request)"]),
        (Scraper._start_itemproc_nowait_async, ["self.slot.itemproc_size -= 1"]),
        (Scraper._scrape, ["result: Response | Failure, request: Request"]),
        (Scraper._process_spidermw_output_async, ["output: Any, response: Response | Failure"]),
        (Scraper._handle_spider_error, ["exc: BaseException,", "signals.spider_error"]),
        (
            DownloaderMiddlewareManager.download_async,
            ["self._process_request(", "self._process_response(result, request)"],
        ),
        (
            DownloaderMiddlewareManager._process_response,
            ["self._process_exception(ex, request, index)", "_response_exceptions"],
        ),
        (DownloaderMiddlewareManager._handle_mw_method, ["return method(**kwargs)"]),
        (DownloadHandlers.download_request_async, ["self._get_handler(scheme)"]),
        (SignalManager.connect, ["dispatcher.connect(receiver, signal, **kwargs)"]),
        (Request.__await__, ["_active_crawler.get()"]),
    ],
)
def test_scrapy_still_does_what_we_lean_on(function, lines):
    assert [line for line in lines if line not in inspect.getsource(function)] == []


def test_no_other_module_uses_scrapys_private_names():
    private = re.compile(
        r"(?:from|import) scrapy\S*(?:\._| import .*\b_)|\b(?:engine|scraper|crawler|downloader)\._[a-z]"
    )
    modules = Path(linkcheck.__file__).parent.rglob("*.py")
    assert [module.name for module in modules if private.search(module.read_text("utf-8"))] == ["internals.py"]
