from scrapy import Request
from scrapy.http import Response

from linkcheck.engine.forms import Forms
from linkcheck.scrapy_core.crawl import Component, Crawl
from linkcheck.scrapy_core.requests import open_check_of
from linkcheck.scrapy_core.response import CurlResponse
from linkcheck.verdicts.evidence import FetchError


class VariantMiddleware(Component):
    """Tries a link's other forms. Above retries and redirects, it sees all attempts leave and one return."""

    def __init__(self, crawl: Crawl) -> None:
        self._forms = Forms(crawl.scheduler, crawl.follow)

    async def process_request(self, request: Request) -> Response | None:
        check = open_check_of(request)
        if check is None:
            return None
        if check.plan.other_forms:
            check.best_form, outcome = await self._forms.best(check)
            if isinstance(outcome, FetchError):
                raise outcome
            return CurlResponse.of(request, outcome, check.best_form.url.wire)
        if (failure := check.attempts.last_failure) and self._forms.wants_suggestion(check, failure):
            self._forms.look_for_suggestion(check)
        return None

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        check = open_check_of(request)
        if check and isinstance(exception, FetchError) and self._forms.wants_suggestion(check, exception.finding):
            return request.replace(url=check.url.wire) if await self._forms.suggest(check) else None
        return None
