"""The web application, put together."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from linkcheck.errors import LinkcheckError
from linkcheck.service import repeats
from linkcheck.service.api import alerts as alerts_api
from linkcheck.service.api import batches, monitoring, watchbot
from linkcheck.service.api import runs as runs_api
from linkcheck.service.api import uploads as uploads_api
from linkcheck.service.api import watches as watches_api
from linkcheck.service.config import ServiceConfig
from linkcheck.service.context import Service
from linkcheck.service.edge import Edge
from linkcheck.service.routing import native_refusal
from linkcheck.service.web import alerts as alert_pages
from linkcheck.service.web import api_docs, new, overview, signin
from linkcheck.service.web import runs as run_pages
from linkcheck.service.web import watches as watch_pages
from linkcheck.service.web.pages import identify, refusal_page
from linkcheck.version import VERSION

logger = logging.getLogger(__name__)

EXPIRE_EVERY = 3600
REPEAT_EVERY = 2


def create_app(config: ServiceConfig) -> FastAPI:
    app = FastAPI(
        title="linkcheck",
        version=VERSION,
        openapi_url="/api/v1/openapi.json",
        docs_url=None,  # FastAPI's pages load their scripts from a CDN.
        redoc_url=None,
        lifespan=_lifespan,
        exception_handlers={HTTPException: _no_route},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = Service(config)
    for open_part in (monitoring, signin, api_docs):
        app.include_router(open_part.open_router)
    apis = (batches, runs_api, uploads_api, monitoring, watchbot, watches_api, alerts_api)
    for guarded_part in (*apis, signin, overview, new, run_pages, watch_pages, alert_pages):
        app.include_router(guarded_part.router)
    app.mount("/static", StaticFiles(packages=[("linkcheck.service.web", "static")]))
    app.add_middleware(batches.OldSpellings)
    app.add_middleware(Edge)
    return app


async def _no_route(request: Request, error: HTTPException) -> Response:
    """An unknown path, or a method that the path does not take."""
    if not request.scope["path"].startswith("/api/"):
        if "text/html" in request.headers.get("accept", "") and not request.scope["path"].startswith(batches.BASE):
            await identify(request)
            return refusal_page(request, 404, "there is no page at this address")
        return PlainTextResponse(error.detail, error.status_code, error.headers)
    response = native_refusal(request, error.status_code, error.detail)
    response.headers.update(error.headers or {})
    return response


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    service.crawl.start()
    repeat = partial(service.call, repeats.do_what_is_due, service)
    chores = [
        asyncio.ensure_future(_keep_doing(service.expire, EXPIRE_EVERY, "old runs could not be deleted")),
        asyncio.ensure_future(_keep_doing(repeat, REPEAT_EVERY, "runs cannot be repeated just now")),
    ]
    try:
        yield
    finally:
        for chore in chores:
            chore.cancel()
        await service.crawl.stop()
        service.close()


async def _keep_doing(chore: Callable[[], Awaitable[None]], every: float, failure: str) -> None:
    """Whatever goes wrong, since nothing would show that it had stopped."""
    while True:
        try:
            await chore()
        except Exception as error:
            is_foreseen = isinstance(error, LinkcheckError)
            logger.error("%s: %s", failure, error, exc_info=not is_foreseen)
        await asyncio.sleep(every)
