"""Changes, alerts, their receivers and their deliveries, as the native API and the pages take and show them."""

import time
from collections.abc import Sequence
from typing import Self

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field

from linkcheck.errors import OptionError
from linkcheck.items import timestamp
from linkcheck.options.fetching import web_address
from linkcheck.service.context import Service
from linkcheck.service.intake import is_plainly_private
from linkcheck.service.models import Text
from linkcheck.store import outbox, receipts, watch_events
from linkcheck.store.database import Store
from linkcheck.store.watch_events import ALERT, NewEvent
from linkcheck.urls import mask_password
from linkcheck.watch import receivers
from linkcheck.watch.alerts import Alert, Webhook, notice_body
from linkcheck.watch.applications import Application

TEST_LINK = "https://linkcheck.invalid/test"


class Receipt(BaseModel):
    id: int = Field(description="The delivery's.")
    to: str = Field(description="The receiver's origin, or the place of an address under `notify`.")
    fate: receipts.Fate
    settled_at: str | None = Field(description="When it was delivered, discarded or given up.")
    attempts: int | None = Field(description="This and `last_error` are null unless it waits.")
    last_error: str | None


class Event(BaseModel):
    id: int
    at: str
    event: str = Field(description="The state that the link entered, `removed`, or `alert: ` and the condition.")
    detail: str
    watch: int | None = Field(description="null if it has been removed, and for a test or a run's notice.")
    link: str
    name: str = Field(description="The watch's.")
    deliveries: list[Receipt] = Field(description="For an alert, what became of it at each receiver.")


class EventList(BaseModel):
    events: list[Event]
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
            "to": waiting.url if waiting.kind == outbox.Kind.NOTICE else receivers.shown_address(waiting.url),
            "about": waiting.about or f"results of run {waiting.run}",
            "next_attempt_at": None if waiting.due == outbox.HELD else timestamp(max(waiting.due, time.time())),
        }
        return cls.model_validate(fields)


class DeliveryList(BaseModel):
    total: int
    deliveries: list[Delivery]
    next: int | None = Field(description="Pass it as `after` for the next page; null on the last.")


class NewWebhook(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: Text = Field(description="Each alert is POSTed there. It may not be a private address.")
    secret: Text = Field(default="", description="The key of the alerts' signatures.")


class Receivers(BaseModel):
    webhook: str | None = Field(description="The origin of the one that was set here. The rest is never shown.")
    file_webhook: str | None = Field(description="The origin of the one in the application's file.")
    notify: list[str] = Field(description="The kind of each mail or chat address in that file.")

    @property
    def exist(self) -> bool:
        return bool(self.webhook or self.file_webhook or self.notify)


def events_of(store: Store, events: Sequence[watch_events.Event]) -> list[Event]:
    fates = receipts.of_events(store, [event.id for event in events])
    return [
        Event.model_validate(
            event._asdict()
            | {"at": timestamp(event.at), "link": mask_password(event.about)}
            | {"deliveries": list(map(_receipt, fates.get(event.id, ())))}
        )
        for event in events
    ]


def list_events(store: Store, app: str, kind: watch_events.Kind, before: int, limit: int) -> EventList:
    found = watch_events.newest(store, app, kind, before, limit + 1)
    return EventList(events=events_of(store, found[:limit]), next=found[limit - 1].id if len(found) > limit else None)


def list_deliveries(store: Store, app: str, after: int, limit: int) -> DeliveryList:
    found = outbox.waiting_for_app(store, app, after, limit + 1)
    return DeliveryList(
        total=outbox.count_for_app(store, app),
        deliveries=[Delivery.of(waiting) for waiting in found[:limit]],
        next=found[limit - 1].id if len(found) > limit else None,
    )


def list_receivers(store: Store, app: Application) -> Receivers:
    own, of_file = receivers.client_webhook(store, app.name), app.webhook
    return Receivers(
        webhook=receivers.shown_address(own.url) if own else None,
        file_webhook=receivers.shown_address(of_file.url) if of_file else None,
        notify=[address.partition("://")[0] for address in app.notify],
    )


def set_webhook(service: Service, store: Store, app: Application, given: NewWebhook) -> None:
    try:
        url = web_address(given.url.strip())
    except ValueError:
        raise OptionError("a webhook's address starts with http:// or https://") from None
    if is_plainly_private(url, service.guards.client):
        raise OptionError("that is a private address, which this service does not connect to for a client")
    if app.webhook and app.webhook.url == url:
        raise OptionError("the application's file already sends alerts to that address")
    receivers.set_client_webhook(store, app.name, Webhook(url, given.secret, encode_link=False))


def send_test(service: Service, store: Store, app: Application) -> Event:
    if not list_receivers(store, app).exist:
        raise HTTPException(409, "there is nowhere to send a test; set a webhook first")
    detail = "Someone asked for a test. No link is affected."
    alert = Alert(TEST_LINK, "test", time.time(), {"message": detail})
    with store.transaction():
        event = NewEvent(app.name, None, alert.at, ALERT + alert.condition, detail, TEST_LINK)
        event_id = receivers.announce(store, app, service.guards, alert, event, notice_body(alert))
        [told] = list_events(store, app.name, "alerts", event_id + 1, 1).events
        for receipt in told.deliveries:
            receipts.hurry(store, app.name, receipt.id)
    return told


def no_such_delivery() -> HTTPException:
    return HTTPException(404, "there is no such delivery; it may have arrived")


def _receipt(receipt: receipts.Receipt) -> Receipt:
    settled_at = timestamp(receipt.settled) if receipt.settled else None
    return Receipt(id=receipt.delivery, to=receipt.receiver, settled_at=settled_at, **receipt._asdict())
