"""Watches in the native API."""

from typing import Annotated

from fastapi import Form, HTTPException, Query, UploadFile
from pydantic import BaseModel, ConfigDict, Field

from linkcheck.items import Link
from linkcheck.service import intake, models
from linkcheck.service import watch_views as views
from linkcheck.service.context import Application, Profile, TheService, TheStore
from linkcheck.service.routing import native_router
from linkcheck.service.watch_views import Id, OwnWatch
from linkcheck.store import watch_lists, watches
from linkcheck.store.database import Store
from linkcheck.store.search import phrases

router = native_router(tags=["watches"])


class NewWatches(views.Adding):
    links: list[str] = Field(min_length=1, fail_fast=True)


class WatchesInAFile(models.Reading, views.Adding):
    file: UploadFile = Field(description="A list or a document, in any format that `linkcheck check` reads.")


class Listing(views.WatchFilter):
    limit: int = Field(default=100, ge=1, le=1000, description="At most this many.")


class Selection(views.WatchFilter):
    model_config = ConfigDict(extra="forbid")  # A misspelt filter must not widen the choice.

    all: bool = Field(default=False, description="Needed if there is no other filter.")


class Affected(BaseModel):
    watches: int = Field(description="How many it applied to.")


Selected = Annotated[Selection, Query()]


@router.post("/watches")
def add_watches(body: NewWatches, app: Profile, store: TheStore) -> views.AddedWatches:
    """Watch these links. Each is checked at once, and then on the application's schedule."""
    return views.add(store, app, (Link("", 0, link.strip()) for link in body.links), body)


@router.post("/watches/upload")
def add_watches_from_a_file(
    body: Annotated[WatchesInAFile, Form(media_type="multipart/form-data")],
    app: Profile,
    store: TheStore,
    service: TheService,
) -> views.AddedWatches:
    """Each watch keeps the other columns of its row."""
    options = intake.reading_options(service, body)
    return views.add(store, app, intake.links_in(intake.File.of(body.file), options), body)


@router.get("/watches")
def list_watches(app: Application, store: TheStore, query: Annotated[Listing, Query()]) -> views.WatchList:
    """The application's watches, newest first."""
    return views.list_watches(store, app, query.wanted, query.limit)


@router.post("/watches/check", status_code=202)
def check_many_watches(app: Application, store: TheStore, query: Selected) -> Affected:
    """Check all that match."""
    return _act(store, app, "check", query)


@router.post("/watches/pause")
def pause_many_watches(app: Application, store: TheStore, query: Selected) -> Affected:
    """They keep their history, and are not checked until they are resumed."""
    return _act(store, app, "pause", query)


@router.post("/watches/resume")
def resume_many_watches(app: Application, store: TheStore, query: Selected) -> Affected:
    """Those that were paused are checked at once."""
    return _act(store, app, "resume", query)


@router.delete("/watches")
def remove_many_watches(app: Application, store: TheStore, query: Selected) -> Affected:
    """Stop watching all that match, and delete their history."""
    return _act(store, app, "remove", query)


@router.get("/watches/{watch}")
def show_watch(watch: Id, app: Application, store: TheStore) -> views.WatchDetail:
    """One watch, with its history, its outages and its response times."""
    return views.show_watch(store, app, watch)


@router.patch("/watches/{watch}")
def change_watch(watch: OwnWatch, body: views.Changes, store: TheStore) -> views.WatchDetail:
    """What the body does not name stays as it is."""
    views.change(store, watch, body)
    return views.show_watch(store, watch.app, watch.id)


@router.post("/watches/{watch}/check", status_code=202)
def check_watch_now(watch: Id, app: Application, store: TheStore) -> views.WatchDetail:
    """Check it ahead of all others, conditions and alerts included. `checking` is false again when that is done."""
    with store.transaction():
        watches.ask_for_check(store, app, watch)
        return views.show_watch(store, app, watch)


@router.delete("/watches/{watch}", status_code=204)
def remove_watch(watch: Id, app: Application, store: TheStore) -> None:
    """Stop watching the link, and delete its history. Alerts about it that still wait are discarded."""
    if not watch_lists.act(store, app, "remove", views.only(watch)):
        raise views.no_such_watch()


def _act(store: Store, app: str, action: watch_lists.Action, query: Selection) -> Affected:
    if not (query.all or query.state or query.tag or query.id or phrases(query.containing)):
        raise HTTPException(400, "choose watches with state, containing, tag or id; or with all=true, every one")
    return Affected(watches=watch_lists.act(store, app, action, query.wanted))
