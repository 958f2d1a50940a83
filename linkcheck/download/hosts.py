"""What we know of one host: how fast it may be asked, and whether asking is of any use."""

from __future__ import annotations

import random
from bisect import bisect_left, insort
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.status import CERTIFICATE_FAULTS, SILENCE

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

NEVER = float("inf")
ATTEMPTS_TO_BE_DOWN = 3
ANSWER_COUNTS_FOR = 3600  # Seconds for which a host that falls silent is suspected of blocking us.
LONGEST_RATE_LIMIT = 600  # However long a host asks us to stay away, it is tried again after this.
MAX_CATCH_UP = 0.025
MAX_LATE_ARRIVAL = 0.1
SHARING_WAIT = 0.3  # How long a request waits for one of its host's connections before it opens another.


@dataclass(frozen=True, slots=True)
class Manners:
    """The settings that govern a host."""

    concurrency: int
    delay: float
    jitter: float
    start_delay: float
    max_delay: float
    target_concurrency: float | None  # None turns AutoThrottle off.
    down_after: float
    patience: float
    finding_lasts: float

    @classmethod
    def from_settings(cls, settings: BaseSettings, slot: dict[str, Any]) -> Self:
        throttled = settings.getbool("AUTOTHROTTLE_ENABLED")
        delay = float(slot.get("delay", settings.getfloat("DOWNLOAD_DELAY")))
        start_delay = settings.getfloat("AUTOTHROTTLE_START_DELAY") if throttled and "delay" not in slot else 0
        return cls(
            concurrency=max(1, int(slot.get("concurrency", settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN")))),
            delay=delay,
            jitter=float(slot.get("jitter", settings.getfloat("DOWNLOAD_DELAY_JITTER"))),
            start_delay=max(delay, start_delay),
            max_delay=settings.getfloat("AUTOTHROTTLE_MAX_DELAY"),
            target_concurrency=(settings.getfloat("AUTOTHROTTLE_TARGET_CONCURRENCY") or None) if throttled else None,
            down_after=settings.getfloat("LINKCHECK_HOST_DOWN_AFTER"),
            patience=settings.getfloat("LINKCHECK_RATE_LIMIT_PATIENCE"),
            finding_lasts=settings.getfloat("LINKCHECK_FINDING_LASTS"),
        )


class Pace:
    """When a host's next request may start. All times are on the monotonic clock."""

    __slots__ = (
        "_latency",
        "_quickest",
        "_sent",
        "_sharing_until",
        "active",
        "delay",
        "manners",
        "next_at",
        "one_at_a_time",
        "paused_until",
        "penalty",
    )

    def __init__(self, manners: Manners) -> None:
        self.manners = manners
        self.active = 0
        self.delay = manners.start_delay
        self.penalty = 0.0  # A longer delay, which a 429 earns and successes wear down.
        self.next_at = 0.0
        self.paused_until = 0.0
        self._sharing_until = 0.0
        self._latency = 0.0
        self._quickest = NEVER
        self.one_at_a_time = False
        self._sent: list[float] = []

    def ready_at(self, now: float) -> float:
        """NEVER if a running request has to end first."""
        manners = self.manners
        if self.active >= (1 if self.one_at_a_time else manners.concurrency):
            return NEVER
        at = max(self.next_at, self.paused_until, self._sharing_until)
        # Requests that start evenly can still arrive in a bunch, behind a slow handshake. So the allowance is also
        # counted on the times at which they were really sent.
        if manners.delay and not manners.jitter and (allowance := int(1.000001 / manners.delay)) > manners.concurrency:
            del self._sent[: bisect_left(self._sent, now - 1)]
            if (excess := len(self._sent) + self.active - allowance) >= 0:
                at = max(at, self._sent[excess] + 1)
        return at

    def start(self, now: float) -> None:
        overdue = self._sharing_until > 0  # The wait ran out and none has ended since: the host is simply slow.
        self.active += 1
        delay = max(self.delay, self.penalty)
        # Enough are under way to cover the host's latency. If none ends in time it is we who lag, and a further
        # connection would only add a handshake to that.
        if delay and self.active > 1.5 * self._latency / delay and not overdue:
            self._sharing_until = now + SHARING_WAIT
        if jitter := self.manners.jitter:
            delay *= max(0.0, 1 + random.uniform(-jitter, jitter))
        # A timer that fires late must not slow the host's whole queue, so some of the lost time is made up.
        late = now - self.next_at
        self.next_at = now + delay - (min(late, delay / 2, MAX_CATCH_UP) if 0 < late < 0.25 else 0)

    def end(self, sent_at: float | None) -> None:
        self.active -= 1
        self._sharing_until = 0.0
        if sent_at is not None:
            insort(self._sent, sent_at)
            del self._sent[:-1000]

    def charge(self, requests: int, now: float) -> None:
        """Makes up for requests that were sent without a turn of their own."""
        self.next_at = max(self.next_at, now) + requests * max(self.delay, self.penalty)

    def set(self, delay: float | None, concurrency: int | None) -> None:
        """The user's own pace for this host."""
        if delay is not None:
            self.manners, self.delay = replace(self.manners, delay=delay), delay
        if concurrency is not None:
            self.manners = replace(self.manners, concurrency=concurrency)

    def arrival(self, reply: Reply) -> float | None:
        """When the host took the request up. One that answered later than it can may have been slow to look."""
        self._quickest = min(self._quickest, reply.waited)
        return reply.sent_at and reply.sent_at + min(reply.waited - self._quickest, MAX_LATE_ARRIVAL)

    def pause(self, until: float) -> None:
        self.paused_until = max(self.paused_until, until)

    def adapt(self, reply: Reply) -> None:
        """AutoThrottle's rule, except that a redirect or a 404 may lower the delay too: lists are full of them."""
        manners = self.manners
        self._latency = max(reply.latency or 0, 0.9 * self._latency)
        if manners.target_concurrency is None or reply.latency is None:
            return
        target = reply.latency / manners.target_concurrency
        delay = max(manners.delay, min(max(target, (self.delay + target) / 2), manners.max_delay))
        if reply.status < 429 or delay > self.delay:
            self.delay = delay


class Origin:
    """One scheme and port of a host."""

    __slots__ = ("answered_at", "failing_since", "failures", "finding", "finding_ends", "recall", "variant")

    def __init__(self) -> None:
        self.answered_at: float | None = None
        self.failing_since = 0.0
        self.failures = 0
        self.finding: Finding | None = None  # What its links get, unfetched.
        self.finding_ends = 0.0
        self.recall: Any = None  # The retry middleware's task.
        self.variant: Any = None  # The variant middleware's.

    def has_answered(self, now: float) -> bool:
        return self.answered_at is not None and now - self.answered_at < ANSWER_COUNTS_FOR

    def condemn(self, finding: Finding, until: float) -> None:
        self.finding, self.finding_ends, self.failures = finding, until, 0


class Host:
    __slots__ = ("_backoff", "_limit", "_limit_ends", "_throttled_at", "_throttled_since", "name", "origins", "pace")

    def __init__(self, name: str, manners: Manners) -> None:
        self.name = name
        self.pace = Pace(manners)
        self.origins: dict[tuple[str, str, int, Hashable], Origin] = {}
        self._backoff = 0.0
        self._throttled_at = 0.0
        self._throttled_since: float | None = None
        self._limit: Finding | None = None
        self._limit_ends = 0.0

    def origin(self, url: Url, way: Hashable = None) -> Origin:
        """`way` is `Options.way`: with another proxy, say, the same origin may fare otherwise."""
        key = (url.scheme, url.host, url.port, way)
        return self.origins.get(key) or self.origins.setdefault(key, Origin())

    def finding_for(self, url: Url, now: float, way: Hashable = None) -> Finding | None:
        """What a link gets without being fetched."""
        if self._limit_ends > now:
            return self._limit
        origin = self.origins.get((url.scheme, url.host, url.port, way))
        return origin.finding if origin and origin.finding_ends > now else None

    def remembered_until(self) -> float:
        return max(self.pace.next_at + 1, self.pace.paused_until, self._limit_ends)

    def answered(self, url: Url, now: float, way: Hashable = None) -> None:
        origin = self.origin(url, way)
        origin.answered_at, origin.failures, origin.finding_ends = now, 0, 0.0

    def failed(self, url: Url, error: FetchError, began: float, now: float, way: Hashable = None) -> bool:
        """Returns whether the origin is now taken to be down."""
        origin, (reason, message, _) = self.origin(url, way), error.finding
        manners = self.pace.manners
        if error.connected:
            origin.failures = 0
        elif reason is Reason.NO_SUCH_HOST:
            origin.condemn(error.finding, now + manners.finding_lasts)
            return True
        elif (reason in SILENCE or reason in CERTIFICATE_FAULTS) and not origin.has_answered(now):
            origin.failing_since = min(origin.failing_since, began) if origin.failures else began
            origin.failures += 1
            if origin.failures >= ATTEMPTS_TO_BE_DOWN and now - origin.failing_since >= manners.down_after:
                unfetched = f"{message.rstrip('.')} for other links, so this one was not fetched."
                origin.condemn(Finding(reason, unfetched), now + manners.finding_lasts)
                return True
        return False

    def accepted(self) -> None:
        """It gave an answer that does not ask us to slow down."""
        self._throttled_since, self._backoff = None, 0.0
        self.pace.penalty *= 0.97

    def throttled(self, asked: float | None, began: float, now: float) -> Finding | None:
        """Wait as asked, then go slower. Returns a finding once waiting is of no use."""
        pace, manners = self.pace, self.pace.manners
        if began >= self._throttled_at:  # Requests that were already under way tell of the same excess.
            self._throttled_at = now
            self._backoff = min(self._backoff * 2 or 1, manners.patience)
            pace.penalty = min(2 * max(pace.delay, pace.penalty, 0.05), max(pace.delay, 10))
        if self._throttled_since is None:
            self._throttled_since = now
        if asked is not None and asked > manners.patience:
            return self._give_up(f"asks us to wait for {asked:,.0f} s", now + min(asked, LONGEST_RATE_LIMIT))
        if now - self._throttled_since >= manners.patience:
            return self._give_up(f"kept asking us to wait for {manners.patience:g} s", now + manners.finding_lasts)
        pace.pause(now + (self._backoff if asked is None else asked))
        return None

    def _give_up(self, why: str, until: float) -> Finding:
        self._limit = Finding(Reason.RATE_LIMITED, f"{self.name} limits our rate and {why}.")
        self._limit_ends, self._throttled_since = until, None
        return self._limit
