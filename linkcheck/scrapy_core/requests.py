"""Between the engine's checks and Scrapy's requests."""

from typing import Any
from urllib.parse import urlsplit

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from twisted.python.failure import Failure

from linkcheck.engine.link_check import Check
from linkcheck.reasons import Finding, Reason
from linkcheck.scrapy_core.signals import send_if_heard

META_KEY = "linkcheck"
IGNORED = Finding(Reason.EXCLUDED, "A middleware chose not to fetch this link.")


def request_for(check: Check, **arguments: Any) -> Request:
    return Request(check.url.wire, meta={META_KEY: check, "verbatim_url": True}, dont_filter=True, **arguments)


def check_of(request: Request) -> Check | None:
    """None for a request that a user's own component made."""
    return request.meta.get(META_KEY)


def open_check_of(request: Request) -> Check | None:
    """None also once one of its forms stands for it, since that form has been through the middlewares already."""
    check: Check | None = request.meta.get(META_KEY)
    return None if check is None or check.best_form else check


def host_name_of(request: Request) -> str:
    """Whose allowance it counts against."""
    check = check_of(request)
    return request.meta.get("download_slot") or (check.url.host if check else urlsplit(request.url).hostname) or ""


def announce(crawler: Crawler, request: Request) -> bool:
    """For a request that does not pass through Scrapy's scheduler. False if a receiver of the signal refuses it."""
    answers = send_if_heard(crawler, signals.request_scheduled, request=request, dont_log=IgnoreRequest)
    return not answers or not any(
        isinstance(answer, Failure) and isinstance(answer.value, IgnoreRequest) for _, answer in answers
    )
