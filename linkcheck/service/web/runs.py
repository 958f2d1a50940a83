"""The web page: paste links or drop a file, watch the progress, read the report."""

from typing import Annotated

from fastapi import Form, HTTPException, Query, Request, Response, UploadFile
from pydantic import ValidationError

from linkcheck.errors import InputError, OptionError
from linkcheck.service import intake, own_runs
from linkcheck.service.context import Application, TheService, TheStore
from linkcheck.service.models import FileOptions
from linkcheck.service.own_runs import MAX_ID, Format, OwnRun
from linkcheck.service.routing import describe_invalid
from linkcheck.service.web.pages import page_router, render, see_other
from linkcheck.store import submissions
from linkcheck.store.database import Store

RUNS_PER_PAGE = 25

Field = Annotated[str, Form()]

router = page_router()


@router.get("/")
def home(
    request: Request, app: Application, store: TheStore, before: Annotated[int, Query(ge=0, le=MAX_ID)] = MAX_ID
) -> Response:
    return _home(request, store, app, before=before)


@router.post("/runs")
def submit(
    request: Request,
    app: Application,
    service: TheService,
    store: TheStore,
    links: Field = "",
    failure_text: Field = "",
    column: Field = "",
    encoding: Field = "",
    file: UploadFile | None = None,
) -> Response:
    try:
        chosen = FileOptions(failure_text=_lines(failure_text), column=_lines(column), encoding=encoding.strip())
        options = intake.client_options(service, chosen)
        run = intake.submit(service, store, app, options, intake.form_links(links, file, options))
    except (InputError, OptionError, ValidationError, HTTPException) as error:
        problem = describe_invalid(error.errors()[0]) if isinstance(error, ValidationError) else error
        typed = {"links": links, "failure_text": failure_text, "column": column, "encoding": encoding}
        typed["file"] = (file and file.filename) or ""  # A page cannot fill in a file field.
        return _home(request, store, app, problem=getattr(problem, "detail", problem), typed=typed)
    return see_other(f"/runs/{run.id}")


@router.get("/runs/{run}")
def show_run(request: Request, run: OwnRun, service: TheService) -> Response:
    return render(request, "run.html", run=run, keep_days=service.config.keep_days)


@router.get("/runs/{run}/report")
def show_report(run: OwnRun, store: TheStore) -> Response:
    from linkcheck.reports.html import content_security_policy  # It brings in Scrapy, which would slow the start.

    response = own_runs.download(store, run, "html", [])
    del response.headers["Content-Disposition"]
    response.headers["Content-Security-Policy"] = f"{content_security_policy()}; frame-ancestors 'self'"
    return response


@router.get("/runs/{run}/export")
def download(run: OwnRun, store: TheStore, format: Format) -> Response:
    return own_runs.download(store, run, format.value, [])


@router.post("/runs/{run}/cancel")
def cancel(run: OwnRun, service: TheService, store: TheStore) -> Response:
    own_runs.cancel(service, store, run)
    return see_other(f"/runs/{run.id}")


@router.post("/runs/{run}/delete")
def delete(run: OwnRun, service: TheService, store: TheStore) -> Response:
    own_runs.delete(service, store, run)
    return see_other("/")


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _home(
    request: Request,
    store: Store,
    app: str,
    *,
    before: int = MAX_ID,
    problem: object = None,
    typed: dict[str, str] | None = None,
) -> Response:
    runs = submissions.newest(store, app, before=before, limit=RUNS_PER_PAGE + 1)
    values = {"runs": runs[:RUNS_PER_PAGE], "more": len(runs) > RUNS_PER_PAGE, "problem": problem, "typed": typed or {}}
    return render(request, "home.html", 400 if problem else 200, **values)
