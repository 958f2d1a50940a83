"""What holds for every form: it ends in a redirect, its outcome is shown once, and a double click sends it once."""

import asyncio
import hashlib
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple

from cachetools import TTLCache
from fastapi import HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import RedirectResponse
from pydantic import ValidationError
from starlette.datastructures import FormData, UploadFile

from linkcheck.service.routing import REFUSALS, Handler, explain

SESSION_COOKIE = "linkcheck_session"
REFRESH_HEADER = "x-linkcheck-refresh"  # The page's script is asking, and nobody will read a notice.
DOUBLE_CLICK_SECONDS = 2
NOTICE_SECONDS = 60
MAX_KEPT_CHARACTERS = 100_000_000

_QUOTE_PAIRS = ('""', "''", "“”", "‘’", "„“", "«»")
_LABELS = {
    "failure_text": "A page is broken if it says",
    "max_pages": "Most pages",
    "url": "Address",
    "id": "The selection",
}


class Notice(NamedTuple):
    """For the page that a form's redirect leads to."""

    text: str
    is_problem: bool = False
    details: tuple[str, ...] = ()
    typed: dict[str, str] | None = None  # What to fill the form with again.

    @property
    def size(self) -> int:
        return 1000 + sum(map(len, (*self.details, *(self.typed or {}).values())))


@dataclass
class _Sent:
    digest: bytes
    leads_to: asyncio.Future[str | None] = field(default_factory=asyncio.Future)
    ended: float = float("inf")
    notice: Notice | None = None


# By session. Only the event loop's thread touches them.
_notices: TTLCache[str, Notice] = TTLCache(MAX_KEPT_CHARACTERS, NOTICE_SECONDS, getsizeof=lambda notice: notice.size)
_last_sent: TTLCache[str, _Sent] = TTLCache(10_000, 3600)


def see_other(path: str) -> Response:
    return RedirectResponse(path, 303)


def done(request: Request, path: str, text: str, *details: str, is_problem: bool = False) -> Response:
    """A form's redirect, with a sentence for the page that it leads to."""
    request.state.outcome = Notice(text, is_problem, details)
    return see_other(path)


def own_path(given: object) -> str:
    """Where to go back to. A browser takes //host and /\\host for other sites, and drops tabs and line breaks."""
    is_own = isinstance(given, str) and given[:1] == "/" and given[1:2] not in ("/", "\\") and given.isprintable()
    return str(given) if is_own else "/"


def lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def unquoted_lines(text: str) -> list[str]:
    """People put quotes around a phrase, and do not mean the page to show them."""
    bare = (line[1:-1] if len(line) > 1 and line[0] + line[-1] in _QUOTE_PAIRS else line for line in lines(text))
    return [line.strip() for line in bare if line.strip()]


def with_forms(handle: Handler) -> Handler:
    async def handled(request: Request) -> Response:
        session = request.cookies[SESSION_COOKIE]
        if request.method == "POST":
            return await _take_once(request, session, handle)
        if REFRESH_HEADER not in request.headers:
            request.state.notice = _notices.pop(session, None)
        try:
            return await handle(request)
        except RequestValidationError as error:
            if error.errors()[0]["loc"][0] == "path":
                raise HTTPException(404, "there is no page at this address") from None
            raise HTTPException(400, "this address has a filter or a page number that means nothing here") from None

    return handled


async def _take_once(request: Request, session: str, handle: Handler) -> Response:
    form = await request.form()
    sent, last = _Sent(_digest(request, form)), _last_sent.get(session)
    is_repeat = last and last.digest == sent.digest and monotonic() - last.ended < DOUBLE_CLICK_SECONDS
    if last and is_repeat and (path := await asyncio.shield(last.leads_to)):
        sent, response = last, see_other(path)
    else:
        _last_sent[session], path = sent, None
        try:
            response = await _take(request, form, handle)
            sent.notice = getattr(request.state, "outcome", None)
            if not (sent.notice and sent.notice.is_problem):  # Sending a refused form again does no harm.
                path = response.headers.get("location")
        finally:
            sent.ended = monotonic()
            sent.leads_to.set_result(path)
    if notice := sent.notice:
        _notices[session] = notice
        sent.notice = notice._replace(typed=None)
    return response


async def _take(request: Request, form: FormData, handle: Handler) -> Response:
    try:
        return await handle(request)
    except (ValidationError, RequestValidationError) as error:
        fault = error.errors()[0]
        name = next((part for part in reversed(fault["loc"]) if isinstance(part, str)), "")
        problem = f"{_LABELS.get(name, name.capitalize())}: {fault['msg'].replace('String', 'a line or word')}"
    except REFUSALS as error:
        _, problem = explain(error)
    typed = {name: (value.filename or "") if isinstance(value, UploadFile) else value for name, value in form.items()}
    request.state.outcome = Notice(problem, is_problem=True, typed=typed)
    return see_other(own_path(form.get("back")))


def _digest(request: Request, form: FormData) -> bytes:
    fields = [
        (name, (value.filename, value.size) if isinstance(value, UploadFile) else value)
        for name, value in form.multi_items()
        if name != "back"
    ]
    return hashlib.sha256(ascii((request.scope["path"], fields)).encode()).digest()
