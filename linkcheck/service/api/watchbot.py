"""Watchbot's API, for its clients. They know a link by its exact text, so here each spelling is a watch."""

import json
import re
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.responses import PlainTextResponse

from linkcheck.service.context import Profile, TheService
from linkcheck.service.edge import MAX_BODY_BYTES
from linkcheck.service.routing import json_response, keyed_router
from linkcheck.store import watches
from linkcheck.watch.saving import add_watches

MISSING_PARAMETERS, ID_NOT_FOUND, INVALID_VALUE, UNKNOWN, WARNING = 2, 3, 4, 5, 7
MAX_FORM_FIELDS = 100_000
SUCCESS = {"type": "success"}

_WEB_LINK = re.compile("https?://", re.IGNORECASE)


def _error(status: int, code: int, message: str) -> Response:
    return json_response({"type": "error", "data": {"message": message, "code": code}}, status)


def _refuse(request: Request, status: int, message: str) -> Response:
    if status == 401:
        return PlainTextResponse("HTTP Token: Access denied.\n", 401, {"WWW-Authenticate": 'Token realm="Application"'})
    return _error(status, INVALID_VALUE if status < 500 else UNKNOWN, message)


router = keyed_router(_refuse, include_in_schema=False)


@router.post("/links")
@router.post("/links.json")
async def add(request: Request, app: Profile, service: TheService) -> Response:
    url = dict(await _parameters(request)).get("url")
    if url is None or (isinstance(url, str) and not url.strip()):
        return _error(400, MISSING_PARAMETERS, "Parameters missing")
    report = await service.call(add_watches, app, _web_links([url]), each_spelling=True)
    return json_response(SUCCESS) if report.added else _error(400, UNKNOWN, "Could not create link")


@router.post("/links/bulk")
@router.post("/links/bulk.json")
async def add_many(request: Request, app: Profile, service: TheService) -> Response:
    given = await _bulk_values(request)
    added = (await service.call(add_watches, app, _web_links(given), each_spelling=True)).added
    message = f"{added} links created successfully and {len(given) - added} links failed"
    return json_response(SUCCESS | {"data": {"message": message, "code": WARNING}})


@router.delete("/links/bulk")
@router.delete("/links/bulk.json")
async def remove_many(request: Request, app: Profile, service: TheService) -> Response:
    await service.call(watches.remove_urls, app.name, _spellings(await _bulk_values(request)))
    return json_response(SUCCESS)


@router.delete("/links")
@router.delete("/links/{url:path}")
async def remove(request: Request, app: Profile, service: TheService) -> Response:
    url = request.path_params.get("url") or dict(await _parameters(request)).get("url")
    if not isinstance(url, str) or not url.strip():
        return _error(400, MISSING_PARAMETERS, "Parameters missing")
    removed = await service.call(watches.remove_urls, app.name, _spellings([url]))
    return json_response(SUCCESS) if removed else _error(404, ID_NOT_FOUND, "URL not found")


async def _parameters(request: Request) -> list[tuple[str, Any]]:
    """From the body, as JSON or a form, and then from the query, whose values win."""
    if "json" not in request.headers.get("content-type", "").lower():
        form = await request.form(max_files=0, max_fields=MAX_FORM_FIELDS, max_part_size=MAX_BODY_BYTES)
        return [*form.multi_items(), *request.query_params.multi_items()]
    try:
        body = json.loads(await request.body() or "{}")
    except (ValueError, RecursionError):
        raise HTTPException(400, "The body is not valid JSON") from None
    return [*(body.items() if isinstance(body, dict) else ()), *request.query_params.multi_items()]


async def _bulk_values(request: Request) -> list[Any]:
    values = (value for name, value in await _parameters(request) if name.startswith("url"))
    return [each for value in values for each in (value if isinstance(value, list) else [value])]


def _web_links(values: list[Any]) -> list[str]:
    links = ("".join(value.split()) for value in values if isinstance(value, str))
    return [link for link in links if _WEB_LINK.match(link)]


def _spellings(values: list[Any]) -> set[str]:
    """A link is stored without its white space if it came through this API, and with it if through another."""
    links = [value.encode(errors="replace").decode() for value in values if isinstance(value, str)]
    return {*links, *("".join(link.split()) for link in links)}
