"""The API under /api/v1. Its docstrings are its documentation."""

import asyncio
from typing import Annotated

from fastapi import Form, HTTPException, Query, Response
from pydantic import Field

from linkcheck.items import Result
from linkcheck.lists import given_links
from linkcheck.reports import MEDIA_TYPES
from linkcheck.service import intake, models, own_runs, repeats
from linkcheck.service.context import Application, TheCaller, TheService, TheStore
from linkcheck.service.models import MAX_ID
from linkcheck.service.own_runs import ChangeableRun, Format, OwnRun
from linkcheck.service.routing import native_router
from linkcheck.store import submissions
from linkcheck.urls import mask_password

CHECK_SECONDS = 180

router = native_router(tags=["checks"])


class ResultPage(models.ResultFilter):
    after: int = Field(default=0, ge=0, le=MAX_ID, description="`next` of the previous page.")
    limit: int = Field(default=1000, ge=1, le=5000, description="At most this many.")


class Export(models.ResultFilter):
    format: Format = Format("csv")


@router.post("/check")
async def check_one_link(body: models.OneLink, service: TheService) -> models.Result:
    """The result is in the reply. It goes ahead of every run, keeps to its host's allowance, and is not stored."""
    link = body.url.encode(errors="replace").decode().strip()
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            result = await service.crawl.check(link, intake.client_options(service, body))
    except TimeoutError:
        raise HTTPException(504, f"there was no result in {CHECK_SECONDS} s; submit the link as a run") from None
    result.source, result.line, result.input = "url", 1, mask_password(link)
    return _result(result)


@router.post("/runs", status_code=202)
def submit_a_list(body: models.LinkList, app: Application, service: TheService, store: TheStore) -> models.RunDetail:
    """Once it is accepted, the run completes even if the service is killed and started again."""
    options = intake.client_options(service, body)
    run = intake.submit(service, store, app, options, given_links(body.links, body.name))
    return own_runs.describe(service, store, run)


@router.post("/runs/upload", status_code=202)
def submit_a_file(
    body: Annotated[models.Upload, Form(media_type="multipart/form-data")],
    app: Application,
    service: TheService,
    store: TheStore,
) -> models.RunDetail:
    """A table's other columns come back with each result. Of a document, the links to the web are checked."""
    options = intake.client_options(service, body)
    links = intake.links_in(intake.File.of(body.file), options)
    return own_runs.describe(service, store, intake.submit(service, store, app, options, links, name=body.name))


@router.post("/runs/site", status_code=202)
def submit_a_site(body: models.Site, app: Application, service: TheService, store: TheStore) -> models.RunDetail:
    """Crawl it as `linkcheck site` does. `total` grows as links are found, and `notes` say where a crawl was cut."""
    return own_runs.describe(service, store, intake.submit_site(service, store, app, body))


@router.get("/runs")
def list_runs(
    caller: TheCaller,
    store: TheStore,
    before: Annotated[int, Query(ge=0, le=MAX_ID, description="`next` of the previous page.")] = MAX_ID,
    limit: Annotated[int, Query(ge=1, le=5000, description="At most this many.")] = 100,
) -> models.Runs:
    """The application's runs and batches, the newest first."""
    return own_runs.newest(store, caller, before, limit)


@router.get("/runs/{run}")
def follow_a_run(run: OwnRun, service: TheService, store: TheStore) -> models.RunDetail:
    """Cheap enough to call every second while the run is running."""
    return own_runs.describe(service, store, run)


@router.get("/runs/{run}/results")
def page_through_results(run: OwnRun, store: TheStore, query: Annotated[ResultPage, Query()]) -> models.Results:
    """In the list's order. While the run is running, a page ends before the first link that has no result yet, so it
    can be short or empty; following `next` gives each result once."""
    results, more = submissions.result_page(store, run, query.wanted, query.after, query.limit)
    following = results[-1].id if results else query.after
    return models.Results(results=list(map(_result, results)), next=following if more else None)


@router.get(
    "/runs/{run}/export",
    response_class=Response,
    responses={200: {"description": "The file.", "content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def download_an_export(run: OwnRun, store: TheStore, query: Annotated[Export, Query()]) -> Response:
    """The file that `linkcheck check -o` writes, with the results that the run has so far."""
    return own_runs.download(store, run, query.format.value, query.wanted)


@router.post("/runs/{run}/again", status_code=202)
def check_a_run_again(run: ChangeableRun, app: Application, service: TheService, store: TheStore) -> models.RunDetail:
    """A new run of the same links, with the same rules."""
    return own_runs.describe(service, store, repeats.check_again(service, store, app, run))


@router.put("/runs/{run}/repeat")
def repeat_a_run(
    run: ChangeableRun, body: models.Repeat, app: Application, service: TheService, store: TheStore
) -> models.RunDetail:
    """Check it again each day or week from now on. If links newly break or recover, the alert `run_changed` is sent."""
    repeats.set_repeat(store, app, run, body.every)
    return own_runs.describe(service, store, run)


@router.delete("/runs/{run}/repeat", status_code=204)
def stop_repeating_a_run(run: ChangeableRun, app: Application, store: TheStore) -> None:
    """For the latest run of the series, which is the one that has `repeats`."""
    repeats.set_repeat(store, app, run, None)


@router.post("/runs/{run}/cancel")
def cancel_a_run(run: ChangeableRun, app: Application, service: TheService, store: TheStore) -> models.RunDetail:
    """No more of its links are fetched. The results so far are kept."""
    own_runs.cancel(service, store, run)
    return own_runs.describe(service, store, submissions.find(store, app, run.id) or run)


@router.delete("/runs/{run}", status_code=204)
def delete_a_run(run: ChangeableRun, service: TheService, store: TheStore) -> None:
    """Stops it, and deletes its results and the callbacks that have not been delivered."""
    own_runs.delete(service, store, run)


def _result(result: Result) -> models.Result:
    return models.Result.model_validate(result, from_attributes=True)
