"""The web pages for watches."""

from typing import Annotated, Any

from fastapi import Form, Query, Request, Response, UploadFile

from linkcheck.errors import InputError, OptionError
from linkcheck.service import watch_views as views
from linkcheck.service.context import Application, TheService, TheStore
from linkcheck.service.watch_views import MAX_ID, Id, Profile
from linkcheck.service.web.pages import page_router, render, see_other
from linkcheck.store import outbox, watches

ROWS_PER_PAGE = 50

router = page_router(prefix="/watches")

Text = Annotated[str, Form()]


@router.get("")
def overview(
    request: Request,
    app: Profile,
    store: TheStore,
    state: views.State | None = None,
    containing: str = "",
    before: Annotated[int, Query(ge=1, le=MAX_ID)] = MAX_ID,
) -> Response:
    return _overview(request, app, store, state=state, containing=containing, before=before)


@router.post("")
def add(
    request: Request,
    app: Profile,
    store: TheStore,
    service: TheService,
    links: Text = "",
    column: Text = "",
    file: UploadFile | None = None,
) -> Response:
    try:
        report = views.add_list(store, app, service.config.options, links, file, column)
    except (InputError, OptionError) as error:
        return _overview(request, app, store, 400, problem=str(error), links=links, column=column)
    return _overview(request, app, store, report=report)


@router.get("/deliveries")
def deliveries(
    request: Request, app: Application, store: TheStore, after: Annotated[int, Query(ge=0, le=MAX_ID)] = 0
) -> Response:
    return render(request, "watch_deliveries.html", page=views.list_deliveries(store, app, after, ROWS_PER_PAGE))


@router.post("/deliveries/{delivery}/discard")
def discard(delivery: Id, app: Application, store: TheStore) -> Response:
    outbox.discard(store, app, delivery)
    return see_other("/watches/deliveries")


@router.get("/{watch}")
def show(request: Request, watch: Id, app: Application, store: TheStore) -> Response:
    return render(request, "watch.html", watch=views.show_watch(store, app, watch))


@router.post("/{watch}/check")
def check_now(watch: Id, app: Application, store: TheStore) -> Response:
    watches.ask_for_check(store, app, watch)
    return see_other(f"/watches/{watch}")


@router.post("/{watch}/remove")
def remove(watch: Id, app: Application, store: TheStore) -> Response:
    watches.remove(store, app, watch)
    return see_other("/watches")


def _overview(request: Request, app: Profile, store: TheStore, status: int = 200, **given: Any) -> Response:
    values: dict[str, Any] = dict.fromkeys(("state", "report", "problem")) | {"before": MAX_ID}
    values |= dict.fromkeys(("containing", "links", "column"), "") | given
    page = views.list_watches(store, app.name, values["state"], values["containing"], values["before"], ROWS_PER_PAGE)
    waiting, alerts = outbox.count_for_app(store, app.name), bool(app.webhook or app.notify)
    return render(request, "watches.html", status, page=page, waiting=waiting, alerts=alerts, **values)
