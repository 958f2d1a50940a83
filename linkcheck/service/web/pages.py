"""What every web page needs: its session, the guard against other sites' forms, and the templates."""

import hmac
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Environment, PackageLoader, StrictUndefined

from linkcheck.service.context import service_of
from linkcheck.service.edge import MAX_BODY_BYTES
from linkcheck.service.routing import guarded_router
from linkcheck.service.web.forms import SESSION_COOKIE, own_path, see_other, with_forms
from linkcheck.service.web.wording import FILTERS
from linkcheck.store.keys import caller_with_session

templates = Environment(
    loader=PackageLoader("linkcheck.service.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= FILTERS


def page_router(**arguments: Any) -> APIRouter:
    """Pages for whoever has signed in. Each form that posts to one must hold `{% include "guard.html" %}`."""
    return guarded_router(_require_session, refusal_page, with_forms, include_in_schema=False, **arguments)


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    notice = getattr(request.state, "notice", None)
    common = {
        "caller": getattr(request.state, "caller", None),
        "path": request.scope["path"],
        "address": partial(address, request),
        "form_token": _form_token(request),
        "notice": notice,
        "typed": (notice and notice.typed) or {},
        "crawl": request.app.state.service.crawl.status,
    }
    text = templates.get_template(template).render(common | values)
    return HTMLResponse(text.encode(errors="replace"), status)


def address(request: Request, path: str | None = None, /, **changes: object) -> str:
    """This page's, or another path with this page's query. A change replaces a parameter, or with None drops it."""
    kept = [(name, value) for name, value in request.query_params.multi_items() if name not in changes]
    query = urlencode([(name, value) for name, value in (*kept, *changes.items()) if value not in (None, "")])
    return (path or quote(request.scope["path"])) + (f"?{query}" if query else "")


def refusal_page(request: Request, status: int, message: str) -> Response:
    if status != 401:
        return render(request, "refusal.html", status, message=message, is_missing=status == 404)
    wanted = address(request)
    if request.method != "GET":  # The page that held the form.
        wanted = own_path(urlsplit(request.headers.get("referer", ""))._replace(scheme="", netloc="").geturl())
    return see_other("/signin" if wanted == "/" else f"/signin?{urlencode({'next': wanted})}")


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
    request.state.caller = await (await service_of(request)).call(caller_with_session, token)


async def _require_session(request: Request) -> None:
    await identify(request)
    if not request.state.caller:
        raise HTTPException(401)
    if request.method not in ("GET", "HEAD"):
        require_own_site(request)
        form = await request.form(max_files=1, max_part_size=MAX_BODY_BYTES)  # The handler gets this same form.
        if not hmac.compare_digest(str(form.get("form_token")).encode(errors="replace"), _form_token(request).encode()):
            raise HTTPException(403, "this form is out of date; go back, reload the page and send it again")


def _form_token(request: Request) -> str:
    return hmac.digest(request.cookies.get(SESSION_COOKIE, "").encode(), b"form", "sha256").hex()
