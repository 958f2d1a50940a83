"""Watches and waiting deliveries as the native API and the pages show them."""

import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Literal, Self

import orjson
from fastapi import Depends, HTTPException, Path, Request, UploadFile
from pydantic import BaseModel, Field

from linkcheck.items import timestamp
from linkcheck.options import Options, parse_options
from linkcheck.service.context import Application as ApplicationName
from linkcheck.service.intake import form_links, within_limit
from linkcheck.store import outbox, watches
from linkcheck.store.database import Store
from linkcheck.urls import mask_password, parse_url
from linkcheck.watch.applications import Application
from linkcheck.watch.saving import MAX_REFUSALS_LISTED, add_watches

MAX_ID = 2**62

State = Literal["new", "ok", "broken", "denied", "skipped"]
Id = Annotated[int, Path(ge=1, le=MAX_ID)]


async def _profile(request: Request, name: ApplicationName) -> Application:
    application: Application = request.app.state.applications[name]
    return application


Profile = Annotated[Application, Depends(_profile)]  # The caller's application, as its file describes it.


class Event(BaseModel):
    at: str
    event: str = Field(description="The state that the link entered, or `alert: ` and the condition that fired.")
    detail: str


class WatchSummary(BaseModel):
    id: int
    url: str = Field(description="As it was added, with its password masked.")
    state: State = Field(description="What the last conclusive check found; `new` until there has been one.")
    reason: str | None
    message: str | None
    problem: str | None = Field(description="What the last check could not find out.")
    created_at: str
    checked_at: str | None
    next_check_at: str | None = Field(description="null once the link has outgrown its schedule.")
    checking: bool = Field(description="A check is queued or under way.")

    @classmethod
    def of(cls, watch: watches.Watch, **more: object) -> Self:
        fields = watch._asdict() | {
            "url": mask_password(watch.url),
            "created_at": timestamp(watch.created),
            "checked_at": timestamp(watch.checked) if watch.checked else None,
            "next_check_at": timestamp(watch.due) if watch.due else None,
            "checking": watch.queued > 0,
        }
        return cls.model_validate(fields | more)


class WatchDetail(WatchSummary):
    history: list[Event] = Field(description="Its latest changes of state and alerts, newest first.")


class WatchList(BaseModel):
    counts: dict[str, int] = Field(description="Of all the application's watches, by state.")
    watches: list[WatchSummary]
    next: int | None = Field(description="Pass it as `before` for the next page; null on the last.")


class Delivery(BaseModel):
    id: int
    kind: outbox.Kind
    to: str = Field(description="The receiver's origin, or the place of an address under `notify`.")
    about: str
    created_at: str
    attempts: int
    next_attempt_at: str | None = Field(description="null while it waits for an earlier alert about the same link.")
    last_error: str | None

    @classmethod
    def of(cls, waiting: outbox.Waiting) -> Self:
        fields = waiting._asdict() | {
            # The rest of a receiver's address is often its secret.
            "to": waiting.url if waiting.kind == outbox.Kind.NOTICE else parse_url(waiting.url).origin,
            "about": waiting.about or f"results of run {waiting.run}",
            "next_attempt_at": None if waiting.due == outbox.HELD else timestamp(max(waiting.due, time.time())),
        }
        return cls.model_validate(fields)


class DeliveryList(BaseModel):
    total: int
    deliveries: list[Delivery]
    next: int | None = Field(description="Pass it as `after` for the next page; null on the last.")


class Refused(BaseModel):
    link: str
    why: str


class AddedWatches(BaseModel):
    added: int
    already_watched: int
    refused: int
    refusals: list[Refused] = Field(description=f"The first {MAX_REFUSALS_LISTED} of those refused.")


def add_links(store: Store, app: Application, links: Iterable[str]) -> AddedWatches:
    report = add_watches(store, app, links)
    refusals = [
        Refused(link=mask_password(link.encode(errors="replace").decode()), why=why) for link, why in report.refusals
    ]
    return AddedWatches.model_validate(vars(report) | {"refusals": refusals})


def add_list(
    store: Store, app: Application, options: Options, text: str, file: UploadFile | None, column: str
) -> AddedWatches:
    """Pasted text, a file in any format that lists come in, or both."""
    options = replace(options, **parse_options({"column": column})) if column.strip() else options
    rows = within_limit(form_links(text, file, options))
    return add_links(
        store, app, (link for row in rows for link in ((row.input,) if row.targets is None else row.targets))
    )


def list_watches(store: Store, app: str, state: str | None, containing: str, before: int, limit: int) -> WatchList:
    found = watches.newest(store, app, state=state, containing=containing.strip(), before=before, limit=limit + 1)
    return WatchList(
        counts=watches.count_states(store, app),
        watches=[WatchSummary.of(watch) for watch in found[:limit]],
        next=found[limit - 1].id if len(found) > limit else None,
    )


def show_watch(store: Store, app: str, watch_id: int) -> WatchDetail:
    if not (watch := watches.get(store, app, watch_id)):
        raise no_such_watch()
    return WatchDetail.of(watch, history=orjson.loads(watch.history)[::-1])


def list_deliveries(store: Store, app: str, after: int, limit: int) -> DeliveryList:
    found = outbox.waiting_for_app(store, app, after, limit + 1)
    return DeliveryList(
        total=outbox.count_for_app(store, app),
        deliveries=[Delivery.of(waiting) for waiting in found[:limit]],
        next=found[limit - 1].id if len(found) > limit else None,
    )


def no_such_watch() -> HTTPException:
    return HTTPException(404, "there is no such watch; a client or a condition may have removed it")
