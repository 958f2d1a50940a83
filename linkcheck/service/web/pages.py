"""What every web page needs: its session, the guard against other sites' forms, and the templates."""

import hmac
from typing import Any

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from linkcheck.service.context import service_of
from linkcheck.service.edge import MAX_BODY_BYTES
from linkcheck.service.routing import guarded_router
from linkcheck.store.keys import application_of_session

SESSION_COOKIE = "linkcheck_session"

templates = Environment(
    loader=PackageLoader("linkcheck.service.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
templates.filters["number"] = "{:,}".format
templates.filters["moment"] = lambda stamp: f"{stamp[:10]} {stamp[11:16]} UTC"


def page_router(**arguments: Any) -> APIRouter:
    """Pages for whoever has signed in. Each form that posts to one must hold `{% include "guard.html" %}`."""
    return guarded_router(_require_session, refusal_page, include_in_schema=False, **arguments)


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    application = getattr(request.state, "application", None)
    common = {"application": application, "path": request.scope["path"], "form_token": _form_token(request)}
    text = templates.get_template(template).render(common | values)
    return HTMLResponse(text.encode(errors="replace"), status)


def see_other(path: str) -> Response:
    return RedirectResponse(path, 303)


def refusal_page(request: Request, status: int, message: str) -> Response:
    return see_other("/signin") if status == 401 else render(request, "refusal.html", status, message=message)


def require_own_site(request: Request) -> None:
    """Browsers say where a request comes from: with Sec-Fetch-Site over HTTPS and on loopback, else with Origin."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site:
        own = site in ("same-origin", "none")
    else:
        own = origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not own:
        raise HTTPException(403, "this form was sent from another site")


async def identify(request: Request) -> None:
    token = request.cookies.get(SESSION_COOKIE, "")
    request.state.application = await (await service_of(request)).call(application_of_session, token)


async def _require_session(request: Request) -> None:
    await identify(request)
    if not request.state.application:
        raise HTTPException(401)
    if request.method not in ("GET", "HEAD"):
        require_own_site(request)
        form = await request.form(max_files=1, max_part_size=MAX_BODY_BYTES)  # The handler gets this same form.
        if not hmac.compare_digest(str(form.get("form_token")).encode(errors="replace"), _form_token(request).encode()):
            raise HTTPException(403, "this form is out of date; go back, reload the page and send it again")


def _form_token(request: Request) -> str:
    return hmac.digest(request.cookies.get(SESSION_COOKIE, "").encode(), b"form", "sha256").hex()
