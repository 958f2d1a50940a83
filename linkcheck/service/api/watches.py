"""Watches in the native API."""

from typing import Annotated

from fastapi import Form, HTTPException, Query, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from linkcheck.service import watch_views as views
from linkcheck.service.context import Application, TheService, TheStore
from linkcheck.service.routing import native_router
from linkcheck.service.watch_views import MAX_ID, Id, Profile
from linkcheck.store import outbox, watches

router = native_router(tags=["watches"])

Limit = Annotated[int, Query(ge=1, le=1000)]


class NewWatches(BaseModel):
    model_config = ConfigDict(extra="forbid")

    links: list[str] = Field(min_length=1, fail_fast=True)


@router.post("/watches")
def add_watches(body: NewWatches, app: Profile, store: TheStore) -> views.AddedWatches:
    """Watch these links. Each is first checked at the next tick of the application's schedule."""
    return views.add_links(store, app, (link.strip() for link in body.links))


@router.post("/watches/upload")
def add_watches_from_a_file(
    file: UploadFile,
    app: Profile,
    store: TheStore,
    service: TheService,
    column: Annotated[str, Form(description="In a table, the column that holds the links.")] = "",
) -> views.AddedWatches:
    """Watch the links of a list, in any format that `linkcheck check` reads."""
    return views.add_list(store, app, service.config.options, "", file, column)


@router.get("/watches")
def list_watches(
    app: Application,
    store: TheStore,
    state: views.State | None = None,
    containing: Annotated[str, Query(description="Only links that hold this text.")] = "",
    before: Annotated[int, Query(ge=1, le=MAX_ID)] = MAX_ID,
    limit: Limit = 100,
) -> views.WatchList:
    """The application's watches, newest first."""
    return views.list_watches(store, app, state, containing, before, limit)


@router.get("/watches/{watch}")
def show_watch(watch: Id, app: Application, store: TheStore) -> views.WatchDetail:
    """One watch, with its history."""
    return views.show_watch(store, app, watch)


@router.post("/watches/{watch}/check", status_code=202)
def check_watch_now(watch: Id, app: Application, store: TheStore) -> views.WatchDetail:
    """Check it ahead of all others, conditions and alerts included. `checking` is false again when that is done."""
    with store.transaction():
        watches.ask_for_check(store, app, watch)
        return views.show_watch(store, app, watch)


@router.delete("/watches/{watch}", status_code=204)
def remove_watch(watch: Id, app: Application, store: TheStore) -> None:
    """Stop watching the link. Alerts about it that are waiting are still sent."""
    if not watches.remove(store, app, watch):
        raise views.no_such_watch()


@router.get("/deliveries")
def list_deliveries(
    app: Application, store: TheStore, after: Annotated[int, Query(ge=0, le=MAX_ID)] = 0, limit: Limit = 100
) -> views.DeliveryList:
    """Webhooks, notices and callbacks that their receiver has not yet accepted, oldest first."""
    return views.list_deliveries(store, app, after, limit)


@router.delete("/deliveries/{delivery}", status_code=204)
def discard_delivery(delivery: Id, app: Application, store: TheStore) -> None:
    """Give up on a delivery."""
    if not outbox.discard(store, app, delivery):
        raise HTTPException(404, "there is no such delivery; it may have arrived")
