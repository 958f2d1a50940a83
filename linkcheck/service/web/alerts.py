"""The web pages for alerts: where they go, and what became of each."""

from typing import Annotated

from fastapi import Form, Request, Response

from linkcheck.service import alert_views as views
from linkcheck.service.context import Application, Profile, TheService, TheStore
from linkcheck.service.models import MAX_ID
from linkcheck.service.watch_views import Id
from linkcheck.service.web.forms import done, own_path
from linkcheck.service.web.overview import event_page, waiting
from linkcheck.service.web.pages import page_router, render
from linkcheck.service.web.paging import ROWS_PER_PAGE, Cursor
from linkcheck.store import outbox, receipts
from linkcheck.watch.receivers import set_client_webhook

router = page_router(prefix="/alerts")

Field = Annotated[str, Form()]


@router.get("")
def alerts(request: Request, app: Profile, store: TheStore, before: Cursor = MAX_ID) -> Response:
    values = event_page(store, app.name, "alerts", before) | waiting(store, app.name)
    return render(request, "alerts.html", receivers=views.list_receivers(store, app), **values)


@router.get("/waiting")
def deliveries(request: Request, app: Application, store: TheStore, after: Cursor = 0) -> Response:
    listed = views.list_deliveries(store, app, after, ROWS_PER_PAGE)
    return render(request, "waiting.html", listed=listed, after=after, life_days=outbox.LIFE_DAYS)


@router.post("/webhook")
def set_webhook(
    request: Request, app: Profile, service: TheService, store: TheStore, url: Field = "", secret: Field = ""
) -> Response:
    views.set_webhook(service, store, app, views.NewWebhook(url=url, secret=secret))
    return done(request, "/alerts", "The webhook is set. Send a test to see that it works.")


@router.post("/webhook/remove")
def remove_webhook(request: Request, app: Application, store: TheStore) -> Response:
    set_client_webhook(store, app, None)
    return done(request, "/alerts", "The webhook is removed.")


@router.post("/test")
def send_test(request: Request, app: Profile, service: TheService, store: TheStore) -> Response:
    views.send_test(service, store, app)
    return done(request, "/alerts", "A test is on its way. The history shows what becomes of it.")


@router.post("/deliveries/{delivery}/retry")
def retry(request: Request, delivery: Id, app: Application, store: TheStore, back: Field = "") -> Response:
    if not receipts.hurry(store, app, delivery):
        raise views.no_such_delivery()
    return done(request, own_path(back), "It is being tried again.")


@router.post("/deliveries/{delivery}/discard")
def discard(request: Request, delivery: Id, app: Application, store: TheStore, back: Field = "") -> Response:
    if not outbox.discard(store, app, delivery):
        raise views.no_such_delivery()
    return done(request, own_path(back), "It is discarded.")
