"""Signing in and out of the web page."""

from typing import Annotated

from fastapi import Form, HTTPException, Request, Response

from linkcheck.service.context import TheStore
from linkcheck.service.routing import guarded_router
from linkcheck.service.web.pages import SESSION_COOKIE, page_router, refusal_page, render, require_own_site, see_other
from linkcheck.store import keys

MAX_FORM_BYTES = 10_000


async def _guard_open_form(request: Request) -> None:
    if request.method == "POST":
        require_own_site(request)
        if int(request.headers.get("content-length", MAX_FORM_BYTES)) >= MAX_FORM_BYTES:
            raise HTTPException(413, "that is too long for a key")


open_router = guarded_router(_guard_open_form, refusal_page, include_in_schema=False)
router = page_router()


@open_router.get("/signin")
def sign_in_form(request: Request) -> Response:
    return render(request, "signin.html", refused=False)


@open_router.post("/signin")
def sign_in(request: Request, store: TheStore, key: Annotated[str, Form()] = "") -> Response:
    token = keys.open_session(store, key.strip())
    if token is None:
        return render(request, "signin.html", 403, refused=True)
    response = see_other("/")
    secure = request.scope["scheme"] == "https"
    response.set_cookie(SESSION_COOKIE, token, keys.SESSION_SECONDS, secure=secure, httponly=True, samesite="lax")
    return response


@router.post("/signout")
def sign_out(request: Request, store: TheStore) -> Response:
    keys.close_session(store, request.cookies[SESSION_COOKIE])
    response = see_other("/signin")
    response.delete_cookie(SESSION_COOKIE)
    return response
