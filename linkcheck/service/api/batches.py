"""The API of the AdWords Scripts link checker, for clients that change only its base address."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from typing import Annotated, Any, TypeVar

from fastapi import Depends, HTTPException, Request, Response
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, StrictInt, ValidationError
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from linkcheck.lists import given_links
from linkcheck.options.declare import one_line
from linkcheck.reasons import Reason, Verdict
from linkcheck.service import intake, own_runs
from linkcheck.service.context import Application, Service, TheService, TheStore
from linkcheck.service.models import Text, Texts
from linkcheck.service.routing import describe_invalid, json_response, keyed_router
from linkcheck.store import submissions
from linkcheck.store.database import Store
from linkcheck.store.submissions import BatchSettings, Submission

BASE = "/_ah/api/batchLinkChecker/v1"
BATCHES = f"{BASE}/account/{{account:path}}/batchoperation"
MAX_URLS = 15_000
UNBOUND_RATE = 1_000_000  # What the settings show until a rate is set.

_ERROR_REASONS = {401: "required", 404: "notFound", 413: "uploadTooLarge", 503: "backendError"}
_README_SPELLING = re.compile(r"/batchOperation(?=(/[^/]*)?$)")

Body = TypeVar("Body", bound=BaseModel)


class NewBatch(BaseModel):
    urls: list[str] = Field(min_length=1, fail_fast=True)
    failureMatchTexts: Texts | None = None


def _as_number(value: Any) -> Any:
    """Cloud Endpoints took a number as a string too, which is how a cell of a sheet can arrive."""
    if isinstance(value, str) and re.fullmatch(r"\s*[0-9]{1,18}\s*", value):
        return int(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


class NewSettings(BaseModel):
    rateInChecksPerMinute: Annotated[StrictInt, Field(ge=1, lt=2**31), BeforeValidator(_as_number)] | None = None
    userAgentString: Annotated[Text, AfterValidator(one_line)] | None = None


class OldSpellings:
    """A trailing slash, the path as the old README spelt it, and the method in a header."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and scope["path"].startswith(BASE):
            path = _README_SPELLING.sub("/batchoperation", scope["path"].removesuffix("/"))
            method = Headers(scope=scope).get("x-http-method-override", scope["method"]).upper()
            scope = {**scope, "path": path, "method": method}
        await self._app(scope, receive, send)


def refusal(request: Request, status: int, message: str) -> Response:
    if status == 401:
        message = "Shared key incorrect"
    elif status == 429:
        status, message = 503, "Cannot add URLs: No available quota."
    errors = [{"domain": "global", "reason": _ERROR_REASONS.get(status, "badRequest"), "message": message}]
    return json_response({"error": {"errors": errors, "code": status, "message": message}}, status)


async def _raw_body(request: Request) -> bytes:
    return await request.body()


RawBody = Annotated[bytes, Depends(_raw_body)]  # It is JSON whatever the Content-Type says.

router = keyed_router(refusal, include_in_schema=False)


@router.post(BATCHES)
def add_batch(account: str, body: RawBody, app: Application, service: TheService, store: TheStore) -> Response:
    batch = _parse(body, NewBatch)
    urls = dict.fromkeys(batch.urls)
    if len(urls) > MAX_URLS:
        raise HTTPException(400, f"A batch holds at most {MAX_URLS} URLs: Too many URLs supplied")
    options = replace(
        service.config.options,
        user_agent=_settings(service, store, app)["userAgentString"],
        # A blank text would match every page.
        failure_markup=tuple(text for text in batch.failureMatchTexts or () if text.strip()),
    )
    links = given_links(urls, f"batch of account {account[:100]}")
    return json_response({"items": [intake.submit(service, store, app, options, links, account=account).batch]})


@router.get(BATCHES)
def list_batches(account: str, app: Application, store: TheStore) -> Response:
    found = submissions.batches(store, app, account)
    return json_response({"items": [_status(batch) | {"createdDate": batch.accepted_at} for batch in found]})


@router.get(BATCHES + "/{batch_id}")
def get_batch(account: str, batch_id: str, app: Application, store: TheStore) -> Response:
    batch = submissions.find_batch(store, app, account, batch_id)
    if batch and batch.state != "complete":
        return json_response(_status(batch) | {"checkedUrlCount": 0})
    items = _items(store, batch) if batch else {}
    # Asked again, because a batch that was being deleted meanwhile would seem to have fewer errors.
    if not batch or not submissions.find(store, app, batch.id):
        raise HTTPException(404, f"BatchOperation not found for id {batch_id}")
    return json_response(_status(batch) | {"checkedUrlCount": batch.done} | items)


@router.delete(BATCHES + "/{batch_id}")
def delete_batch(account: str, batch_id: str, app: Application, service: TheService, store: TheStore) -> Response:
    if batch := submissions.find_batch(store, app, account, batch_id):
        own_runs.delete(service, store, batch)
    return Response(status_code=204)


@router.get(f"{BASE}/settings")
def get_settings(app: Application, service: TheService, store: TheStore) -> Response:
    return json_response(_settings(service, store, app))


@router.put(f"{BASE}/settings")
def put_settings(body: RawBody, app: Application, service: TheService, store: TheStore) -> Response:
    new = _parse(body, NewSettings)
    submissions.change_batch_settings(store, app, BatchSettings(new.rateInChecksPerMinute, new.userAgentString))
    service.crawl.nudge()
    return json_response(_settings(service, store, app))


@router.api_route("/cron/jobscleanup", methods=["GET", "POST", "PUT", "DELETE"])
async def clean_up(service: TheService) -> Response:
    await service.expire()
    return Response()


def _parse(body: bytes, model: type[Body]) -> Body:
    try:
        return model.model_validate(json.loads(body or b"{}"))
    except ValidationError as error:
        raise HTTPException(400, describe_invalid(error.errors()[0])) from None
    except (ValueError, RecursionError) as error:
        raise HTTPException(400, f"Parse Error: {error}") from None


def _settings(service: Service, store: Store, app: str) -> dict[str, Any]:
    rate, agent = submissions.batch_settings(store, app)
    agent = agent or service.config.options.user_agent
    return {"rateInChecksPerMinute": rate or UNBOUND_RATE, "userAgentString": agent}


def _status(batch: Submission) -> dict[str, Any]:
    return {"batchId": batch.batch, "status": "COMPLETE" if batch.state == "complete" else "PROCESSING"}


def _items(store: Store, batch: Submission) -> dict[str, list[dict[str, Any]]]:
    """By the name of their array. An empty array is left out."""
    arrays = defaultdict(list)
    for url, code, message, detail, status in submissions.failures(store, batch.id):
        reason = Reason(code)
        if status is None or 300 <= status < 400:  # The link led to no page.
            status = -1
        if status >= 400:
            message = str(status)
        elif reason is Reason.FAILURE_TEXT:
            message = f"Content contains '{detail}'"
        item = {"url": url, "message": message, "httpStatusCode": status, "verdict": reason.verdict, "reason": code}
        arrays[_array_for(reason)].append(item)
    return arrays


def _array_for(reason: Reason) -> str:
    """Clients pause ads on `errors`."""
    if reason.inconclusive:
        return "unsure"
    if reason.verdict is Verdict.SKIPPED and reason not in (Reason.PRIVATE_ADDRESS, Reason.NO_LINK):
        return "skipped"
    return "errors"
