from collections.abc import AsyncIterator

from scrapy.http import Response
from twisted.python.failure import Failure

from linkcheck.download.check import Check
from linkcheck.download.response import page_of
from linkcheck.items import Result
from linkcheck.net.addresses import AddressRules
from linkcheck.options import Options
from linkcheck.spiders.check import CheckSpider
from linkcheck.spiders.window import Lane
from linkcheck.store.queue import Pending
from linkcheck.url_checker.table import STATUS_TYPES, status_type
from linkcheck.urls import DEFAULT_PORTS, Url
from linkcheck.verdicts.evidence import FetchError
from linkcheck.verdicts.inputs import other_forms
from linkcheck.verdicts.redirects import location_of


class UrlCheckerSpider(CheckSpider):
    """Tries all four forms even of a full link, and leaves a redirect's target in the result's `detail`."""

    name = "url-checker"

    def new_check(self, forms: list[Url], options: Options, rules: AddressRules, priority: int) -> Check:
        check = super().new_check(_all_forms(forms), options, rules, priority)
        check.rank, check.suggest_variants = _rank, False
        return check

    async def parse(self, response: Response, lane: Lane, link: Pending) -> AsyncIterator[Result]:
        target = location_of(response.meta["linkcheck"].url, page_of(response).reply)
        async for result in super().parse(response, lane, link):
            result.detail = target.shown if isinstance(target, Url) else None
            yield result

    async def failed(self, failure: Failure) -> AsyncIterator[Result]:
        async for result in super().failed(failure):
            result.response_ms = round(getattr(failure.value, "seconds", 0) * 1000)
            yield result


def _all_forms(forms: list[Url]) -> list[Url]:
    """https before http, and of each the `www.` form first."""
    given = forms[0]
    if given.scheme == "ftp":
        return forms
    if len(forms) == 1:
        forms = [given, *other_forms(given, keep_port=given.port != DEFAULT_PORTS[given.scheme])]
    # A password that was meant for https is not sent in the clear.
    forms = [url._replace(userinfo="") if (given.scheme, url.scheme) == ("https", "http") else url for url in forms]
    return sorted(forms, key=lambda url: (url.scheme != "https", not url.host.startswith("www.")))


def _rank(_: Check, outcome: Response | FetchError) -> int:
    if isinstance(outcome, FetchError):
        return STATUS_TYPES.index(status_type(None, outcome.finding.reason))
    return STATUS_TYPES.index(status_type(outcome.status, None))
