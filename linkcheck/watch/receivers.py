"""Where an application's alerts go, and putting one on its way there."""

from typing import NamedTuple, Self

from linkcheck.net.guard import AddressRules
from linkcheck.options import Options
from linkcheck.store import outbox, receipts, watch_events, watches
from linkcheck.store.database import Store
from linkcheck.store.watch_events import NewEvent
from linkcheck.urls import parse_url
from linkcheck.watch.alerts import Alert, Webhook
from linkcheck.watch.applications import Application


class Guards(NamedTuple):
    """The addresses that a delivery may connect to, by who chose its receiver."""

    operator: AddressRules
    client: AddressRules

    @classmethod
    def of(cls, options: Options) -> Self:
        return cls(AddressRules.of(options, trusted=True), AddressRules.of(options, trusted=False))


def client_webhook(store: Store, app: str) -> Webhook | None:
    stored = watches.client_webhook(store, app)
    return Webhook(*stored, encode_link=False) if stored else None


def set_client_webhook(store: Store, app: str, webhook: Webhook | None) -> None:
    """What waits for the one before goes to the new one, or is discarded if there is none."""
    with store.transaction():
        before = client_webhook(store, app)
        for delivery in receipts.waiting_for_webhook(store, app, before.url) if before else ():
            if webhook:
                _readdress(store, delivery, webhook)
            else:
                outbox.discard(store, app, delivery)
        watches.set_client_webhook(store, app, (webhook.url, webhook.secret) if webhook else None)


def follow_file_webhook(store: Store, app: str, webhook: Webhook) -> None:
    """What waits for the address that the application's file had before goes to the one that it has now."""
    own = client_webhook(store, app)
    for delivery in receipts.waiting_for_webhook(store, app, own.url if own else "", any_other=True):
        _readdress(store, delivery, webhook)


def _readdress(store: Store, delivery_id: int, webhook: Webhook) -> None:
    receipts.readdress(store, delivery_id, webhook.url, shown_address(webhook.url), webhook.signatures)


def shown_address(url: str) -> str:
    """The rest of a receiver's address is often its secret."""
    return parse_url(url).origin


def notice_receivers(app: Application) -> dict[str, str]:
    """Each Apprise address, by what the outbox calls it: the address is itself a credential."""
    return {f"notify[{number}] of {app.name}": address for number, address in enumerate(app.notify, 1)}


def announce(store: Store, app: Application, guards: Guards, alert: Alert, event: NewEvent, notice: bytes) -> int:
    """Store the alert's event and queue it for each receiver, in the caller's transaction. Returns the event's id."""
    event_id = watch_events.add_one(store, event)

    def enqueue(kind: outbox.Kind, url: str, rules: AddressRules, headers: dict[str, str], body: bytes) -> None:
        outbox.enqueue(store, url, rules, headers, body, app=app.name, kind=kind, watch=event.watch, about=alert.about)
        receipts.open_for_latest(store, event_id, url if kind is outbox.Kind.NOTICE else shown_address(url))

    of_file = None if alert.only_for_people else app.webhook
    for webhook, rules in ((of_file, guards.operator), (client_webhook(store, app.name), guards.client)):
        if webhook:
            body = webhook.body(alert)
            enqueue(outbox.Kind.WEBHOOK, webhook.url, rules, webhook.signatures(body), body)
    for receiver in notice_receivers(app):
        enqueue(outbox.Kind.NOTICE, receiver, guards.operator, {}, notice)
    return event_id
