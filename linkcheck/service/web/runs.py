"""The web pages for runs: their list, and one run with its results."""

from typing import Annotated, Literal

from fastapi import Form, Query, Request, Response
from pydantic import Field

from linkcheck.reports.causes import failing_causes
from linkcheck.service import own_runs, repeats
from linkcheck.service.context import Application, TheCaller, TheService, TheStore
from linkcheck.service.models import MAX_ID, Every, ResultFilter
from linkcheck.service.own_runs import ChangeableRun, Format, OwnRun
from linkcheck.service.web.forms import done, see_other
from linkcheck.service.web.pages import page_router, render
from linkcheck.service.web.paging import ROWS_PER_PAGE, Cursor, Page, newer_cursor
from linkcheck.store import run_pages, submissions, uploads

router = page_router(prefix="/runs")


class Listing(ResultFilter):
    page: int = Field(default=1, ge=1)


class Export(ResultFilter):
    format: Format


@router.get("")
def list_runs(request: Request, caller: TheCaller, store: TheStore, before: Cursor = MAX_ID) -> Response:
    newer = submissions.ids_after(store, caller.app, before - 1, ROWS_PER_PAGE + 1, with_commands=caller.is_owner)
    listed = own_runs.newest(store, caller, before, ROWS_PER_PAGE)
    return render(request, "runs.html", listed=listed, has_newer=bool(newer), newer=newer_cursor(newer))


@router.get("/{run}")
def show_run(
    request: Request,
    run: OwnRun,
    app: Application,
    service: TheService,
    store: TheStore,
    query: Annotated[Listing, Query()],
) -> Response:
    wanted, counts = query.wanted, run_pages.count(store, run.id, query.containing)
    page = Page.at(query.page, counts.under(wanted).total())
    reasons = counts.under(wanted._replace(reason=None)).reasons
    stored = own_runs.stored(store, run)
    return render(
        request,
        "run.html",
        run=own_runs.describe(service, store, run),
        is_batch=bool(run.batch),
        is_site=bool(stored.options.site),
        upload=uploads.of_run(store, app, run.id),
        query=query,
        is_filtered=any(wanted),
        # Each row of choices is counted under all the others.
        verdicts=counts.under(wanted._replace(verdicts=(), reason=None)).verdicts,
        causes={reason: reasons[reason] for reason in failing_causes(reasons)},
        trends=counts.under(wanted._replace(trend=None)).trends,
        page=page,
        rows=run_pages.worst_first(store, run.id, wanted, counts, page.offset, ROWS_PER_PAGE),
        keep_days=service.config.keep_days,
    )


@router.get("/{run}/report")
def show_report(run: OwnRun, store: TheStore, query: Annotated[ResultFilter, Query()]) -> Response:
    from linkcheck.reports.html import content_security_policy  # It would slow the start.

    response = own_runs.download(store, run, "html", query.wanted)
    del response.headers["Content-Disposition"]
    response.headers["Content-Security-Policy"] = f"{content_security_policy()}; frame-ancestors 'none'"
    return response


@router.get("/{run}/export")
def download(run: OwnRun, store: TheStore, query: Annotated[Export, Query()]) -> Response:
    return own_runs.download(store, run, query.format.value, query.wanted)


@router.post("/{run}/again")
def check_again(run: ChangeableRun, app: Application, service: TheService, store: TheStore) -> Response:
    return see_other(f"/runs/{repeats.check_again(service, store, app, run).id}")


@router.post("/{run}/repeat")
def repeat(
    request: Request,
    run: ChangeableRun,
    app: Application,
    store: TheStore,
    every: Annotated[Every | Literal["never"], Form()],
) -> Response:
    repeats.set_repeat(store, app, run, None if every == "never" else every)
    outcome = "It does not repeat." if every == "never" else f"It repeats every {every}, with an alert if links change."
    return done(request, f"/runs/{run.id}", outcome)


@router.post("/{run}/cancel")
def cancel(run: ChangeableRun, service: TheService, store: TheStore) -> Response:
    own_runs.cancel(service, store, run)
    return see_other(f"/runs/{run.id}")


@router.get("/{run}/delete")
def ask_before_deleting(request: Request, run: ChangeableRun, service: TheService, store: TheStore) -> Response:
    return render(request, "delete.html", run=own_runs.describe(service, store, run))


@router.post("/{run}/delete")
def delete(request: Request, run: ChangeableRun, service: TheService, store: TheStore) -> Response:
    own_runs.delete(service, store, run)
    return done(request, "/runs", "The run is deleted.")
