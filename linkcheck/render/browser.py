"""Chromium, through scrapy-playwright. This module is imported when the first page is to be rendered."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from copy import copy
from itertools import count
from typing import Any

from playwright.async_api import Error as BrowserError
from playwright.async_api import Page as Tab
from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy.signalmanager import SignalManager
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler as Handler
from scrapy_playwright.page import PageMethod

from linkcheck.engine.link_check import Check, Outcome
from linkcheck.errors import LinkcheckError
from linkcheck.reasons import Finding, Reason
from linkcheck.render.chromium import FEWER_FEATURES, find_chromium
from linkcheck.render.rendering import Rendering
from linkcheck.render.resources import Resources
from linkcheck.verdicts.evidence import Reply

START_WITHIN = 120  # For the browser, and for a tab.
CLOSE_WITHIN = 20

# No name or address resolves, so nothing that escapes interception (WebSocket, WebRTC, updates) can leave.
_NO_NETWORK = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


def _is_news(record: logging.LogRecord) -> bool:
    """When its driver or a tab dies, as on Ctrl-C, Playwright and asyncio log what that did to their callbacks."""
    error = record.exc_info[1] if record.exc_info else None
    is_of_a_listener = record.getMessage().startswith("Error occurred in event listener")
    is_of_a_death = isinstance(error, BrowserError | OSError) or type(error) is Exception
    return not ("while reading from the driver" in str(error) or (is_of_a_listener and is_of_a_death))


class _Seen(Exception):
    """Ends the handler's work early: it would wait for a load event that may never come, and copy the page again."""

    def __init__(self, reply: Reply) -> None:
        self.reply = reply


class Browser:
    def __init__(self, crawler: Crawler, follow: Callable[..., Awaitable[Outcome]]) -> None:
        self._crawler = crawler
        self._resources = Resources(follow)
        self._tabs = asyncio.Semaphore(max(1, crawler.settings.getint("LINKCHECK_RENDER_PAGES")))
        self._handler: Any = None
        self._starting = asyncio.Lock()
        self._has_worked = False
        self._numbers = count()
        for name in ("asyncio", "playwright"):
            logging.getLogger(name).addFilter(_is_news)

    async def render(self, check: Check, reply: Reply) -> Reply | Finding:
        """Raises LinkcheckError if the browser cannot be started at all."""
        async with self._tabs:
            for _ in range(2):
                handler = await self._started()
                try:
                    return await self._open(handler, check, reply)
                except TimeoutError:
                    return Finding(Reason.RENDER_FAILED, "The page's scripts kept the browser busy for too long.")
                except Exception as error:  # The death of Playwright's driver comes as a bare Exception.
                    why = _first_line(error)
                    if not self._has_worked and "BrowserType.launch" in why:
                        raise LinkcheckError(f"Chromium did not start ({why}); see docs/rendering.md") from None
                    # The handler replaces a browser that has died, but not its driver. A tab's crash says "crashed".
                    if "closed" in why and self._handler is handler:
                        await self.close()
        return Finding(Reason.RENDER_FAILED, f"The browser failed twice on this page ({why}).")

    async def close(self) -> None:
        handler, self._handler = self._handler, None
        if handler:
            with suppress(Exception):
                await asyncio.wait_for(handler.close(), CLOSE_WITHIN)

    async def _started(self) -> Any:
        async with self._starting:
            if self._handler is None:
                # The handler starts its driver on `engine_started`, which is long past, so it gets signals of its own.
                own = copy(self._crawler)
                own.signals = SignalManager(own)
                own.settings = Settings(
                    {name: value for name, value in own.settings.items() if name.startswith("PLAYWRIGHT_")}
                )
                own.settings.set("PLAYWRIGHT_LAUNCH_OPTIONS", self._launch_options(), priority="cmdline")
                self._handler = Handler.from_crawler(own)
                await asyncio.shield(own.signals.send_catch_log_async(signals.engine_started))
            return self._handler

    def _launch_options(self) -> dict[str, Any]:
        settings = self._crawler.settings
        given = settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS")
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium has no sandbox for root.
        ours = {"executable_path": find_chromium(settings), "chromium_sandbox": not is_root}
        return ours | given | {"args": [FEWER_FEATURES, *given.get("args", ()), *_NO_NETWORK]}

    async def _open(self, handler: Any, check: Check, reply: Reply) -> Reply:
        """In a context of its own, so that no page sees another's cookies or storage."""
        name = f"rendering-{next(self._numbers)}"
        renderings: list[Rendering] = []  # The handler starts over by itself when a tab dies.

        async def prepare(tab: Tab, _: Request) -> None:
            self._has_worked = True
            limit.reschedule(asyncio.get_running_loop().time() + 2 * check.options.timeout)
            renderings.append(Rendering(check, reply, self._resources))
            with suppress(BrowserError):  # The tab has died, which its navigation reports without a traceback.
                await renderings[-1].prepare(tab)

        async def watch(tab: Tab) -> None:
            raise _Seen(await renderings[-1].watch(tab))

        agent = check.plan.user_agent or check.options.user_agent
        context = {"user_agent": agent, "service_workers": "block", "accept_downloads": False}
        meta = {
            "verbatim_url": True,
            "playwright": True,
            "playwright_context": name,
            "playwright_context_kwargs": context,
            "playwright_include_page": True,
            "playwright_page_init_callback": prepare,
            "playwright_page_goto_kwargs": {"wait_until": "commit", "timeout": 0},
            "playwright_page_methods": [PageMethod(watch)],
        }
        try:
            async with asyncio.timeout(START_WITHIN) as limit:
                await handler.download_request(Request(check.url._replace(userinfo="").shown, meta=meta))
        except _Seen as seen:
            return seen.reply
        finally:
            for rendering in renderings:
                rendering.end()
            if opened := handler.context_wrappers.get(name):
                with suppress(Exception):
                    await asyncio.wait_for(opened.context.close(), CLOSE_WITHIN)
        raise AssertionError("the page was not watched")


def _first_line(error: Exception) -> str:
    return (str(error) or type(error).__name__).splitlines()[0][:200]
