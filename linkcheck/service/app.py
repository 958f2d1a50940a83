"""The web application, put together."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from linkcheck.errors import StoreError
from linkcheck.service.api import batches, monitoring, watchbot
from linkcheck.service.api import runs as runs_api
from linkcheck.service.api import watches as watches_api
from linkcheck.service.config import ServiceConfig
from linkcheck.service.context import Service
from linkcheck.service.edge import Edge
from linkcheck.service.routing import native_refusal
from linkcheck.service.web import api_docs, signin
from linkcheck.service.web import runs as run_pages
from linkcheck.service.web import watches as watch_pages
from linkcheck.version import VERSION
from linkcheck.watch.applications import load_applications

logger = logging.getLogger(__name__)

EXPIRE_EVERY = 3600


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
    app.state.applications = load_applications(config.apps)
    for open_part in (monitoring, signin, api_docs):
        app.include_router(open_part.open_router)
    for guarded_part in (batches, runs_api, monitoring, signin, run_pages, watchbot, watches_api, watch_pages):
        app.include_router(guarded_part.router)
    app.mount("/static", StaticFiles(packages=[("linkcheck.service.web", "static")]))
    app.add_middleware(batches.OldSpellings)
    app.add_middleware(Edge)
    return app


async def _no_route(request: Request, error: HTTPException) -> Response:
    """An unknown path, or a method that the path does not take."""
    if not request.scope["path"].startswith("/api/"):
        return PlainTextResponse(error.detail, error.status_code, error.headers)
    response = native_refusal(request, error.status_code, error.detail)
    response.headers.update(error.headers or {})
    return response


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    service.crawl.start()
    expiry = asyncio.ensure_future(_keep_expiring(service))
    try:
        yield
    finally:
        expiry.cancel()
        await service.crawl.stop()
        service.close()


async def _keep_expiring(service: Service) -> None:
    while True:
        try:
            await service.expire()
        except StoreError as error:
            logger.error("old runs could not be deleted: %s", error)
        await asyncio.sleep(EXPIRE_EVERY)
