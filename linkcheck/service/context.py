"""What a request handler can ask for: the service, a connection to the store, and the caller's application."""

import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Annotated, Concatenate, ParamSpec, TypeVar

from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool

from linkcheck.items import timestamp
from linkcheck.service.config import ServiceConfig
from linkcheck.service.crawl.supervisor import Supervisor
from linkcheck.store import submissions, uploads, watch_events
from linkcheck.store.database import Store
from linkcheck.store.history import forget_unchecked
from linkcheck.store.keys import DAY, Caller
from linkcheck.watch.applications import Application as Described
from linkcheck.watch.applications import load_applications
from linkcheck.watch.receivers import Guards

IDLE_CONNECTIONS = 8

P = ParamSpec("P")
T = TypeVar("T")


class Service:
    def __init__(self, config: ServiceConfig) -> None:
        self.config = config
        self.crawl = Supervisor(config)
        self.applications = load_applications(config.apps)
        self.guards = Guards.of(config.options)
        self._idle: deque[Store] = deque()

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Store]:
        store = self._idle.pop() if self._idle else await run_in_threadpool(Store, self.config.options.db)
        try:
            yield store
        finally:
            if len(self._idle) < IDLE_CONNECTIONS:
                self._idle.append(store)
            else:
                store.close()

    async def call(self, query: Callable[Concatenate[Store, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """`query(store, ...)`, on a thread."""
        async with self.connection() as store:
            return await run_in_threadpool(query, store, *args, **kwargs)

    async def expire(self) -> None:
        oldest = time.time() - self.config.keep_days * DAY
        await self.call(submissions.delete_older, timestamp(oldest))
        await self.call(forget_unchecked, timestamp(oldest), clients_only=True)
        await self.call(watch_events.forget_orphans, oldest)
        await self.call(uploads.forget_old)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()


async def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _store(request: Request) -> AsyncIterator[Store]:
    async with (await service_of(request)).connection() as store:
        yield store


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller  # Set by the router's guard.
    return caller


async def _application(request: Request) -> str:
    return (await _caller(request)).app


async def _profile(request: Request) -> Described:
    return (await service_of(request)).applications[await _application(request)]


TheService = Annotated[Service, Depends(service_of)]
TheStore = Annotated[Store, Depends(_store, scope="function")]  # For `def` handlers, which run on a thread.
TheCaller = Annotated[Caller, Depends(_caller)]
Application = Annotated[str, Depends(_application)]
Profile = Annotated[Described, Depends(_profile)]  # The caller's application, as its file describes it.
