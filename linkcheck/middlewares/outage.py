"""Keeps the failures of our own network from being held against links."""

from collections.abc import Awaitable
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler

from linkcheck.download.check import Check, unsettled_check_of
from linkcheck.download.network import Network, got_no_packet, may_be_ours
from linkcheck.reasons import Finding, Reason, Verdict
from linkcheck.verdicts.evidence import FetchError


class OutageMiddleware:
    """Sees a failure before the retry middleware does."""

    def __init__(self, crawler: Crawler) -> None:
        self._network = Network.of(crawler)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_exception(self, request: Request, exception: Exception) -> Awaitable[Request | None] | None:
        check = unsettled_check_of(request)
        if check and isinstance(exception, FetchError) and may_be_ours(check, exception):
            return self._weigh(request, check, exception)
        return None

    async def _weigh(self, request: Request, check: Check, error: FetchError) -> Request | None:
        network, reason = self._network, error.finding.reason
        is_last = reason is Reason.NO_SUCH_HOST or not check.retries_left
        outlasted = error.fetched and check.attempt_began < network.recovered_at
        in_doubt = is_last and error.fetched and not check.is_probe and not network.was_up_during(check)
        if outlasted or await network.was_down(last_chance=in_doubt):
            check.last_failure = None
            if not check.is_probe:
                check.retries_left = check.options.retries
            return request.replace(priority=check.priority + 1)
        if network.is_cut_off and got_no_packet(error) and reason.verdict is Verdict.BROKEN:
            message = f"{check.url.host} gave no connection, but nor did any other host, so the fault may be ours."
            error.finding = Finding(Reason.OUR_NETWORK, message)
        return None
