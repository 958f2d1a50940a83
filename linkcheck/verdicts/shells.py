"""Pages that have nothing to judge until their scripts have run."""

import re

from linkcheck.verdicts.page import Page

MAX_SHELL_WORDS = 12  # "Loading", or a request to turn scripts on.
MAX_FORWARDER_WORDS = 40  # "This page has moved. If nothing happens, follow this link."

_SCRIPT = re.compile(rb"<script|onload\s*=", re.IGNORECASE)
_FORWARDS = re.compile(rb"location(?:\.href)?\s*=[^=]|location\.(?:replace|assign)\s*\(")
_EMPTY_MOUNT = re.compile(rb"""id=["']?(?:root|app|__next|__nuxt)(?:["'][^<>]{0,200})?>\s*</""")
# How a static host's error page hands the address over to an app at the root.
_KEEPS_ADDRESS = re.compile(rb"\.pathname\b|=\s*(?:window\.)?location\.href")
_LOADS_APP = re.compile(rb"""<app-root|<script[^<>]{0,200}(?:type=["']?module|/(?:main|app|bundle|index)[\w.-]*\.js)""")


def needs_browser(page: Page) -> bool:
    """An app's empty shell, or a page that only redirects by script."""
    body = page.reply.body
    if not page.is_html or not 200 <= page.reply.status < 300:
        return False
    has_mount = _EMPTY_MOUNT.search(body)
    if not (page.is_slight or has_mount) or not _SCRIPT.search(body):
        return False
    outline = page.outline
    if has_mount or _FORWARDS.search(body):
        return outline.length <= MAX_FORWARDER_WORDS
    return outline.length <= MAX_SHELL_WORDS and not outline.headings


def has_empty_mount(page: Page) -> bool:
    return not page.reply.rendered and bool(_EMPTY_MOUNT.search(page.reply.body))


def loads_app(page: Page) -> bool:
    return bool(_EMPTY_MOUNT.search(page.reply.body) or _LOADS_APP.search(page.reply.body))


def is_app_behind_404(page: Page) -> bool:
    """Static hosts have no other way to give an app its deep links than to serve it as their error page."""
    body = page.reply.body
    if not _SCRIPT.search(body) or page.is_wordy:
        return False
    hands_over = _KEEPS_ADDRESS.search(body) and (_FORWARDS.search(body) or b".replace(" in body or b"refresh" in body)
    return (
        bool(hands_over or loads_app(page)) and page.outline.has_at_most(MAX_SHELL_WORDS) and not page.outline.headings
    )
