"""How fast one host may be asked."""

import random
from bisect import bisect_left, insort
from dataclasses import dataclass, replace

from linkcheck.verdicts.evidence import Reply

NEVER = float("inf")
MAX_CATCH_UP = 0.025
MAX_LATE_ARRIVAL = 0.1
COUNTED_OVER = 1.01  # A second, and a margin for the errors of our estimates.
KEPT_ANSWERS = 24
SHARING_WAIT = 0.3  # How long a request waits for one of its host's connections before it opens another.


@dataclass(frozen=True, slots=True)
class Allowance:
    """The settings that govern a host. Times are seconds."""

    concurrency: int
    delay: float
    jitter: float
    start_delay: float
    max_delay: float
    target_concurrency: float | None  # None turns AutoThrottle off.
    down_after: float  # Without a connection, before its other links go unfetched.
    stopped_after: float  # For which it is tried again after it has fallen silent.
    patience: float  # The longest that it may ask us to wait.
    finding_lasts: float


class Pace:
    """When a host's next request may start."""

    __slots__ = (
        "_answers",
        "_latency",
        "_quickest",
        "_sent",
        "_sharing_until",
        "active",
        "allowance",
        "delay",
        "next_at",
        "one_at_a_time",
        "paused_until",
        "penalty",
    )

    def __init__(self, allowance: Allowance) -> None:
        self.allowance = allowance
        self.active = 0
        self.delay = allowance.start_delay
        self.penalty = 0.0  # A longer delay, which a 429 earns and successes wear down.
        self.next_at = 0.0
        self.paused_until = 0.0
        self._sharing_until = 0.0
        self._latency = 0.0
        self._quickest = NEVER
        self.one_at_a_time = False
        self._sent: list[float] = []  # When requests are thought to have arrived.
        self._answers: list[tuple[float, float]] = []  # Of the latest replies: when each was asked for, and the wait.

    def ready_at(self, now: float) -> float:
        """NEVER if a running request has to end first."""
        allowance = self.allowance
        if self.active >= (1 if self.one_at_a_time else allowance.concurrency):
            return NEVER
        at = max(self.next_at, self.paused_until, self._sharing_until)
        # Requests that start evenly can still arrive in a bunch, behind a slow handshake. So the allowance is also
        # counted on the times at which they were really sent.
        if (
            allowance.delay
            and not allowance.jitter
            and (per_second := int(1.000001 / allowance.delay)) > allowance.concurrency
        ):
            del self._sent[: bisect_left(self._sent, now - COUNTED_OVER)]
            if (excess := len(self._sent) + self.active - per_second) >= 0:
                at = max(at, self._sent[excess] + COUNTED_OVER)
        return at

    def start(self, now: float) -> None:
        overdue = self._sharing_until > 0  # The wait ran out and none has ended since: the host is simply slow.
        self.active += 1
        delay = max(self.delay, self.penalty)
        # Enough are under way to cover the host's latency. If none ends in time it is we who lag, and a further
        # connection would only add a handshake to that.
        if delay and self.active > 1.5 * self._latency / delay and not overdue:
            self._sharing_until = now + SHARING_WAIT
        if jitter := self.allowance.jitter:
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

    def cancel_last_start(self) -> None:
        """The request that was last given a turn was not sent, so the next need not wait for it."""
        self.next_at = 0.0

    def keep_apart(self, seconds: float) -> None:
        """The site's own Crawl-delay. It holds from the request that has just been given a turn."""
        if seconds > self.allowance.delay:
            self.next_at += max(0.0, seconds - self.delay)
            self.allowance, self.delay = replace(self.allowance, delay=seconds), max(self.delay, seconds)

    def charge(self, requests: int, now: float) -> None:
        """Makes up for requests that were sent without a turn of their own."""
        self.next_at = max(self.next_at, now) + requests * max(self.delay, self.penalty)

    def set(self, delay: float | None, concurrency: int | None) -> None:
        """The user's own pace for this host."""
        if delay is not None:
            self.allowance, self.delay = replace(self.allowance, delay=delay), delay
        if concurrency is not None:
            self.allowance = replace(self.allowance, concurrency=concurrency)

    def arrived(self, reply: Reply) -> bool:
        """Counts the request from when it reached the server, if that can be estimated.

        A wait that is longer than the host's shortest may have been spent on the way there.
        """
        if not reply.sent_at:
            return False
        if reply.waited < self._quickest - 0.002:  # The earlier ones may have come later than was thought.
            for answer in self._answers:
                if (estimate := self._arrival(*answer)) in self._sent:
                    self._sent.remove(estimate)
            self._quickest = reply.waited
            self._sent = sorted([*self._sent, *(self._arrival(*answer) for answer in self._answers)])
        self._answers.append((reply.sent_at, reply.waited))
        insort(self._sent, self._arrival(reply.sent_at, reply.waited))
        del self._answers[:-KEPT_ANSWERS], self._sent[:-1000]
        return True

    def _arrival(self, sent_at: float, waited: float) -> float:
        return sent_at + min(waited - self._quickest, MAX_LATE_ARRIVAL)

    def pause(self, until: float) -> None:
        self.paused_until = max(self.paused_until, until)

    def adapt(self, reply: Reply) -> None:
        """AutoThrottle's rule, except that a redirect or a 404 may lower the delay too: lists are full of them."""
        allowance = self.allowance
        self._latency = max(reply.latency or 0, 0.9 * self._latency)
        if allowance.target_concurrency is None or reply.latency is None:
            return
        target = reply.latency / allowance.target_concurrency
        delay = max(allowance.delay, min(max(target, (self.delay + target) / 2), allowance.max_delay))
        if reply.status < 429 or delay > self.delay:
            self.delay = delay
