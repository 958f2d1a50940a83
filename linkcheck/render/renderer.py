"""Which pages go to the browser, and what comes of them."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from scrapy.crawler import Crawler

from linkcheck.engine.link_check import Check, Outcome
from linkcheck.engine.scheduler import Interrupted
from linkcheck.errors import LinkcheckError
from linkcheck.reasons import Finding, Reason
from linkcheck.render.chromium import find_chromium
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.page import MAX_TEXT_BYTES

if TYPE_CHECKING:
    from linkcheck.render.browser import Browser


def wants_browser(check: Check, reply: Reply) -> bool:
    if check.render_mode == "off" or check.notes.finding or reply.status not in (200, 202, 203):
        return False
    reading = reply.read
    is_page = reading.is_html and not reading.redirect and not reading.wall
    return is_page and (check.render_mode != "auto" or reading.needs_browser)


class Renderer:
    def __init__(
        self,
        crawler: Crawler,
        follow: Callable[..., Awaitable[Outcome]],
        read: Callable[[Check, Reply], Awaitable[None]],
        on_no_browser: Callable[[LinkcheckError], None] | None,
    ) -> None:
        self._crawler, self._follow, self._read, self._on_no_browser = crawler, follow, read, on_no_browser
        self._browser: Browser | None = None
        self._renderings: set[asyncio.Task[Reply | Finding]] = set()
        self._interrupted = False

    async def render(self, check: Check, served: Reply) -> Reply | None:
        """None if that failed. The check's notes then say why."""
        if self._interrupted:
            raise Interrupted
        rendering = asyncio.ensure_future(self._in_browser(check, served))
        self._renderings.add(rendering)
        rendering.add_done_callback(self._renderings.discard)
        try:
            outcome = await rendering
        finally:
            if self._interrupted:
                raise Interrupted
        if isinstance(outcome, Finding):
            check.notes.finding = outcome
            return None
        await self._read(check, outcome)
        check.notes.finding = _doubt(check, outcome)
        return outcome

    def interrupt(self) -> None:
        self._interrupted = True
        for rendering in self._renderings:
            rendering.cancel()

    async def close(self) -> None:
        if self._browser:
            await self._browser.close()

    async def _in_browser(self, check: Check, reply: Reply) -> Reply | Finding:
        if not reply.complete and not reply.fault and len(reply.body) < MAX_TEXT_BYTES:  # It was only sampled.
            whole = check.probe(check.url, follows_redirects=False, body_limit=MAX_TEXT_BYTES)
            whole.chain.cookies = check.chain.cookies
            if isinstance(again := await self._follow(whole), Reply) and again.status == reply.status:
                reply = again
        try:
            if self._browser is None:
                find_chromium(self._crawler.settings)  # It names a missing extra, which the import would not.
                from linkcheck.render.browser import Browser

                self._browser = Browser(self._crawler, self._follow)
            return await self._browser.render(check, reply)
        except LinkcheckError as problem:
            if self._on_no_browser:
                self._on_no_browser(problem)
            return Finding(Reason.RENDER_FAILED, f"The page could not be rendered: {problem}.")


def _doubt(check: Check, reply: Reply) -> Finding | None:
    # Each page gets new storage, so a circle that a visitor's browser would leave may be endless for us.
    if reply.script_redirect and check.chain.trail.count(check.url) > 2:
        return Finding(Reason.RENDER_FAILED, "The page's scripts redirect in a circle.")
    if reply.rendered and not reply.complete and reply.read.needs_browser:
        return Finding(Reason.RENDER_FAILED, "The page stayed empty, and not all that it asked for could be loaded.")
    return None
