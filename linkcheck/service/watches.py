"""Puts the three doors to watches into the service: Watchbot's API, the native API and the pages."""

from fastapi import FastAPI

from linkcheck.service import watch_api, watch_pages, watchbot
from linkcheck.service.config import ServiceConfig
from linkcheck.watch.applications import load_applications


def install(app: FastAPI, config: ServiceConfig) -> None:
    app.state.applications = load_applications(config.apps)
    for door in (watchbot, watch_api, watch_pages):
        app.include_router(door.router)
