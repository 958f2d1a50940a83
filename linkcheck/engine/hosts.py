"""What we know of one host: whether asking it is of any use, and whether it wants us to wait."""

import asyncio
from collections.abc import Hashable

from linkcheck.engine.link_check import Check
from linkcheck.engine.pace import Allowance, Pace
from linkcheck.reasons import Finding, Reason
from linkcheck.verdicts.evidence import FetchError
from linkcheck.verdicts.status import CERTIFICATE_FAULTS, SILENCE

ATTEMPTS_TO_BE_DOWN = 3
ANSWER_COUNTS_FOR = 3600  # Seconds for which a host that falls silent is suspected of blocking us.
LONGEST_RATE_LIMIT = 600  # However long a host asks us to stay away, it is tried again after this.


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
    __slots__ = ("_backoff", "_limit", "_limit_ends", "_throttled_at", "_throttled_since", "name", "origins", "pace")

    def __init__(self, name: str, allowance: Allowance) -> None:
        self.name = name
        self.pace = Pace(allowance)
        self.origins: dict[Hashable, Origin] = {}
        self._backoff = 0.0
        self._throttled_at = 0.0
        self._throttled_since: float | None = None
        self._limit: Finding | None = None
        self._limit_ends = 0.0

    def origin(self, check: Check) -> Origin:
        """The one that the check's next request goes to."""
        key = _origin_key(check)
        return self.origins.get(key) or self.origins.setdefault(key, Origin())

    def finding_for(self, check: Check, now: float) -> Finding | None:
        """What a link gets without being fetched."""
        if self._limit_ends > now:
            return self._limit
        origin = self.origins.get(_origin_key(check))
        return origin.finding if origin and origin.finding_ends > now else None

    def forget_failures(self) -> None:
        for origin in self.origins.values():
            origin.failures, origin.finding_ends = 0, 0.0

    def remembered_until(self) -> float:
        return max(self.pace.next_at + 1, self.pace.paused_until, self._limit_ends)

    def answered(self, check: Check, now: float) -> None:
        origin = self.origin(check)
        origin.answered_at, origin.failures, origin.finding_ends = now, 0, 0.0

    def failed(self, check: Check, error: FetchError, now: float) -> bool:
        """Returns whether the origin is now taken to be down."""
        origin, (reason, message, _) = self.origin(check), error.finding
        allowance, began = self.pace.allowance, check.attempts.began
        if error.connected:
            origin.failures = 0
        elif reason is Reason.NO_SUCH_HOST:
            origin.condemn(error.finding, now + allowance.finding_lasts)
            return True
        elif (reason in SILENCE or reason in CERTIFICATE_FAULTS) and not origin.has_answered(now):
            origin.failing_since = min(origin.failing_since, began) if origin.failures else began
            origin.failures += 1
            if origin.failures >= ATTEMPTS_TO_BE_DOWN and now - origin.failing_since >= allowance.down_after:
                unfetched = f"{message.rstrip('.')} for other links, so this one was not fetched."
                origin.condemn(Finding(reason, unfetched), now + allowance.finding_lasts)
                return True
        return False

    def accepted(self) -> None:
        """It gave an answer that does not ask us to slow down."""
        self._throttled_since, self._backoff = None, 0.0
        self.pace.penalty *= 0.97

    def throttled(self, asked: float | None, began: float, now: float) -> Finding | None:
        """Wait as asked, then go slower. Returns a finding once waiting is of no use."""
        pace, allowance = self.pace, self.pace.allowance
        if began >= self._throttled_at:  # Requests that were already under way tell of the same excess.
            self._throttled_at = now
            self._backoff = min(self._backoff * 2 or 1, allowance.patience)
            pace.penalty = min(2 * max(pace.delay, pace.penalty, 0.05), max(pace.delay, 10))
        if self._throttled_since is None:
            self._throttled_since = now
        if asked is not None and asked > allowance.patience:
            return self._give_up(f"asks us to wait for {asked:,.0f} s", now + min(asked, LONGEST_RATE_LIMIT))
        if now - self._throttled_since >= allowance.patience:
            return self._give_up(f"kept asking us to wait for {allowance.patience:g} s", now + allowance.finding_lasts)
        pace.pause(now + (self._backoff if asked is None else asked))
        return None

    def _give_up(self, why: str, until: float) -> Finding:
        self._limit = Finding(Reason.RATE_LIMITED, f"{self.name} limits our rate and {why}.")
        self._limit_ends, self._throttled_since = until, None
        return self._limit


def _origin_key(check: Check) -> Hashable:
    url = check.url
    return url.scheme, url.host, url.port, check.options_here.connection_options
