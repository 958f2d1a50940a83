"""Pages that only pass a visitor on: by a script that does nothing else, or by a "you are leaving" link."""

import re
from urllib.parse import parse_qsl, unquote

from linkcheck.urls import Url
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.phrases import Words, pattern, phrases
from linkcheck.verdicts.shells import MAX_FORWARDER_WORDS

MAX_SCRIPT = 2500  # Characters.

_GOES = r"""(?:(?:window|document|top|self)\.)*location(?:(?:\.href)?=|\.(?:replace|assign)\()(["'])([^"'\\]+)\1\)?"""
# Matched without white space. Whatever stands in a condition, or in a function that something may call, is left alone.
_ONLY_GOES = re.compile(
    rf"(?:(?:window\.)?(?:setTimeout\(|onload=)(?:function\(\)|\(\)=>)\{{?)?{_GOES};?\}}?(?:,\d{{1,4}}\))?;?"
)
_MAY_GO = re.compile(rb"""location\s*+(?:(?:\.\s*+href\s*+)?=|\.\s*+(?:replace|assign)\s*+\()\s*+["']""")
_SPACE_OUTSIDE_QUOTES = re.compile(r"""("[^"]*"|'[^']*')|\s+|<!--|//-->""")
_HOLDS_LINK = re.compile(r"[?=]https?(?::|%3A)", re.IGNORECASE)


def script_target(page: Page) -> str | None:
    if not page.is_sparse or not _MAY_GO.search(page.reply.body) or not page.outline.has_at_most(MAX_FORWARDER_WORDS):
        return None
    for script in page.new_tree().select("script:not([src], template *)"):
        runs = len(script.text) <= MAX_SCRIPT and script.attr("type") in (None, "", "module", "text/javascript")
        if runs and (found := _ONLY_GOES.fullmatch(_SPACE_OUTSIDE_QUOTES.sub(r"\1", script.text))):
            return found[2]
    return None


def leaving_target(url: Url, page: Page) -> str | None:
    """The address in the link's own query, if the page is there to offer it."""
    if not _HOLDS_LINK.search(url.target) or not page.is_html or not page.outline.is_thin:
        return None
    said = Words(f"{page.outline.title} {page.outline.text}")
    if not (pattern("paths", "leaving").search(url.path) or phrases("paths", "leaving_phrases").found_in(said)):
        return None
    query = url.target.partition("?")[2]
    given = {unquote(query), *(value for _, value in parse_qsl(query))}
    offered = (node.attr("href") or "" for node in page.new_tree().select("a[href]"))
    return next((href for href in offered if href in given and href.lower().startswith("http")), None)
