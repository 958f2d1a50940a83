"""The condition that fires when a Google sheet has been edited and then left alone."""

import asyncio
import csv
import hashlib
import io
import re
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import parse_qs, quote, unquote, urlsplit

from linkcheck.watch.conditions.outside import Lookup, dig, json_of
from linkcheck.watch.visit import CannotTell

POPULARITY = 1000  # Someone is waiting for their edit to show.

Rows = Iterable[Iterable[Any]]


class Tab(NamedTuple):
    """With neither a gid nor a title, the first tab."""

    file: str
    gid: str | None
    title: str | None


async def check_google_spreadsheet_updated(lookup: Lookup) -> bool:
    lookup.popularity = POPULARITY
    read = _read_with_account if lookup.settings["google_account"] else _read_shared
    digest = await asyncio.to_thread(_digest, await read(lookup, _tab_of(lookup.url)))
    state = lookup.state
    if digest != state.get("seen"):
        state.update(seen=digest, since=lookup.now)
    if digest == state.get("told"):
        return False
    wait = state["since"] + lookup.options["still_for"] - lookup.now
    if wait > 0:
        raise CannotTell("The sheet has changed, and will be read again to see that it is still.", again_in=wait)
    state["told"] = digest
    return True


def _tab_of(url: str) -> Tab:
    parts = urlsplit(url)
    if not (found := re.search(r"/d/(?!e/)([A-Za-z0-9_-]+)", parts.path)):
        raise CannotTell("The link names no sheet: it needs the address that the sheet has while it is edited.")
    if gid := dig(parse_qs(parts.fragment or parts.query), "gid", 0):
        return Tab(found[1], gid, None)
    return Tab(found[1], None, unquote(parts.fragment) or None)


def _digest(rows: Rows) -> str:
    """Of each filled cell and its place, so that empty margins do not count and a move to the next cell does."""
    digest = hashlib.sha256()
    for number, row in enumerate(rows):
        if cells := [(column, str(cell)) for column, cell in enumerate(row) if cell != ""]:
            digest.update(repr((number, cells)).encode())
    return digest.hexdigest()[:32]


async def _read_shared(lookup: Lookup, tab: Tab) -> Rows:
    """An export picks a tab only by gid, so a title is looked for in the whole workbook."""
    api = lookup.api("Google Sheets")
    query = "format=xlsx" if tab.title else "format=csv" + (f"&gid={quote(tab.gid)}" if tab.gid else "")
    reply = await api.request(f"{lookup.settings['google_docs_url']}/spreadsheets/d/{tab.file}/export?{query}")
    # A private sheet can come back as a sign-in page with status 200.
    if reply.status in (401, 403) or (reply.status == 200 and reply.media_type == "text/html"):
        raise CannotTell("The sheet is not shared by link, and the application's settings name no service account.")
    if reply.status != 200:
        raise api.refusal(reply, "there is no such sheet or tab." if reply.status in (400, 404, 410) else None)
    if tab.title:
        return await asyncio.to_thread(_workbook_tab, reply.body, tab.title)
    return csv.reader(io.StringIO(reply.body.decode("utf-8-sig", "replace"), newline=""))


def _workbook_tab(workbook: bytes, title: str) -> Rows:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_filelike(io.BytesIO(workbook))
    # Excel's format has no room for these characters in a tab's name, or for more than 31.
    for name in (title, re.sub(r"[\\/?*\[\]:]", "", title)[:31]):
        if name in book.sheet_names:
            return book.get_sheet_by_name(name).to_python(skip_empty_area=False)
    raise _no_such_tab()


async def _read_with_account(lookup: Lookup, tab: Tab) -> Rows:
    title = tab.title
    if title is None:
        sheets = (await _ask(lookup, f"{tab.file}?fields=sheets.properties(sheetId,title)")).get("sheets", [])
        tabs = (sheet["properties"] for sheet in sheets)
        title = next((each["title"] for each in tabs if tab.gid in (None, str(each.get("sheetId", 0)))), None)
    if title is None:
        raise _no_such_tab()
    whole_tab = "'" + title.replace("'", "''") + "'"
    rows: Rows = (await _ask(lookup, f"{tab.file}/values/{quote(whole_tab, safe='')}")).get("values", [])
    return rows


async def _ask(lookup: Lookup, path: str) -> dict[str, Any]:
    api, settings = lookup.api("Google Sheets"), lookup.settings
    token = await api.token(lambda: api.request(settings["google_token_url"], form=settings["google_account"].grant()))
    url = f"{settings['google_sheets_url']}/v4/spreadsheets/{path}"
    reply = await api.request(url, {"Authorization": f"Bearer {token}"})
    said = json_of(reply)
    if reply.status == 200 and said:
        return said
    if reply.status == 401:
        api.forget_token()
    why = dig(said, "error", "message")
    raise _no_such_tab() if str(why).startswith("Unable to parse range") else api.refusal(reply, why)


def _no_such_tab() -> CannotTell:
    return CannotTell("The sheet has no such tab.")
