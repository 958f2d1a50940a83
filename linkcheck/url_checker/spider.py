from dataclasses import replace
from functools import cached_property

from linkcheck.engine.frontier import OpenTarget
from linkcheck.engine.link_check import Check, Outcome, Plan
from linkcheck.options import Options
from linkcheck.spiders.check import CheckSpider
from linkcheck.store.targets import Answer
from linkcheck.url_checker.table import STATUS_TYPES, status_type
from linkcheck.urls import DEFAULT_PORTS, Url
from linkcheck.verdicts.evidence import FetchError
from linkcheck.verdicts.inputs import other_forms
from linkcheck.verdicts.redirects import location_of


class UrlCheckerSpider(CheckSpider):
    """Tries all four forms even of a full link, and leaves a redirect's target in the result's `detail`."""

    name = "url-checker"

    def plan_for(self, opened: OpenTarget, forms: list[Url]) -> tuple[Url, Plan]:
        first, plan = super().plan_for(opened, _all_forms(forms))
        return first, plan._replace(rank=_rank, suggests_forms=False)

    def submit(self, opened: OpenTarget, check: Check) -> None:
        if opened.target.address.startswith("http://"):
            check.run_options = self._for_http_links
        super().submit(opened, check)

    @cached_property
    def _for_http_links(self) -> Options:
        return replace(self.crawl.options, written_with_http=True)

    async def answer(self, opened: OpenTarget, check: Check, outcome: Outcome) -> Answer:
        answer = await super().answer(opened, check, outcome)
        if isinstance(outcome, FetchError):
            answer.result.response_ms = round(outcome.seconds * 1000)
        else:
            target = location_of(check.url, outcome)
            answer.result.detail = target.shown if isinstance(target, Url) else None
        return answer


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


def _rank(_: Check, outcome: Outcome) -> int:
    if isinstance(outcome, FetchError):
        return STATUS_TYPES.index(status_type(None, outcome.finding.reason))
    return STATUS_TYPES.index(status_type(outcome.status, None))
