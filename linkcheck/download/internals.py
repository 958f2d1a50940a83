"""Every use of Scrapy's private API. tests/download/test_internals.py pins what is assumed here."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from contextvars import copy_context
from inspect import isasyncgenfunction
from typing import Any

from pydispatch import dispatcher
from pydispatch.robustapply import robustApply
from scrapy import Request, signals
from scrapy.core.downloader.handlers import DownloadHandlers
from scrapy.core.downloader.middleware import DownloaderMiddlewareManager
from scrapy.core.engine import ExecutionEngine
from scrapy.http import Response
from scrapy.http.request import _active_crawler
from scrapy.signalmanager import SignalManager
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.log import logformatter_adapter
from twisted.python.failure import Failure

logger = logging.getLogger("scrapy.core.engine")

Download = Callable[[Request], Awaitable[Response | Request]]


def engine_waker(engine: ExecutionEngine) -> Callable[[], None]:
    """Makes the engine ask the scheduler again. Left alone, it does so only every five seconds."""
    assert engine._slot
    nextcall, loop = engine._slot.nextcall, asyncio.get_running_loop()

    def wake(delay: float = 0) -> None:
        if nextcall._call is None:
            nextcall._call = loop.call_soon(nextcall)  # type: ignore[assignment]

    nextcall.schedule = wake  # type: ignore[method-assign]  # Scrapy's own imports a module on each call.
    return wake


class DirectPath:
    """Takes a request from the scheduler to the item pipelines in one task.

    Scrapy's engine does the same through four tasks and a dozen Deferreds, which costs more CPU than the download.
    Middlewares, callbacks, pipelines and signals see no difference.
    """

    def __init__(self, engine: ExecutionEngine, download: Download) -> None:
        assert engine._slot
        self._engine, self._slot, self._scraper = engine, engine._slot, engine.scraper
        self._download = download
        self._loop = asyncio.get_running_loop()
        self._tasks: set[asyncio.Task[None]] = set()
        self._context = copy_context()
        self._context.run(_active_crawler.set, engine.crawler)  # What lets a component await a Request.
        engine._start_scheduled_request = self._start_next  # type: ignore[method-assign]
        self._scraper._start_itemproc_nowait = self._start_item  # type: ignore[method-assign]

    def _start_next(self) -> bool:
        request = self._slot.scheduler.next_request()
        if request is None:
            self._engine.signals.send_catch_log(signals.scheduler_empty)
            return False
        self._slot.add_request(request)
        self._spawn(self._run(request))
        return True

    def _start_item(self, item: Any) -> None:
        """An item from `start()`. After the last of them Scrapy would sit idle until its next heartbeat."""
        assert self._scraper.slot
        self._scraper.slot.itemproc_size += 1
        self._spawn(self._process_start_item(item))

    async def _process_start_item(self, item: Any) -> None:
        await self._scraper._start_itemproc_nowait_async(item)
        self._slot.nextcall.schedule()

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = self._loop.create_task(work, context=self._context.copy())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _run(self, request: Request) -> None:
        try:
            try:
                outcome: Response | Request | Failure = await self._download(request)
            except Exception:
                outcome = Failure()  # type: ignore[no-untyped-call]
            if isinstance(outcome, Request):
                self._engine.crawl(outcome)
            elif isinstance(outcome, Response):
                await self._received(outcome, request)
            else:
                await self._scraper._scrape(outcome, request)
        finally:
            self._slot.nextcall.schedule()
            self._slot.remove_request(request)

    async def _received(self, response: Response, request: Request) -> None:
        engine, scraper = self._engine, self._scraper
        assert engine.spider
        asked = response.request = response.request or request
        if record := engine.logformatter.crawled(asked, response, engine.spider):
            logger.log(*logformatter_adapter(record), extra={"spider": engine.spider})
        engine.signals.send_catch_log(signals.response_received, response=response, request=asked, spider=engine.spider)
        if scraper.spidermw.middlewares or not isasyncgenfunction(asked.callback):
            return await scraper._scrape(response, request)
        outputs: AsyncIterator[Any] = asked.callback(response, **asked.cb_kwargs)
        try:
            async for output in outputs:
                await scraper._process_spidermw_output_async(output, response)
        except Exception as error:
            scraper._handle_spider_error(error, request, response)


class QuickSignals:
    """Sends a crawler's signals as Scrapy does, without its cost for the several a link that nobody listens to."""

    def __init__(self, manager: SignalManager) -> None:
        self._sender = manager.sender
        self._send, self._send_async = manager.send_catch_log, manager.send_catch_log_async
        manager.send_catch_log = self.send  # type: ignore[method-assign]
        manager.send_catch_log_async = self.send_async  # type: ignore[method-assign]

    def send(self, signal: Any, **arguments: Any) -> list[tuple[Any, Any]]:
        for sender in (self._sender, dispatcher.Any):
            heard = dispatcher.connections.get(id(sender))
            if heard and (signal in heard or dispatcher.Any in heard):
                return self._send(signal, **arguments)
        return []

    async def send_async(self, signal: Any, **arguments: Any) -> list[tuple[Any, Any]]:
        """The receivers of an item take turns, where Scrapy would start a task for each."""
        if signal is not signals.item_scraped:
            return await self._send_async(signal, **arguments)
        for receiver in dispatcher.liveReceivers(dispatcher.getAllReceivers(self._sender, signal)):
            try:
                if (outcome := robustApply(receiver, signal=signal, sender=self._sender, **arguments)) is not None:
                    await ensure_awaitable(outcome)
            except Exception:
                logging.getLogger("scrapy.utils.signal").exception("Error caught on signal handler: %s", receiver)
        return []


class QuickMiddlewares(DownloaderMiddlewareManager):
    """Steps over a middleware that has nothing to say for the price of the call alone."""

    def _count_response_size(self, response: Response, request: Request) -> None:
        """Only Scrapy's own downloader reads that count."""

    async def _process_request(self, request: Request, download_func: Any) -> Response | Request:
        for method in self.methods["process_request"]:
            outcome = self._handle_mw_method(method, request=request)  # type: ignore[arg-type]
            if outcome is not None and (outcome := await ensure_awaitable(outcome)) is not None:
                return _checked(outcome, method)
        return await download_func(request)  # type: ignore[no-any-return]

    async def _process_response(
        self, response: Response | Request, request: Request, index: int = 0
    ) -> Response | Request:
        methods = self.methods["process_response"]
        while index < len(methods) and not isinstance(response, Request):
            method, index = methods[index], index + 1
            try:
                outcome = self._handle_mw_method(method, request=request, response=response) if method else response
                if outcome is not response:
                    response = _checked(await ensure_awaitable(outcome), method)
            except Exception as error:
                if not self._response_exceptions:
                    raise
                response, index = await self._process_exception(error, request, index)
        return response


def _checked(outcome: object, method: object) -> Response | Request:
    if not isinstance(outcome, Response | Request):
        raise TypeError(f"{method} returned {type(outcome).__name__}, which is not a Response or a Request")
    return outcome


def handler_for(handlers: DownloadHandlers, scheme: str) -> object:
    return handlers._get_handler(scheme)
