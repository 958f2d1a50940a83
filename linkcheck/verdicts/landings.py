"""Redirects that may not lead to what the link named: to a front page, a catch-all, or a domain's new owner."""

import re

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.doubts import Doubt, Test
from linkcheck.verdicts.page import Page
from linkcheck.verdicts.paths import falls_back, is_home, loses_name, same_site, segments, site_of
from linkcheck.verdicts.phrases import Words, load, pattern, phrases

MIN_SPAM_PHRASES = 3

FALLS_BACK = Finding(Reason.SOFT_404, "The link is redirected to the same page as a made-up link.")
_CATCH_ALL = Finding(Reason.CATCH_ALL, "The link is redirected to the same notice or gate as a made-up link.")
_NO_SUCH_SITE = Finding(Reason.CATCH_ALL, "The link is redirected to the same page as a made-up name beside its host.")
_ASKS_SOMETHING = re.compile(rb"""method\s*=\s*["']?post|type\s*=\s*["']?password""", re.IGNORECASE)


def find_catch_all(link: Url, landed: Url, page: Page) -> Doubt | None:
    """For a link that was redirected."""
    if falls_back(link, landed):
        return Doubt(FALLS_BACK, test=Test.SAME_LANDING)
    if is_home(link):
        return Doubt(_NO_SUCH_SITE, test=Test.MADE_UP_HOST) if _leaves_its_platform(link, landed) else None
    if not loses_name(link, landed):
        return None
    if page.reply.media_type.startswith("image/"):
        return Doubt(FALLS_BACK, test=Test.SAME_LANDING)
    if not page.is_html:
        return None
    if link.host != landed.host:
        # A gate that we cannot read catches live links too.
        may_be_gate = page.outline.is_thin or _ASKS_SOMETHING.search(page.reply.body)
        return Doubt(_CATCH_ALL if may_be_gate else FALLS_BACK, test=Test.SAME_LANDING)
    is_shallower = (
        len(segments(landed)) < len(segments(link)) or link.path.rpartition(".")[2] in load("paths")["data_files"]
    )
    if is_shallower and page.is_sparse and page.outline.is_thin:
        return Doubt(_CATCH_ALL, test=Test.SAME_LANDING)
    return None


def _leaves_its_platform(link: Url, landed: Url) -> bool:
    """A subdomain leads to the site that it is under, as those of deleted blogs and shops do."""
    name, _, parent = link.host.partition(".")
    if link.host == landed.host.removeprefix("www.") or "." not in parent or link.host_is_address:
        return False
    is_alias = pattern("paths", "alias_host").fullmatch(name)
    return not is_alias and link.host != landed.host and f".{parent}".endswith(f".{site_of(landed.host)}")


def find_takeover(link: Url, landed: Url, page: Page) -> Finding | Doubt | None:
    """Lapsed domains are bought for their links, and sent to gambling and the like."""
    spam = phrases("placeholders", "spam")
    if not spam.found_in(page.glance) or same_site(link.host, landed.host):
        return None
    outline, old, new = page.outline, link.host + link.path.lower(), site_of(landed.host).partition(".")[0]
    if new in old or any(stem in old for stem in load("placeholders")["spam_names"]):
        return None  # The link says what it leads to.
    said = Words(f"{outline.title} {outline.text[:2000]}")
    if not spam.found_in(Words(outline.title)) or len(spam.found_in(said)) < MIN_SPAM_PHRASES:
        return None
    finding = Finding(Reason.TAKEN_OVER, f"The domain now leads to gambling or the like at {landed.host}.")
    # A short link may be meant to lead there; then a made-up one does not.
    return finding if is_home(link) else Doubt(finding, test=Test.SAME_SITE)
