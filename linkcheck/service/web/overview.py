"""The first screen: what is down now, what changed lately, and the latest runs."""

from typing import Any

from fastapi import Request, Response

from linkcheck.service import alert_views, own_runs
from linkcheck.service.context import Application, Profile, TheCaller, TheStore
from linkcheck.service.models import MAX_ID
from linkcheck.service.watch_views import WatchSummary
from linkcheck.service.web.pages import page_router, render
from linkcheck.service.web.paging import ROWS_PER_PAGE, Cursor, newer_cursor
from linkcheck.store import receipts, watch_events, watch_lists
from linkcheck.store.database import Store

ROWS_PER_CARD = 5
MOST_WAITING_COUNTED = 1000

router = page_router()


@router.get("/")
def overview(request: Request, caller: TheCaller, app: Profile, store: TheStore) -> Response:
    return render(
        request,
        "overview.html",
        counts=watch_lists.count(store, app.name, watch_lists.Filter()),
        down=list(map(WatchSummary.of, watch_lists.latest_to_break(store, app.name, ROWS_PER_CARD))),
        changes=alert_views.list_events(store, app.name, "news", MAX_ID, ROWS_PER_CARD),
        runs=own_runs.newest(store, caller, MAX_ID, ROWS_PER_CARD),
        receivers=alert_views.list_receivers(store, app),
        **waiting(store, app.name),
    )


@router.get("/changes")
def changes(request: Request, app: Application, store: TheStore, before: Cursor = MAX_ID) -> Response:
    return render(request, "changes.html", **event_page(store, app, "news", before))


def event_page(store: Store, app: str, kind: watch_events.Kind, before: int) -> dict[str, Any]:
    newer = watch_events.ids_after(store, app, kind, before - 1, ROWS_PER_PAGE + 1)
    listed = alert_views.list_events(store, app, kind, before, ROWS_PER_PAGE)
    return {"listed": listed, "has_newer": bool(newer), "newer": newer_cursor(newer)}


def waiting(store: Store, app: str) -> dict[str, Any]:
    count = receipts.count_waiting(store, app, MOST_WAITING_COUNTED)
    return {"waiting": count, "waiting_or_more": count == MOST_WAITING_COUNTED}
