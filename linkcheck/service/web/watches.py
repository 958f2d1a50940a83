"""The web pages for watches."""

from typing import Annotated, Literal
from urllib.parse import urlencode

from fastapi import Form, HTTPException, Query, Request, Response
from pydantic import Field

from linkcheck.service import watch_views as views
from linkcheck.service.context import Application, TheStore
from linkcheck.service.watch_views import Id, OwnWatch, WatchFilter, WatchSummary
from linkcheck.service.web.forms import done, own_path, see_other, unquoted_lines
from linkcheck.service.web.pages import page_router, render
from linkcheck.service.web.paging import ROWS_PER_PAGE, Page
from linkcheck.service.web.wording import counted
from linkcheck.store import watch_lists
from linkcheck.store.uptime import Uptime

SHOWN_BEFORE_REMOVING = 5

router = page_router(prefix="/watches")

Text = Annotated[str, Form()]

_OUTCOMES = {"check": "Checking {}.", "pause": "Paused {}.", "resume": "Resumed {}.", "remove": "Removed {}."}


class Listing(WatchFilter):
    page: int = Field(default=1, ge=1)


class Selection(WatchFilter):
    back: str = "/watches"


class Order(Selection):
    action: watch_lists.Action
    scope: Literal["ticked", "matching"] = "ticked"
    confirmed: bool = False


@router.get("")
def overview(request: Request, app: Application, store: TheStore, query: Annotated[Listing, Query()]) -> Response:
    wanted = query.wanted
    counts = watch_lists.count(store, app, wanted)
    page = Page.at(query.page, sum(counts[state] for state in wanted.states))
    found = watch_lists.worst_first(store, app, wanted, counts, page.offset, ROWS_PER_PAGE)
    rows = [(WatchSummary.of(watch), Uptime.from_json(watch.uptime).times) for watch in found]
    last_id = watch_lists.last_id(store, app)
    return render(request, "watches.html", query=query, counts=counts, page=page, rows=rows, last_id=last_id)


@router.post("")
def act(request: Request, app: Application, store: TheStore, order: Annotated[Order, Form()]) -> Response:
    if order.scope == "ticked" and not order.id:
        raise HTTPException(400, "tick some watches first")
    chosen = WatchFilter(id=order.id) if order.scope == "ticked" else order.model_copy(update={"id": []})
    if order.action == "remove" and not order.confirmed:
        fields = chosen.model_dump(include=set(WatchFilter.model_fields), exclude_defaults=True)
        return see_other(f"/watches/remove?{urlencode(fields | {'back': order.back}, doseq=True)}")
    changed = watch_lists.act(store, app, order.action, chosen.wanted)
    return done(request, own_path(order.back), _OUTCOMES[order.action].format(counted(changed, "watch", "watches")))


@router.get("/remove")
def ask_before_removing(
    request: Request, app: Application, store: TheStore, query: Annotated[Selection, Query()]
) -> Response:
    """Watches that are added while the question is open are not among those that it names."""
    query.before = query.before or watch_lists.last_id(store, app) + 1
    wanted, back = query.wanted, own_path(query.back)
    total = sum(count for state, count in watch_lists.count(store, app, wanted).items() if state in wanted.states)
    some = list(map(WatchSummary.of, watch_lists.newest(store, app, wanted, SHOWN_BEFORE_REMOVING)))
    afterwards = "/watches" if back.startswith("/watches/") else back
    return render(request, "remove.html", query=query, total=total, some=some, back=back, afterwards=afterwards)


@router.get("/{watch}")
def show(request: Request, watch: Id, app: Application, store: TheStore) -> Response:
    return render(request, "watch.html", watch=views.show_watch(store, app, watch))


@router.post("/{watch}")
def edit(
    request: Request, watch: OwnWatch, store: TheStore, name: Text = "", tags: Text = "", failure_text: Text = ""
) -> Response:
    changes = views.Changes(name=name, tags=tags.split(","), failure_text=unquoted_lines(failure_text))
    views.change(store, watch, changes)
    return done(request, f"/watches/{watch.id}", "Saved.")
