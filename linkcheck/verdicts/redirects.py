"""Where a reply sends a visitor next."""

import re
from typing import NamedTuple
from urllib.parse import quote

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import OtherScheme, Url, parse_url
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.forwarders import leaving_target, script_target
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.status import REDIRECT_KINDS
from linkcheck.verdicts.walls import find_wall

MAX_REDIRECTS = 20
MAX_VISITS = 3  # A link may come back to one address to try its cookies; more often than this is a loop.

# A browser refuses to be sent to these. Other schemes open an app, which we cannot check.
_UNSAFE_SCHEMES = frozenset({"file", "data", "javascript", "about", "blob", "chrome", "view-source", "gopher", "dict"})


class Redirect(NamedTuple):
    kind: str
    to: Url | Finding  # A finding if it cannot be followed.


def find_redirect(url: Url, page: Page) -> Redirect | None:
    reply = page.reply
    if reply.script_redirect:
        return Redirect("script", resolve_target(url, reply.script_redirect))
    if reply.status in REDIRECT_KINDS:
        return http_redirect(url, reply)
    if 200 <= reply.status < 300 and page.refresh and not find_wall(page):
        to = resolve_target(url, page.refresh)
        # A page that reloads itself, opens an app or names no usable address is still there to be read.
        if isinstance(to, Url) and (to.wire != url.wire):
            return Redirect("meta_refresh", to)
    return None


def find_forward(url: Url, page: Page) -> Redirect | None:
    """For a page with a good status that is not known to be a stand-in."""
    if page.reply.rendered or not (target := script_target(page)):
        kind, target = "leaving_page", leaving_target(url, page)
    else:
        kind = "script"
    to = resolve_target(url, target) if target else None
    return Redirect(kind, to) if isinstance(to, Url) and to.wire != url.wire else None


def http_redirect(url: Url, reply: Reply) -> Redirect | None:
    target = location_of(url, reply) if reply.status in REDIRECT_KINDS else None
    return Redirect(REDIRECT_KINDS[reply.status], target) if target else None


def location_of(url: Url, reply: Reply) -> Url | Finding | None:
    if not (location := reply.headers.get("location")):
        return None
    # Browsers pass a header's raw bytes on as they came, whatever their encoding.
    return resolve_target(url, re.sub("[\x80-\xff]+", lambda raw: quote(raw[0], encoding="latin-1"), location))


def resolve_target(url: Url, location: str) -> Url | Finding:
    try:
        to = parse_url(location, url.wire)
    except OtherScheme as other:
        scheme = str(other)[:40]
        if scheme in _UNSAFE_SCHEMES:
            return Finding(Reason.BAD_REDIRECT, f"The server redirects to a {scheme}: address, which browsers refuse.")
        return Finding(Reason.NOT_A_WEB_LINK, f"The server redirects to a {scheme}: link, which is not checked.")
    except ValueError:
        return Finding(Reason.BAD_REDIRECT, "The server redirects to something that is not a valid address.")
    userinfo = to.userinfo or (url.userinfo if to.origin == url.origin else "")
    return to._replace(userinfo=userinfo, fragment=url.fragment if to.fragment is None else to.fragment)
