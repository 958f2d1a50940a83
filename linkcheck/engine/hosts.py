"""What we know of one host: whether asking it is of any use, and whether it wants us to wait."""

import asyncio
from collections.abc import Hashable

from linkcheck.engine.link_check import Check
from linkcheck.engine.pace import Allowance, Pace
from linkcheck.reasons import Finding, Reason
from linkcheck.verdicts.evidence import FetchError
from linkcheck.verdicts.status import CERTIFICATE_FAULTS, SILENCE

ATTEMPTS_TO_BE_DOWN = 3
SEVERAL_LINKS = 3  # So many refused in a row show that the host limits us, and not just that link.
KNOWN_REFUSALS = 100
ANSWER_COUNTS_FOR = 3600  # Seconds for which a host that falls silent is suspected of blocking us.
LONGEST_RATE_LIMIT = 600  # However long a host asks us to stay away, it is tried again after this.

_OF_THE_ORIGIN = SILENCE | CERTIFICATE_FAULTS | {Reason.NETWORK_INTERCEPTED}


class Origin:
    """One scheme and port of a host."""

    __slots__ = ("answered_at", "failing_since", "failures", "finding", "finding_ends", "root_probe")

    def __init__(self) -> None:
        self.answered_at: float | None = None
        self.failing_since = 0.0
        self.failures = 0
        self.finding: Finding | None = None  # What its links get, unfetched.
        self.finding_ends = 0.0
        self.root_probe: asyncio.Task[bool] | None = None  # Finds out whether it has stopped answering.

    def has_answered(self, now: float) -> bool:
        return self.answered_at is not None and now - self.answered_at < ANSWER_COUNTS_FOR

    def condemn(self, finding: Finding, until: float) -> None:
        self.finding, self.finding_ends, self.failures = finding, until, 0


class Host:
    __slots__ = (
        *("_backoff", "_limit", "_limit_ends", "_refused", "_refused_lately", "_throttled_at", "_throttled_since"),
        *("_barred", "address", "name", "origins", "pace"),
    )

    def __init__(self, name: str, allowance: Allowance) -> None:
        self.name = name
        self.address: str | None = None  # Once it is known.
        self.pace = Pace(allowance)
        self.origins: dict[Hashable, Origin] = {}
        self._backoff = 0.0
        self._throttled_at = 0.0
        self._throttled_since: float | None = None
        self._limit: Finding | None = None
        self._limit_ends = 0.0
        self._refused: dict[str, None] = {}  # Targets whose last answer asked us to wait, the latest last.
        self._barred: dict[str, tuple[Finding, float]] = {}  # Those of them that must not be asked for before a time.
        self._refused_lately: set[str] = set()  # Some of those since it last accepted a request.

    def origin(self, check: Check) -> Origin:
        """The one that the check's next request goes to."""
        key = _origin_key(check)
        return self.origins.get(key) or self.origins.setdefault(key, Origin())

    def finding_for(self, check: Check, now: float) -> Finding | None:
        """What a link gets without being fetched."""
        if self._limit_ends > now:
            return self._limit
        if self._barred and (bar := self._barred.get(check.url.target)) and bar[1] > now:
            return bar[0]
        origin = self.origins.get(_origin_key(check))
        return origin.finding if origin and origin.finding_ends > now else None

    def forget_failures(self) -> None:
        self._throttled_since = None
        for origin in self.origins.values():
            origin.failures, origin.finding_ends = 0, 0.0

    def remembered_until(self) -> float:
        bars = (until for _, until in self._barred.values())
        return max(self.pace.next_at + 1, self.pace.paused_until, self._limit_ends, *bars)

    def answered(self, check: Check, now: float) -> None:
        origin = self.origin(check)
        origin.answered_at, origin.failures, origin.finding_ends = now, 0, 0.0

    def failed(self, check: Check, error: FetchError, now: float) -> bool:
        """Returns whether the origin has failed for long enough to be taken as down."""
        origin, reason, began = self.origin(check), error.finding.reason, check.attempts.began
        if error.connected:
            origin.failures = 0
        elif reason is Reason.NO_SUCH_HOST:
            return True
        elif reason in _OF_THE_ORIGIN and not origin.has_answered(now):
            origin.failing_since = min(origin.failing_since, began) if origin.failures else began
            origin.failures += 1
            is_long = now - origin.failing_since >= self.pace.allowance.down_after
            return origin.failures >= ATTEMPTS_TO_BE_DOWN and is_long
        return False

    def condemn(self, check: Check, finding: Finding, now: float) -> None:
        """For a while, the origin's other links get this finding without a request."""
        if finding.reason in SILENCE or finding.reason in CERTIFICATE_FAULTS:
            unfetched = f"{finding.message.rstrip('.')} for other links, so this one was not fetched."
            finding = Finding(finding.reason, unfetched)
        self.origin(check).condemn(finding, now + self.pace.allowance.finding_lasts)

    def accepted(self, check: Check) -> None:
        """It gave an answer that does not ask us to slow down."""
        self._throttled_since, self._backoff = None, 0.0
        self.pace.penalty *= 0.97
        if self._refused:
            self._refused.pop(check.url.target, None)
            self._barred.pop(check.url.target, None)
            self._refused_lately.clear()

    def refuses_only(self, check: Check) -> bool:
        """Notes a request to wait. Returns whether that seems meant for this link, which has had one before."""
        target = check.url.target
        is_repeated = self._refused.pop(target, False) is None
        self._refused[target] = None
        if len(self._refused) > KNOWN_REFUSALS:
            del self._refused[oldest := next(iter(self._refused))]
            self._barred.pop(oldest, None)
        # Links that were refused while others were accepted do not speak for the host.
        if len(self._refused_lately) < SEVERAL_LINKS and not is_repeated:
            self._refused_lately.add(target)
        return is_repeated and len(self._refused_lately) < SEVERAL_LINKS

    def throttled(self, asked: float | None, began: float, now: float, *, may_give_up: bool) -> str | None:
        """Wait as asked, then go slower. Once waiting is of no use, it returns why."""
        pace, allowance = self.pace, self.pace.allowance
        if began >= self._throttled_at:  # Requests that were already under way tell of the same excess.
            self._throttled_at = now
            self._backoff = min(self._backoff * 2 or 1, allowance.patience)
            pace.penalty = min(2 * max(pace.delay, pace.penalty, 0.05), max(pace.delay, 10))
        if self._throttled_since is None or not may_give_up:
            self._throttled_since = now
        if asked is not None and asked > allowance.patience:
            if len(self._refused_lately) >= SEVERAL_LINKS:
                self._limit_ends = now + min(asked, LONGEST_RATE_LIMIT)
            pace.pause(now + min(self._backoff, 1))
            return f"asks us to wait for {asked:,.0f} s"
        if now - self._throttled_since >= allowance.patience:
            self._limit_ends, self._throttled_since = now + allowance.finding_lasts, None
            return f"kept asking us to wait for {allowance.patience:g} s"
        pace.pause(now + (self._backoff if asked is None else asked))
        return None

    def limit(self, check: Check, finding: Finding, asked: float | None, now: float) -> None:
        """What this link gets for as long as was asked, and the others for as long as `throttled` has decided."""
        self._limit = finding
        if asked:
            self._barred[check.url.target] = finding, now + min(asked, LONGEST_RATE_LIMIT)


def _origin_key(check: Check) -> Hashable:
    url = check.url
    return url.scheme, url.host, url.port, check.options_here.connection_options
