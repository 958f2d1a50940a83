"""One page in the browser. The browser has no network: the page is handed to it, and so is all that it asks for."""

import asyncio
import re
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from time import monotonic
from typing import Any

from playwright.async_api import Error as BrowserError
from playwright.async_api import Page as Tab
from playwright.async_api import Request, Route

from linkcheck.engine.link_check import Check
from linkcheck.engine.scheduler import Interrupted
from linkcheck.net.cookies import Cookie
from linkcheck.reasons import Finding, Reason
from linkcheck.render.resources import Asked, Resources
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.page import MAX_TEXT_BYTES
from linkcheck.verdicts.redirects import resolve_target
from linkcheck.verdicts.status import may_pass

MAX_REQUESTS = 300
TIMER_SECONDS = 6  # A page's timers are run this far ahead, without waiting for them.
_BEAT = 0.03

_STATIC = ("script", "stylesheet")
_NEEDED = (*_STATIC, "xhr", "fetch")  # Pictures, fonts, frames and beacons add nothing to what a page says.
_ABOUT_THE_WIRE = ("content-encoding", "content-length", "transfer-encoding", "connection", "content-disposition")
_HEADER = re.compile(r"([\w-]+)\s*:\s*([^\0\r\n]*)", re.ASCII)
_SNAPSHOT = files("linkcheck.render").joinpath("snapshot.js").read_text()


class Rendering:
    def __init__(self, check: Check, reply: Reply, resources: Resources) -> None:
        self._check, self._reply, self._resources = check, reply, resources
        self._deadline = monotonic() + check.options.timeout
        self._served = False
        self._requests = 0
        self._leaving_for: str | None = None
        self._missed_something = not reply.complete
        self._open: dict[str, tuple[str, str, float]] = {}  # By DevTools' id: address, kind, start.
        self._fetches: dict[asyncio.Task[Any], float] = {}  # With their starts.

    async def prepare(self, tab: Tab) -> None:
        context = tab.context
        await tab.route("**", self._answer)
        await context.clock.install()
        for cookie in map(Cookie.parse, self._reply.cookies):
            with suppress(BrowserError):  # One that the browser would not have taken from the server either.
                await context.add_cookies([cookie._asdict()])  # type: ignore[list-item]
        # DevTools tells of a request before the script that made it goes on. Playwright's own event may come later.
        tools = await context.new_cdp_session(tab)
        tools.on("Network.requestWillBeSent", self._opened)
        tools.on("Network.loadingFinished", self._ended)
        tools.on("Network.loadingFailed", self._ended)
        await tools.send("Network.enable")

    async def watch(self, tab: Tab) -> Reply:
        """The page once it has come to rest, or as it is when its time is up."""
        for _ in range(TIMER_SECONDS):
            await self._rest(tab)
            if self._leaving_for or monotonic() > self._deadline:
                break
            with suppress(BrowserError):  # A page's own timer may throw.
                await tab.clock.run_for(1000)
        await self._rest(tab)
        if self._leaving_for:
            reply = replace(self._reply, script_redirect=self._leaving_for)
        else:
            reply = self._as_rendered(await tab.evaluate(_SNAPSHOT, MAX_TEXT_BYTES))
        held = await tab.context.cookies()
        jar = (Cookie(each["domain"], each["path"], each["secure"], each["name"], each["value"]) for each in held)
        reply.cookies = tuple(cookie.line.encode().decode("latin-1") for cookie in jar)
        return reply

    def end(self) -> None:
        for fetch in self._fetches:
            fetch.cancel()

    def _as_rendered(self, html: str) -> Reply:
        served, host = self._reply, self._check.url.host
        waiting = any(kind == "script" or f"//{host}" in address for address, kind, _ in self._open.values())
        headers = served.headers | {"content-type": f"{served.media_type or 'text/html'}; charset=utf-8"}
        if served.size is not None:
            headers["content-length"] = str(served.size)
        complete = not (self._missed_something or waiting) and len(html) < MAX_TEXT_BYTES
        return replace(served, headers=headers, body=html.encode(errors="replace"), complete=complete, rendered=True)

    async def _rest(self, tab: Tab) -> None:
        """Until nothing is loading. A request for data that takes half of all the time may never end."""
        calm = 0
        while calm < 2 and not self._leaving_for and monotonic() < self._deadline:
            await asyncio.sleep(_BEAT)
            is_parsed = await tab.evaluate("document.readyState") != "loading"
            lately = monotonic() - self._check.options.timeout / 2
            is_busy = any(kind in _STATIC or began > lately for _, kind, began in self._open.values())
            is_busy |= any(began > lately for began in self._fetches.values())
            calm = calm + 1 if is_parsed and not is_busy else 0

    def _opened(self, event: dict[str, Any]) -> None:
        kind, address = event.get("type", "").lower(), event["request"]["url"]
        if (kind in _NEEDED or (kind == "document" and self._served)) and address.startswith("http"):
            self._open[event["requestId"]] = (address, kind, monotonic())

    def _ended(self, event: dict[str, Any]) -> None:
        self._open.pop(event["requestId"], None)

    async def _answer(self, route: Route, request: Request) -> None:
        with suppress(BrowserError):  # The tab has closed.
            if request.is_navigation_request() and request.frame.parent_frame is None:
                await self._navigate(route, request)
            elif request.resource_type in _NEEDED and (reply := await self._fetch(request)):
                await route.fulfill(status=reply.status, headers=_headers(reply), body=reply.body)
            else:
                await route.abort()
        # A reply that the page never reads is never reported as finished.
        if ended := next((key for key, (address, *_) in self._open.items() if address == request.url), None):
            del self._open[ended]

    async def _navigate(self, route: Route, request: Request) -> None:
        """The crawl itself follows a script's redirect, as it does any other."""
        check, reply = self._check, self._reply
        if not self._served:
            self._served = True
            await route.fulfill(status=reply.status, headers=_headers(reply, cookies=False), body=reply.body)
            return
        is_reload = request.url.partition("#")[0] == check.url.wire
        if request.method != "GET":
            self._missed_something = True  # A link check submits no forms.
        elif not (is_reload and check.url in check.chain.trail[:-1]):
            self._leaving_for = self._leaving_for or request.url
        await route.abort("aborted")

    async def _fetch(self, request: Request) -> Reply | None:
        check, self._requests = self._check, self._requests + 1
        url = resolve_target(check.url, request.url)
        if isinstance(url, Finding) or self._requests > MAX_REQUESTS:
            self._missed_something = True
            return None
        is_static = request.resource_type in _STATIC
        asked = Asked(url, request.method, await request.all_headers(), request.post_data_buffer, is_static)
        fetch = asyncio.ensure_future(self._resources.fetch(asked, check, self._reply.address or check.url.host))
        self._fetches[fetch] = monotonic()
        await asyncio.wait([fetch])
        del self._fetches[fetch]
        if fetch.cancelled() or isinstance(error := fetch.exception(), Interrupted):
            return None
        if isinstance(error, FetchError):
            # A visitor would lack it too if its host is gone, but not if it was slow or we kept it from the page.
            self._missed_something |= error.finding.reason not in (Reason.NO_SUCH_HOST, Reason.REFUSED)
            return None
        reply, source = fetch.result()
        self._missed_something |= not reply.complete or may_pass(reply) or reply.status == 429
        if 300 <= reply.status < 400 or not (is_static or _may_read(reply, source, url, check.url)):
            return None
        return reply


def _may_read(reply: Reply, source: Url, asked: Url, page: Url) -> bool:
    """The browser does not see that a redirect crossed to another origin, so it cannot apply CORS to that."""
    return source.origin in (asked.origin, page.origin) or (
        reply.headers.get("access-control-allow-origin") in ("*", page.origin)
    )


def _headers(reply: Reply, *, cookies: bool = True) -> dict[str, str]:
    headers = {"access-control-allow-origin": "none"}  # Where there is none, Playwright would allow every origin.
    for line in reply.head[1:]:
        if (found := _HEADER.match(line.decode("latin-1"))) and (name := found[1].lower()) not in _ABOUT_THE_WIRE:
            if name != "set-cookie":
                headers[name] = found[2]
            elif cookies:
                headers[name] = f"{headers[name]}\n{found[2]}" if name in headers else found[2]
    return headers
