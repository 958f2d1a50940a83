"""The web application, put together."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.util import find_spec

from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from linkcheck.errors import StoreError
from linkcheck.items import timestamp
from linkcheck.service import monitoring, signin
from linkcheck.service.config import ServiceConfig
from linkcheck.service.context import Service
from linkcheck.service.edge import Edge
from linkcheck.store import submissions
from linkcheck.store.keys import DAY
from linkcheck.version import VERSION

logger = logging.getLogger(__name__)

EXPIRE_EVERY = 600


def create_app(config: ServiceConfig) -> FastAPI:
    app = FastAPI(
        title="linkcheck",
        version=VERSION,
        openapi_url="/api/v1/openapi.json",
        docs_url=None,  # FastAPI's pages load their scripts from a CDN.
        redoc_url=None,
        lifespan=_lifespan,
    )
    app.state.service = Service(config)
    for router in (monitoring.open_router, monitoring.router, signin.open_router, signin.router):
        app.include_router(router)
    if find_spec("linkcheck.service.watches"):
        import_module("linkcheck.service.watches").install(app, config)
    app.mount("/static", StaticFiles(packages=[("linkcheck.service", "static")]))
    app.add_middleware(Edge)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    service: Service = app.state.service
    service.crawl.start()
    expiry = asyncio.ensure_future(_keep_expiring(service))
    try:
        yield
    finally:
        expiry.cancel()
        service.crawl.stop()
        service.close()


async def _keep_expiring(service: Service) -> None:
    while True:
        try:
            await service.call(submissions.delete_older, timestamp(time.time() - service.config.keep_days * DAY))
        except StoreError as error:
            logger.error("old runs could not be deleted: %s", error)
        await asyncio.sleep(EXPIRE_EVERY)
