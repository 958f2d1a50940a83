"""Recognises something that answers in the hosts' place: a captive portal, or a proxy that inspects TLS.

Its mark is the same certificate, issuer, redirect or page from hosts that have nothing to do with each other.
"""

import re
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass, field

from cachetools import TTLCache

from linkcheck.engine.link_check import Check, Outcome
from linkcheck.engine.remarks import Remarks
from linkcheck.engine.scheduler import Scheduler
from linkcheck.engine.witnesses import LONG_AGO, Knock, Witness, Witnesses, wait_for
from linkcheck.reasons import Finding, Reason
from linkcheck.verdicts.evidence import KEPT_BYTES, FetchError, Reply, Trouble
from linkcheck.verdicts.paths import same_site
from linkcheck.verdicts.redirects import http_redirect

HOSTS_WITH_ONE_CERTIFICATE = 3  # When no certificate at all can be verified.
HOSTS_WITH_ONE_ISSUER, ISSUER_SHARE = 5, 0.2  # Even when others can.
HOSTS_WITH_ONE_PAGE = 5
RECENT_HOSTS = 200
WAIT_FOR_OTHERS = 2.0  # From the first time that a mark is seen.
WAIT_FOR_ANYONE = 20.0  # Likewise, while no host at all has shown that it gets through.
MARK_LASTS, KNOWN_MARKS = 600, 1000

_LEADS_TO = "leads to"
_TITLE = re.compile(rb"<title[^<>]{0,100}>([^<]{1,200})", re.I)
_PORTAL_WORDS = re.compile(
    rb"wi-?fi|wlan|hotspot|captive|guest (access|network|portal)|(internet|network) access", re.I
)


@dataclass(slots=True)
class Mark:
    first_seen: float
    hosts: set[str] = field(default_factory=set)
    is_ours: bool = False


class Interception:
    def __init__(self, scheduler: Scheduler, knock: Knock, named: Sequence[Witness], remarks: Remarks) -> None:
        self._scheduler, self._clock, self._remarks = scheduler, scheduler.clock, remarks
        secure = [each for each in named if each.url.scheme == "https"]
        self._verified = Witnesses(scheduler, knock, secure, lambda outcome: isinstance(outcome, Reply))
        self._marks: TTLCache[str, Mark] = TTLCache(KNOWN_MARKS, MARK_LASTS, self._clock)
        self._recent: OrderedDict[str, str | None] = OrderedDict()  # Each https host's mark.
        self._ordinary_at = self._portal_at = LONG_AGO

    def observe(self, check: Check, outcome: Outcome) -> None:
        """Marks are counted here, so that outcomes that come together are all known before any is judged."""
        if isinstance(outcome, FetchError):
            if outcome.certificate:
                self._note(check.url.host, outcome.certificate)
                self._mark(outcome.certificate, check)
        elif check.url.scheme != "https":
            if _may_be_a_portals(check, outcome) and (key := self._key_of(check, outcome)):
                self._mark(key, check)
        elif outcome.slow_connect is not None or outcome.address is None:
            self._note(check.url.host, None)
            if not check.chain.hops and not check.options_here.insecure:  # A portal's own page may well be verified.
                self._verified.heard(is_proof=True)
                if outcome.status < 429:
                    self._verified.add(Witness(check, check.url, outcome.address))

    async def explain_failure(self, check: Check, error: FetchError) -> None:
        """Puts another finding in the error if its certificate is not the host's own."""
        if not (key := error.certificate):
            return
        mark, is_issuer = self._mark(key, check), error.finding.reason is Reason.CERTIFICATE_UNTRUSTED
        failed_at = self._clock()
        if not mark.is_ours and not check.is_probe:
            await self._wait_for_others(mark, LONG_AGO if is_issuer else failed_at)
            if is_issuer and len(mark.hosts) >= HOSTS_WITH_ONE_ISSUER:
                mark.is_ours |= list(self._recent.values()).count(key) >= ISSUER_SHARE * len(self._recent)
            if not mark.is_ours and len(mark.hosts) >= HOSTS_WITH_ONE_CERTIFICATE:
                mark.is_ours |= not await self._verified.prove(failed_at)
        if mark.is_ours:
            host = check.url.host
            if is_issuer:
                message = (
                    f"The certificate of {host} comes from an authority that is not trusted here, like many others."
                )
                self._remarks.trouble(check, Trouble.UNKNOWN_AUTHORITY, key)
            else:
                message = f"{host} shows the same wrong certificate as other hosts, so something answers in its place."
                self._remarks.trouble(check, Trouble.PORTAL)
                self._portal_at = self._clock()
            error.finding = Finding(Reason.NETWORK_INTERCEPTED, message)

    async def vet_reply(self, check: Check, reply: Reply) -> None:
        """Raises FetchError if the reply is a portal's."""
        if not _may_be_a_portals(check, reply):
            return
        now = self._clock()
        if (key := self._key_of(check, reply)) is None:
            self._ordinary_at = now
            return
        mark = self._mark(key, check)
        if not mark.is_ours:
            await self._wait_for_others(mark, now, is_http=True)
            if self._is_behind_portal and key.startswith(_LEADS_TO):
                mark.is_ours = True
            elif len(mark.hosts) >= HOSTS_WITH_ONE_PAGE and self._ordinary_at < now:
                if self._verified.all():
                    mark.is_ours |= not await self._verified.prove(now)
                else:
                    mark.is_ours |= now - self._ordinary_at > MARK_LASTS
        if mark.is_ours:
            self._remarks.trouble(check, Trouble.PORTAL)
            message = f"{check.url.host} gives the same answer as unrelated hosts, so something answers in its place."
            raise FetchError(Finding(Reason.NETWORK_INTERCEPTED, message), connected=True)

    def _key_of(self, check: Check, reply: Reply) -> str | None:
        return _landing_of(check, reply) or _title_of(reply, self._is_behind_portal)

    @property
    def _is_behind_portal(self) -> bool:
        return self._portal_at > max(self._verified.heard_at, self._clock() - MARK_LASTS)

    def _note(self, host: str, key: str | None) -> None:
        self._recent[host] = key
        if len(self._recent) > RECENT_HOSTS:
            self._recent.popitem(last=False)

    def _mark(self, key: str, check: Check) -> Mark:
        mark = self._marks.get(key) or self._marks.setdefault(key, Mark(self._clock()))
        if len(mark.hosts) < max(HOSTS_WITH_ONE_ISSUER, HOSTS_WITH_ONE_PAGE) and not check.is_probe:
            mark.hosts.add(check.url.host.removeprefix("www."))
        return mark

    async def _wait_for_others(self, mark: Mark, cleared_since: float, *, is_http: bool = False) -> None:
        """A host that gets through after `cleared_since` shows that there is nothing to wait for."""

        def is_settled() -> bool:
            heard_at = max(self._verified.heard_at, self._ordinary_at if is_http else LONG_AGO)
            if not self._scheduler.is_busy or heard_at >= cleared_since > LONG_AGO:
                return True
            has_company = len(mark.hosts) >= HOSTS_WITH_ONE_PAGE or self._verified.all()
            return bool(has_company) and self._clock() >= mark.first_seen + WAIT_FOR_OTHERS

        await wait_for(self._scheduler, is_settled, mark.first_seen + WAIT_FOR_ANYONE - self._clock())


def _may_be_a_portals(check: Check, reply: Reply) -> bool:
    is_loopback = reply.address is not None and (reply.address.startswith("127.") or reply.address == "::1")
    return check.url.scheme == "http" and not (check.chain.hops or check.is_probe or is_loopback)


def _landing_of(check: Check, reply: Reply) -> str | None:
    kind, to = http_redirect(check.url, reply) or (None, None)
    if kind != "temporary" or to is None or isinstance(to, Finding) or to.host == check.url.host:
        return None
    # Sites of one domain may share a sign-in page. A portal's own name tells it from that.
    is_stranger = not same_site(to.host, check.url.host) or _PORTAL_WORDS.search(to.host.encode())
    return f"{_LEADS_TO} {to.host}{to.path}" if is_stranger else None


def _title_of(reply: Reply, is_behind_portal: bool) -> str | None:
    title = _TITLE.search(reply.body, 0, KEPT_BYTES)
    return f"is called {title[1]!r}" if title and (is_behind_portal or _PORTAL_WORDS.search(title[1])) else None
