"""Routers that know who is calling before they read a body, and that refuse in their own API's words."""

import json
import logging
import re
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from pydantic import BaseModel
from starlette.exceptions import HTTPException as AnyHttpException
from starlette.requests import ClientDisconnect

from linkcheck.errors import InputError, LinkcheckError, OptionError
from linkcheck.service.context import service_of
from linkcheck.store.keys import caller_with_key

logger = logging.getLogger(__name__)

Guard = Callable[[Request], Awaitable[None]]
Handler = Callable[[Request], Coroutine[Any, Any, Response]]
Refuse = Callable[[Request, int, str], Response]  # From the status and the message.

REFUSALS = (AnyHttpException, RequestValidationError, LinkcheckError, ClientDisconnect)

_SCHEME = re.compile(r'(?:bearer\s+|token\s+token=\s*)"?([^",;\s]*)', re.IGNORECASE)


class Fault(BaseModel):
    status: int
    message: str


class Refusal(BaseModel):
    error: Fault


def json_response(body: Any, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """In ASCII, since a reply may repeat a lone surrogate, which UTF-8 cannot hold."""
    return Response(json.dumps(body, separators=(",", ":")), status, headers, "application/json")


def native_refusal(request: Request, status: int, message: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return json_response({"error": {"status": status, "message": message}}, status, headers)


def guarded_router(
    guard: Guard, refuse: Refuse, wrap: Callable[[Handler], Handler] | None = None, **arguments: Any
) -> APIRouter:
    """Its handlers refuse by raising HTTPException, or a LinkcheckError. `wrap` takes effect inside the guard."""

    class Route(APIRoute):
        def get_route_handler(self) -> Handler:
            handle = wrap(super().get_route_handler()) if wrap else super().get_route_handler()

            async def guarded(request: Request) -> Response:
                try:
                    await guard(request)
                    return await handle(request)
                except REFUSALS as error:
                    return refuse(request, *explain(error))

            return guarded

    return APIRouter(route_class=Route, **arguments)


def keyed_router(refuse: Refuse, **arguments: Any) -> APIRouter:
    """Without a usable key, `refuse` gets a 401."""
    return guarded_router(_require_key, refuse, **arguments)


def native_router(**arguments: Any) -> APIRouter:
    """A part of the API under /api/v1."""
    described = HTTPBearer(scheme_name="key", description="A key from `linkcheck keys create`.", auto_error=False)
    refusals = {code: {"model": Refusal, "description": "Refused; the message says why."} for code in ("4XX", "5XX")}
    return keyed_router(
        native_refusal, prefix="/api/v1", dependencies=[Security(described)], responses=refusals, **arguments
    )


def describe_invalid(fault: Mapping[str, Any]) -> str:
    """One of pydantic's errors, without the value at fault, which may be huge."""
    return f"{'.'.join(map(str, fault['loc']))[:200] or 'body'}: {fault['msg']}"


async def _require_key(request: Request) -> None:
    header = request.headers.get("authorization", "").strip()
    key = found[1] if (found := _SCHEME.match(header)) else header
    request.state.caller = await (await service_of(request)).call(caller_with_key, key)
    if not request.state.caller:
        raise HTTPException(401, "the Authorization header has no key, or one that is wrong, expired or revoked")


def explain(error: Exception) -> tuple[int, str]:
    if isinstance(error, AnyHttpException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            return 400, f"the body is not JSON: {first['ctx']['error']} at character {first['loc'][1]}"
        if isinstance(first.get("input"), bytes):
            return 415, "send the body as JSON, with Content-Type: application/json"
        return 422, describe_invalid({**first, "loc": first["loc"][1:]})
    if isinstance(error, InputError | OptionError | ClientDisconnect):
        return 400, str(error)
    logger.error("%s", error)  # It may name the operator's files.
    return 503, "the service cannot do this now; try again, or see its log"
