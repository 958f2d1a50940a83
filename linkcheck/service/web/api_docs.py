"""The API's documentation page, rendered here from its OpenAPI description."""

import re
from typing import Any

from fastapi import APIRouter, Request, Response
from markupsafe import Markup, escape

from linkcheck.service.web.pages import identify, render, templates

open_router = APIRouter(include_in_schema=False)


@open_router.get("/api/v1/docs")
async def docs(request: Request) -> Response:
    await identify(request)  # Only for the navigation.
    return render(request, "api.html", api=request.app.openapi(), base=str(request.base_url).rstrip("/"))


def _prose(text: str) -> Markup:
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _type_of(schema: dict[str, Any]) -> Markup:
    if "$ref" in schema:
        return Markup('<a href="#{0}">{0}</a>').format(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return Markup(" or ").join(map(_type_of, schema["anyOf"]))
    if "items" in schema:
        return Markup("list of ") + _type_of(schema["items"])
    if "enum" in schema:
        return Markup(" or ").join(Markup("<code>{}</code>").format(value) for value in schema["enum"])
    if "contentMediaType" in schema:
        return Markup("file")
    bounds = f" from {schema.get('minimum', 0):g} to {schema['maximum']:g}" if schema.get("maximum", 1e9) < 1e9 else ""
    return escape(schema.get("type", "anything") + bounds)


templates.filters |= {"prose": _prose, "type_of": _type_of}
