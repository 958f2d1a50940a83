"""Pages that have nothing to judge until their scripts have run."""

import re

from linkcheck.verdicts.page import Page

MAX_SHELL_WORDS = 12  # "Loading", or a request to turn scripts on.
MAX_FORWARDER_WORDS = 40  # "This page has moved. If nothing happens, follow this link."

_SCRIPT = re.compile(rb"<script|onload\s*=", re.IGNORECASE)
_FORWARDS = re.compile(rb"location(?:\.href)?\s*=[^=]|location\.(?:replace|assign)\s*\(")
_EMPTY_MOUNT = re.compile(rb"""id=["']?(?:root|app|__next|__nuxt)(?:["'][^<>]{0,200})?>\s*</""")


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
