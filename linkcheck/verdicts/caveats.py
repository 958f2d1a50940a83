"""Warnings about a link that works."""

import re
from functools import cache
from urllib.parse import unquote

from linkcheck.reasons import Caveat
from linkcheck.urls import Url
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.phrases import load
from linkcheck.verdicts.shells import needs_browser

_FORMAT = re.compile(r"[?&](?:output_?)?format=(\w+)", re.IGNORECASE)
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype\s+html|html|head|body)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_HTML_TAG = re.compile(rb"\s*<(?:!--|title|meta|script|div|h1|p|br)[\s>/]", re.IGNORECASE)


@cache
def _data_files() -> frozenset[str]:
    return frozenset(load("places")["data_files"])


def file_caveat(link: Url, page: Page) -> Caveat | None:
    """Goes by the body, since servers label data as HTML and error pages as data."""
    asked = _FORMAT.search(link.target) if "?" in link.target else None
    if not (link.path.rpartition(".")[2].lower() in _data_files() or (asked and asked[1].lower() in _data_files())):
        return None
    if not page.reply.body:
        return Caveat.EMPTY_FILE if page.reply.complete and link.scheme != "ftp" else None
    return Caveat.PAGE_INSTEAD_OF_FILE if starts_as_page(page.reply.body, labelled_html=page.is_html) else None


def starts_as_page(body: bytes, *, labelled_html: bool) -> bool:
    start = body[:2000]
    return bool(_HTML_START.match(start) or (labelled_html and _HTML_TAG.match(start)))


def lacks_anchor(fragment: str | None, page: Page) -> bool:
    """False wherever we cannot know: the fragment is for a script, or part of the page is unread or yet to be drawn."""
    name = (fragment or "").partition(":~:")[0]
    if not name or name.startswith(("!", "/")) or "=" in name or name.lower() == "top":
        return False
    if not page.is_html or not page.reply.complete or (not page.reply.rendered and needs_browser(page)):
        return False
    # Sites that show their users' Markdown put a prefix on its ids, and scroll there by script.
    wanted = {name, unquote(name), f"user-content-{unquote(name)}"}
    return not any(
        node.id in wanted or (node.tag == "a" and node.attributes.get("name") in wanted)
        for node in page.parse().css("[id], a[name]")
    )
