from scrapy import Request
from scrapy.http import Response

from linkcheck.download.check import Check, unsettled_check_of
from linkcheck.download.response import page_of
from linkcheck.items import Hop
from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.redirects import MAX_REDIRECTS, MAX_VISITS, find_redirect


class RedirectMiddleware:
    """Follows redirects and refreshes, and records each hop."""

    def process_response(self, request: Request, response: Response) -> Request | Response:
        check = unsettled_check_of(request)
        if check is None or not check.follow_redirects or check.finding:
            return response
        page = page_of(response)
        redirect = find_redirect(check.url, page)
        if redirect is None:
            return response
        to = redirect.to
        if isinstance(to, Finding):
            check.finding = to
            return response
        if loop := _loop(check, to):
            check.finding = loop
            return response
        # Headers that a middleware set for one origin must not follow a redirect to another.
        headers = request.headers if to.origin == check.url.origin else None
        reply = page.reply
        check.hops.append(Hop(url=check.url.shown, status=reply.status, kind=redirect.kind))
        check.came_from = reply.address or check.url.host
        check.url, check.cookies, check.last_failure = to, reply.cookies, None
        check.seconds += reply.seconds
        onward = request.replace(url=to.wire, headers=headers, priority=check.priority + 1)
        if to.host != check.link.host:
            onward.meta.pop("download_slot", None)
        return onward


def _loop(check: Check, to: Url) -> Finding | None:
    if len(check.hops) >= MAX_REDIRECTS:
        return Finding(Reason.REDIRECT_LOOP, f"The link redirects more than {MAX_REDIRECTS} times.")
    if sum(hop["url"] == to.shown for hop in check.hops) >= MAX_VISITS:
        return Finding(Reason.REDIRECT_LOOP, "The link redirects in a circle.")
    return None
