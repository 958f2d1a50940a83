"""Alerts in the native API."""

from typing import Annotated

from fastapi import Query

from linkcheck.service import alert_views as views
from linkcheck.service.context import Application, Profile, TheService, TheStore
from linkcheck.service.models import MAX_ID
from linkcheck.service.routing import native_router
from linkcheck.service.watch_views import Id
from linkcheck.store import outbox, receipts
from linkcheck.watch.receivers import set_client_webhook

router = native_router(tags=["alerts"])

Limit = Annotated[int, Query(ge=1, le=1000, description="At most this many.")]
Cursor = Annotated[int, Query(ge=0, le=2**62, description="`next` of the previous page.")]


@router.get("/changes")
def list_changes(app: Application, store: TheStore, before: Cursor = MAX_ID, limit: Limit = 100) -> views.EventList:
    """Watches that changed state or were removed by a condition, and runs that changed. The newest first."""
    return views.list_events(store, app, "news", before, limit)


@router.get("/alerts")
def list_alerts(app: Application, store: TheStore, before: Cursor = MAX_ID, limit: Limit = 100) -> views.EventList:
    """The newest first, each with what became of it."""
    return views.list_events(store, app, "alerts", before, limit)


@router.post("/alerts/test", status_code=202)
def send_a_test(app: Profile, service: TheService, store: TheStore) -> views.Event:
    """An alert with the condition `test`, to every receiver."""
    return views.send_test(service, store, app)


@router.get("/receivers")
def list_receivers(app: Profile, store: TheStore) -> views.Receivers:
    """Where the application's alerts go."""
    return views.list_receivers(store, app)


@router.put("/receivers/webhook")
def set_the_webhook(body: views.NewWebhook, app: Profile, service: TheService, store: TheStore) -> views.Receivers:
    """Alerts that wait for the one before go to this one."""
    views.set_webhook(service, store, app, body)
    return views.list_receivers(store, app)


@router.delete("/receivers/webhook", status_code=204)
def remove_the_webhook(app: Application, store: TheStore) -> None:
    """Alerts that wait for it are discarded."""
    set_client_webhook(store, app, None)


@router.get("/deliveries")
def list_deliveries(app: Application, store: TheStore, after: Cursor = 0, limit: Limit = 100) -> views.DeliveryList:
    """Webhooks, notices and callbacks that their receiver has not yet accepted, oldest first."""
    return views.list_deliveries(store, app, after, limit)


@router.post("/deliveries/{delivery}/retry", status_code=204)
def retry_a_delivery(delivery: Id, app: Application, store: TheStore) -> None:
    """Try it now, after any earlier alerts about the same link."""
    if not receipts.hurry(store, app, delivery):
        raise views.no_such_delivery()


@router.delete("/deliveries/{delivery}", status_code=204)
def discard_delivery(delivery: Id, app: Application, store: TheStore) -> None:
    """Give up on a delivery."""
    if not outbox.discard(store, app, delivery):
        raise views.no_such_delivery()
