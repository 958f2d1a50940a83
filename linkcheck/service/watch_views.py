"""Watches as the native API and the pages take and show them."""

import time
from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Literal, Self

import orjson
from fastapi import Depends, HTTPException, Path
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from linkcheck.items import FOUND_COLUMN, Link, timestamp
from linkcheck.reports.spelling import cell_text
from linkcheck.service.alert_views import Event, events_of
from linkcheck.service.context import Application as ApplicationName
from linkcheck.service.context import TheStore
from linkcheck.service.intake import within_limits
from linkcheck.service.models import MAX_ID, Name, Search, Texts
from linkcheck.store import watch_events, watch_lists, watches
from linkcheck.store.database import Store
from linkcheck.store.keys import DAY
from linkcheck.store.uptime import Uptime
from linkcheck.store.watches import Watch
from linkcheck.urls import mask_password
from linkcheck.watch.applications import Application
from linkcheck.watch.saving import MAX_REFUSALS_LISTED, add_watches

MAX_TAGS = 20
MAX_IDS = 1000
MAX_COLUMNS = 50
MAX_CELL_LENGTH = 2000

State = Literal["new", "ok", "broken", "denied", "skipped"]
ListedAs = Literal["broken", "unsure", "denied", "skipped", "new", "ok", "paused"]
Id = Annotated[int, Path(ge=1, le=MAX_ID)]


def _tidy(texts: list[str]) -> list[str]:
    """A blank failure text would match every page."""
    return list(dict.fromkeys(filter(None, map(str.strip, texts))))


Tags = Annotated[list[Annotated[str, Field(max_length=50)]], Field(max_length=MAX_TAGS), AfterValidator(_tidy)]
FailureTexts = Annotated[Texts, AfterValidator(_tidy)]


class Labels(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Name = Field(default="", description="Shown beside the link, and in notices.")
    tags: Tags = Field(default=[], description="To find and choose watches by.")
    failure_text: FailureTexts = Field(default=[], description="A page that shows one of these texts is broken.")


class Adding(Labels):
    check_now: bool = Field(default=True, description="If false, the first check is at the schedule's next tick.")


class Changes(Labels):
    paused: bool = Field(default=False, description="A paused watch is checked only when someone asks.")


class WatchFilter(BaseModel):
    state: ListedAs | None = Field(default=None, description="Only watches that are `listed_as` this.")
    containing: Search = ""
    tag: Name = Field(default="", description="Only watches with this tag.")
    id: list[Annotated[int, Field(ge=1, le=MAX_ID)]] = Field(
        default=[], max_length=MAX_IDS, description="Only these watches. Repeatable."
    )
    before: int | None = Field(default=None, ge=1, le=2**62, description="Only watches with a lower id.")

    @property
    def wanted(self) -> watch_lists.Filter:
        before = self.before or watch_lists.NO_LAST_ID
        return watch_lists.Filter(self.state, self.containing, self.tag, self.id or None, before)


class LastCheck(BaseModel):
    verdict: str
    reason: str
    message: str
    status: int | None
    response_ms: int | None


class Outage(BaseModel):
    began_at: str
    ended_at: str | None = Field(description="null while it lasts.")
    seconds: int
    message: str


class ResponseTime(BaseModel):
    at: str
    response_ms: int | None
    verdict: str


class WatchSummary(BaseModel):
    id: int
    url: str = Field(description="As it was added, with its password masked.")
    name: str
    tags: list[str]
    failure_text: list[str]
    extra: dict[str, Any] = Field(description="The other columns of its row in an uploaded table.")
    state: State = Field(description="What the last conclusive check found; `new` until there has been one.")
    since: str | None = Field(description="When it entered that state.")
    reason: str | None
    message: str | None
    listed_as: ListedAs = Field(description="Its `state`, or `paused`, or `unsure` after an inconclusive check.")
    paused: bool
    last_check: LastCheck | None = Field(description="What the last check got, conclusive or not.")
    problem: str | None = Field(description="What the last check could not find out.")
    uptime_24h: float | None = Field(description="The share, from 0 to 1, of the time for which its state is known.")
    uptime_30d: float | None
    created_at: str
    checked_at: str | None
    next_check_at: str | None = Field(description="null while it is paused, and once it has outgrown its schedule.")
    checking: bool = Field(description="A check is queued or under way.")

    @classmethod
    def of(cls, watch: Watch, **more: object) -> Self:
        now, uptime = time.time(), Uptime.from_json(watch.uptime)
        known_until = now if watch.due else (watch.checked or now) + 1
        fields = watch._asdict() | {
            "url": mask_password(watch.url),
            **{name: orjson.loads(getattr(watch, name) or "null") for name in _STORED_AS_JSON},
            "since": _moment(watch.since),
            "uptime_24h": uptime.share_up(now - DAY, known_until),
            "uptime_30d": uptime.share_up(now - 30 * DAY, known_until),
            "created_at": timestamp(watch.created),
            "checked_at": _moment(watch.checked),
            "next_check_at": _moment(watch.due and max(watch.due, now)),
            "checking": watch.queued > 0 or (watch.due is not None and watch.due <= now),
        }
        return cls.model_validate(fields | more)


_STORED_AS_JSON = ("tags", "failure_text", "extra", "last_check")


class WatchDetail(WatchSummary):
    history: list[Event] = Field(description="Its latest changes of state and alerts, newest first.")
    outages: list[Outage] = Field(description="The latest, newest first.")
    response_times: list[ResponseTime] = Field(description="Of the latest checks, oldest first.")


class WatchList(BaseModel):
    counts: dict[str, int] = Field(description="Of the watches that match, whatever their state, by `listed_as`.")
    watches: list[WatchSummary]
    next: int | None = Field(description="Pass it as `before` for the next page; null on the last.")


class Refused(BaseModel):
    link: str
    why: str


class AddedWatches(BaseModel):
    added: int
    already_watched: int
    refused: int
    refusals: list[Refused] = Field(description=f"The first {MAX_REFUSALS_LISTED} of those refused.")


def _own_watch(watch: Id, app: ApplicationName, store: TheStore) -> Watch:
    if found := watches.get(store, app, watch):
        return found
    raise no_such_watch()


OwnWatch = Annotated[Watch, Depends(_own_watch)]


def no_such_watch() -> HTTPException:
    return HTTPException(404, "there is no such watch; a client or a condition may have removed it")


def add(store: Store, app: Application, rows: Iterable[Link], chosen: Adding) -> AddedWatches:
    columns: dict[str, dict[str, Any]] = {}
    unfilled: list[str] = []

    def links() -> Iterator[str]:
        for row in within_limits(rows):
            if row.terms and row.terms.unfilled:
                unfilled.append(row.input)
                continue
            for link in (row.input,) if row.targets is None else row.targets:
                if row.extra and link not in columns:
                    columns[link] = _cells_to_keep(row.extra)
                yield link

    labels = watches.Labels(chosen.name.strip(), chosen.tags, chosen.failure_text)
    report = add_watches(store, app, links(), labels=labels, columns=columns, check_now=chosen.check_now)
    for link in unfilled:
        report.refuse(link, "A macro in its host or path has no value, so there is no telling which page is meant.")
    refusals = [Refused(link=mask_password(_storable(link)), why=why) for link, why in report.refusals]
    return AddedWatches.model_validate(vars(report) | {"refusals": refusals})


def change(store: Store, watch: Watch, changes: Changes) -> None:
    """What `changes` does not name stays. A new failure text is tried at once."""
    before = watches.Labels(watch.name, orjson.loads(watch.tags), orjson.loads(watch.failure_text))
    after = before._replace(**changes.model_dump(include=set(before._fields), exclude_unset=True))
    with store.transaction():
        watches.relabel(store, watch, after._replace(name=after.name.strip()))
        if after.failure_text != before.failure_text:
            watches.ask_for_check(store, watch.app, watch.id)
        if "paused" in changes.model_fields_set:
            watch_lists.act(store, watch.app, "pause" if changes.paused else "resume", only(watch.id))


def only(watch_id: int) -> watch_lists.Filter:
    return watch_lists.Filter(ids=[watch_id])


def list_watches(store: Store, app: str, wanted: watch_lists.Filter, limit: int) -> WatchList:
    found = watch_lists.newest(store, app, wanted, limit + 1)
    return WatchList(
        counts=watch_lists.count(store, app, wanted._replace(before=watch_lists.NO_LAST_ID)),
        watches=[WatchSummary.of(watch) for watch in found[:limit]],
        next=found[limit - 1].id if len(found) > limit else None,
    )


def show_watch(store: Store, app: str, watch_id: int) -> WatchDetail:
    watch = _own_watch(watch_id, app, store)
    uptime, now = Uptime.from_json(watch.uptime), int(time.time())
    outages = [
        Outage(began_at=timestamp(began), ended_at=_moment(ended), seconds=(ended or now) - began, message=message)
        for began, ended, message in reversed(uptime.outages)
    ]
    history = events_of(store, watch_events.of_watch(store, watch.id))
    return WatchDetail.of(watch, history=history, outages=outages, response_times=response_times(watch))


def response_times(watch: Watch) -> list[ResponseTime]:
    times = Uptime.from_json(watch.uptime).times
    return [ResponseTime(at=timestamp(at), response_ms=took, verdict=verdict) for at, took, verdict in times]


def _cells_to_keep(extra: dict[str, Any]) -> dict[str, str]:
    """The filled ones, as text. A link's place in a document is no cell."""
    is_place = isinstance(extra.get(FOUND_COLUMN), int)
    texts = ((name, cell_text(cell)) for name, cell in extra.items() if not (is_place and name == FOUND_COLUMN))
    filled = [(name, mask_password(text) if "://" in text else text) for name, text in texts if text]
    return {_storable(name): _storable(text[:MAX_CELL_LENGTH]) for name, text in filled[:MAX_COLUMNS]}


def _storable(text: str) -> str:
    return text.encode(errors="replace").decode()


def _moment(seconds: float | None) -> str | None:
    return timestamp(seconds) if seconds else None
