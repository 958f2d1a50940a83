"""The API under /api/v1. Its docstrings are its documentation."""

import asyncio
from collections import Counter
from typing import Annotated

from fastapi import Form, HTTPException, Query, Response

from linkcheck.items import Result
from linkcheck.lists import given_links
from linkcheck.reasons import Verdict
from linkcheck.reports import MEDIA_TYPES
from linkcheck.service import intake, models, own_runs
from linkcheck.service.context import Application, TheService, TheStore
from linkcheck.service.own_runs import MAX_ID, Format, OwnRun
from linkcheck.service.routing import native_router
from linkcheck.store import submissions
from linkcheck.store.results import count_reasons
from linkcheck.store.submissions import Submission
from linkcheck.urls import mask_password

CHECK_SECONDS = 180

Limit = Annotated[int, Query(ge=1, le=5000, description="At most this many.")]
Verdicts = Annotated[list[Verdict], Query(default_factory=list, description="Only these verdicts. Repeatable.")]

router = native_router(tags=["checks"])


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
def submit_a_list(body: models.LinkList, app: Application, service: TheService, store: TheStore) -> models.Run:
    """Once it is accepted, the run completes even if the service is killed and started again."""
    options = intake.client_options(service, body)
    return _run(intake.submit(service, store, app, options, given_links(body.links, body.name)))


@router.post("/runs/upload", status_code=202)
def submit_a_file(
    body: Annotated[models.Upload, Form(media_type="multipart/form-data")],
    app: Application,
    service: TheService,
    store: TheStore,
) -> models.Run:
    """The file's other columns come back with each result."""
    options = intake.client_options(service, body)
    return _run(intake.submit(service, store, app, options, intake.form_links("", body.file, options)))


@router.get("/runs")
def list_runs(
    app: Application,
    store: TheStore,
    before: Annotated[int, Query(ge=0, le=MAX_ID, description="`next` of the previous page.")] = MAX_ID,
    limit: Limit = 100,
) -> models.Runs:
    """The application's runs and batches, the newest first."""
    found = submissions.newest(store, app, before=before, limit=limit + 1)
    return models.Runs(runs=list(map(_run, found[:limit])), next=found[limit - 1].id if len(found) > limit else None)


@router.get("/runs/{run}")
def follow_a_run(run: OwnRun, store: TheStore) -> models.Run:
    """Cheap enough to call every second while the run is running."""
    described = _run(run)
    if run.state != "running":
        counts = Counter(dict.fromkeys(Verdict, 0))
        for reason, count in count_reasons(store, run.id).items():
            counts[reason.verdict] += count
        described.verdicts = dict(counts)
    return described


@router.get("/runs/{run}/results")
def page_through_results(
    run: OwnRun,
    store: TheStore,
    verdict: Verdicts,
    after: Annotated[int, Query(ge=0, le=MAX_ID, description="`next` of the previous page.")] = 0,
    limit: Limit = 1000,
) -> models.Results:
    """In the list's order. While the run is running, a page ends before the first link that has no result yet, so it
    can be short or empty; following `next` gives each result once."""
    results, more = submissions.result_page(store, run, verdict or list(Verdict), after, limit)
    following = results[-1].id if results else after
    return models.Results(results=list(map(_result, results)), next=following if more else None)


@router.get(
    "/runs/{run}/export",
    response_class=Response,
    responses={200: {"description": "The file.", "content": {media_type: {} for media_type in MEDIA_TYPES.values()}}},
)
def download_an_export(run: OwnRun, store: TheStore, verdict: Verdicts, format: Format = Format("csv")) -> Response:  # noqa: B008
    """The file that `linkcheck check -o` writes, with the results that the run has so far."""
    return own_runs.download(store, run, format.value, [each.value for each in verdict])


@router.post("/runs/{run}/cancel")
def cancel_a_run(run: OwnRun, app: Application, service: TheService, store: TheStore) -> models.Run:
    """No more of its links are fetched. The results so far are kept."""
    own_runs.cancel(service, store, run)
    return _run(submissions.find(store, app, run.id) or run)


@router.delete("/runs/{run}", status_code=204)
def delete_a_run(run: OwnRun, service: TheService, store: TheStore) -> None:
    """Stops it, and deletes its results and the callbacks that have not been delivered."""
    own_runs.delete(service, store, run)


def _run(run: Submission) -> models.Run:
    return models.Run(name=run.title, **run._asdict())


def _result(result: Result) -> models.Result:
    return models.Result.model_validate(result, from_attributes=True)
