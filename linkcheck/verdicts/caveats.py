"""Warnings about a link that works."""

import re
from functools import cache
from urllib.parse import unquote

from linkcheck.reasons import Caveat
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.phrases import load
from linkcheck.verdicts.shells import needs_browser
from linkcheck.verdicts.sites import script_finds_anchor

_FORMAT = re.compile(r"[?&](?:output_?)?format=(\w+)", re.IGNORECASE)
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype\s+html|html|head|body)[\s>]",
    re.IGNORECASE | re.DOTALL,
)
_HTML_TAG = re.compile(rb"\s*<(?:!--|title|meta|script|div|h1|p|br)[\s>/]", re.IGNORECASE)


@cache
def _data_files() -> frozenset[str]:
    return frozenset(load("paths")["data_files"])


def file_caveat(link: Url, reply: Reply) -> Caveat | None:
    """Goes by the body, since servers label data as HTML and error pages as data."""
    asked = _FORMAT.search(link.target) if "?" in link.target else None
    if not (link.path.rpartition(".")[2].lower() in _data_files() or (asked and asked[1].lower() in _data_files())):
        return None
    if not reply.body:
        return Caveat.EMPTY_FILE if reply.complete and link.scheme != "ftp" else None
    return Caveat.PAGE_INSTEAD_OF_FILE if starts_as_page(reply.body, labelled_html=reply.read.is_html) else None


def starts_as_page(body: bytes, *, labelled_html: bool) -> bool:
    start = body[:2000]
    return bool(_HTML_START.match(start) or (labelled_html and _HTML_TAG.match(start)))


def anchors_of(page: Page) -> frozenset[str] | None:
    """None if part of the page is unread, or yet to be drawn."""
    if not page.is_html or not page.reply.complete or (not page.reply.rendered and needs_browser(page)):
        return None
    tree = page.new_tree()
    ids = (node.attr("id") for node in tree.select("[id]"))
    return frozenset(filter(None, (*ids, *(node.attr("name") for node in tree.select("a[name]")))))


def lacks_anchor(fragment: str | None, anchors: frozenset[str] | None, host: str = "") -> bool:
    """False wherever we cannot know, as for a fragment that is meant for a script."""
    name = (fragment or "").partition(":~:")[0]
    if anchors is None or not name or name.startswith(("!", "/")) or "=" in name or name.lower() == "top":
        return False
    # Sites that show their users' Markdown put a prefix on its ids, and scroll there by script.
    if not anchors.isdisjoint((name, unquote(name), f"user-content-{unquote(name)}")):
        return False
    return not (host and script_finds_anchor(host, unquote(name), anchors))
