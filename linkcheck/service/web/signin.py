"""Signing in and out of the web page."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import Form, HTTPException, Request, Response

from linkcheck.service.context import TheStore
from linkcheck.service.routing import guarded_router
from linkcheck.service.web.forms import SESSION_COOKIE, own_path, see_other
from linkcheck.service.web.pages import page_router, refusal_page, render, require_own_site
from linkcheck.store import keys

MAX_FORM_BYTES = 10_000

_PROBLEMS = {
    "key": "That key is wrong, expired or revoked.",
    "code": f"That address signs in only once, and within {keys.CODE_SECONDS // 60} minutes.",
}


async def _guard_open_form(request: Request) -> None:
    if request.method == "POST":
        require_own_site(request)
        if int(request.headers.get("content-length", MAX_FORM_BYTES)) >= MAX_FORM_BYTES:
            raise HTTPException(413, "that is too long for a key")


open_router = guarded_router(_guard_open_form, refusal_page, include_in_schema=False)
router = page_router()


@open_router.get("/signin")
def sign_in_form(request: Request, store: TheStore, code: str = "", next: str = "/", refused: str = "") -> Response:
    if code and (token := keys.open_owner_session(store, code)):
        return _signed_in(request, token, next)
    if code:
        is_in = keys.caller_with_session(store, request.cookies.get(SESSION_COOKIE, ""))
        return see_other("/" if is_in else "/signin?refused=code")
    return render(request, "signin.html", problem=_PROBLEMS.get(refused), next=own_path(next))


@open_router.post("/signin")
def sign_in(
    request: Request, store: TheStore, key: Annotated[str, Form()] = "", next: Annotated[str, Form()] = "/"
) -> Response:
    if token := keys.open_session(store, key.strip()):
        return _signed_in(request, token, next)
    return see_other(f"/signin?{urlencode({'refused': 'key', 'next': own_path(next)})}")


@router.post("/signout")
def sign_out(request: Request, store: TheStore) -> Response:
    keys.close_session(store, request.cookies[SESSION_COOKIE])
    response = see_other("/signin")
    response.delete_cookie(SESSION_COOKIE)
    return response


def _signed_in(request: Request, token: str, wanted: str) -> Response:
    response = see_other(own_path(wanted))
    secure = request.scope["scheme"] == "https"
    response.set_cookie(SESSION_COOKIE, token, keys.SESSION_SECONDS, secure=secure, httponly=True, samesite="lax")
    return response
