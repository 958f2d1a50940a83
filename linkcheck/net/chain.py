"""Following redirects: the state of a chain, and its rules."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from linkcheck.items import Hop
from linkcheck.net.fetch import Fetch
from linkcheck.net.hsts import is_upgraded, over_https, strict_hosts_of
from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.redirects import MAX_REDIRECTS, MAX_VISITS, Redirect, http_redirect


class Chain:
    """How far a link has been followed."""

    __slots__ = ("came_from", "cookies", "hops", "seconds", "strict_hosts", "trail", "url")

    def __init__(self, url: Url, came_from: str | None = None, cookies: tuple[str, ...] = ()) -> None:
        self.url = url  # What is asked for next.
        self.trail: tuple[Url, ...] = (url,)  # Every address so far, with that one last.
        self.hops: list[Hop] = []
        self.came_from = came_from  # As in Fetch.
        self.cookies = cookies
        self.seconds = 0.0  # Spent on the hops.
        self.strict_hosts: tuple[str, ...] = ()  # Those on the way that insist on https.

    def upgrade(self) -> None:
        """Goes to https without asking. Chromium reports that as a redirect with this status."""
        self.hops.append(Hop(url=self.url.shown, status=307, kind="permanent"))
        self.url = over_https(self.url)
        self.trail = (*self.trail, self.url)

    def advance(self, redirect: Redirect, reply: Reply) -> Finding | None:
        """Moves on to the redirect's target, or returns why it cannot."""
        kind, to = redirect
        if isinstance(to, Finding):
            return to
        self.strict_hosts += strict_hosts_of(self.url, reply)
        if is_upgraded(to, self.strict_hosts):
            to = over_https(to)
        if len(self.hops) >= MAX_REDIRECTS:
            return Finding(Reason.REDIRECT_LOOP, f"The link redirects more than {MAX_REDIRECTS} times.")
        if self.trail[:-1].count(to) >= MAX_VISITS:
            return Finding(Reason.REDIRECT_LOOP, "The link redirects in a circle.")
        self.hops.append(Hop(url=self.url.shown, status=reply.status, kind=kind))
        self.came_from = reply.address or self.url.host
        self.url, self.trail, self.cookies = to, (*self.trail, to), reply.cookies
        self.seconds += reply.seconds
        return None


async def fetch_to_the_end(
    send: Callable[[Fetch], Awaitable[Reply]],
    fetch: Fetch,
    own_headers: tuple[str, ...] = (),
    vet: Callable[[Url], None] | None = None,
) -> Reply:
    """The last reply of the chain. `own_headers` go to the first origin only; `vet` may raise to refuse a hop."""
    chain = Chain(fetch.url, fetch.came_from, fetch.cookies)
    while True:
        headers = fetch.headers + own_headers if chain.url.origin == fetch.url.origin else fetch.headers
        hop = replace(fetch, url=chain.url, headers=headers, cookies=chain.cookies, came_from=chain.came_from)
        reply = await send(hop)
        if not (redirect := http_redirect(chain.url, reply)):
            return reply
        if why_not := chain.advance(redirect, reply):
            raise FetchError(why_not, connected=True)
        if vet:
            vet(chain.url)
