"""Whether to try again after a fault that may pass, and backing off from a host that asks for it or falls silent."""

import asyncio
import time

from linkcheck.engine.link_check import Check, Follow
from linkcheck.engine.scheduler import HostQueue, Scheduler
from linkcheck.reasons import Finding, Reason
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.status import PASSING_FAULTS, SILENCE, accepted_status, asks_to_slow_down, may_pass, retry_after

RETRY_GAP = 1.0
MAX_FREE_RETRIES = 2
MAX_THROTTLED_SECONDS = 600  # For one link of a host that lets the others through now and then.
REFUSALS_TO_GIVE_UP = 2  # Of one link alone, besides the time.
ANSWER_VOUCHES_FOR = 1.0


class Retries:
    """Each method that returns True has readied the check for its next attempt."""

    def __init__(self, scheduler: Scheduler, follow: Follow) -> None:
        self._scheduler = scheduler
        self._follow = follow
        self._clock = scheduler.clock

    def after_reply(self, check: Check, host: HostQueue, reply: Reply) -> bool:
        if reply.status >= 300 and not check.is_probe and (accepted := accepted_status(reply.status, check.options)):
            check.notes.finding = accepted
            if asks_to_slow_down(reply):
                host.pace.pause(self._clock() + min(retry_after(reply, time.time()) or 0, host.pace.allowance.patience))
            return False
        if reply.status >= 429 and reply.read.wall:
            return False  # No wait gets us past a challenge.
        if asks_to_slow_down(reply):
            return self._back_off(check, host, reply)
        host.accepted(check)
        return may_pass(reply) and self.use_retry(check)

    async def after_failure(self, check: Check, host: HostQueue, error: FetchError) -> bool:
        """It may put another finding in the error."""
        attempts, reason = check.attempts, error.finding.reason
        if not error.fetched:
            if attempts.last_failure and attempts.last_failure.reason is reason:
                error.finding = attempts.last_failure  # This link was fetched; only its retries are spared.
            return False
        attempts.last_failure = error.finding
        if (
            reason in SILENCE
            and not check.is_probe
            and host.origin(check).has_answered(self._clock())
            and not (error.connected and attempts.left)
        ):
            return await self._after_silence(check, host, error)
        return reason in PASSING_FAULTS and self.use_retry(check)

    def use_retry(self, check: Check) -> bool:
        if not check.attempts.left:
            return False
        check.attempts.left -= 1
        return self._again(check)

    def _again(self, check: Check) -> bool:
        attempts = check.attempts
        timed_out = attempts.last_failure is not None and attempts.last_failure.reason is Reason.TIMEOUT
        attempts.not_before = (attempts.began if timed_out else self._clock()) + RETRY_GAP
        check.priority = check.priority.for_follow_up()
        return True

    def _back_off(self, check: Check, host: HostQueue, reply: Reply) -> bool:
        now, attempts, asked = self._clock(), check.attempts, retry_after(reply, time.time())
        attempts.throttled_since = attempts.throttled_since or now
        # Where an address is slowed its hosts wait long for their turn, and that is no time in which they refused us.
        is_shared = self._scheduler.addresses.slowed(host.address, now) is not None
        if host.refuses_only(check):
            why = self._wait_alone(check, asked, host.pace.allowance.patience)
        else:
            why = host.throttled(asked, attempts.began, now, may_give_up=not is_shared)
        if why is None and now - attempts.throttled_since > MAX_THROTTLED_SECONDS:
            why = "keeps asking us to wait for this link"
        if why is None:
            check.priority = check.priority.behind_others()
            return True
        check.notes.finding = Finding(Reason.RATE_LIMITED, f"{host.name} limits our rate and {why}.", str(reply.status))
        host.limit(check, check.notes.finding, asked, now)
        self._scheduler.release_failing(host)
        return False

    def _wait_alone(self, check: Check, asked: float | None, patience: float) -> str | None:
        """The host's other links go on meanwhile. Once waiting is of no use, it returns why."""
        now, attempts = self._clock(), check.attempts
        attempts.refused_alone += 1
        left = (attempts.throttled_since or now) + patience - now
        if asked is not None and asked > patience:
            return f"asks us to wait for {asked:,.0f} s"
        if left <= 0 and attempts.refused_alone >= REFUSALS_TO_GIVE_UP:
            return f"kept asking us to wait for {patience:g} s"
        attempts.not_before = now + max(asked or 0, min(2.0**attempts.refused_alone, max(left, RETRY_GAP)))
        return None

    async def _after_silence(self, check: Check, host: HostQueue, error: FetchError) -> bool:
        """A host that answered before gave this link nothing. Is it the link, or has the host stopped talking to us?"""
        origin, was_interrupted = host.origin(check), not error.connected
        if (origin.answered_at or 0) < max(check.attempts.began, self._clock() - ANSWER_VOUCHES_FOR):
            if origin.root_probe is None or origin.root_probe.done():
                origin.root_probe = asyncio.ensure_future(self._probe_root(check, host))
            was_interrupted |= await asyncio.shield(origin.root_probe)
        if not was_interrupted:
            return False
        if check.attempts.free >= MAX_FREE_RETRIES:
            error.finding = _stopped(host)
            return False
        check.attempts.free += 1
        return self._again(check)

    async def _probe_root(self, check: Check, host: HostQueue) -> bool:
        """Asks for the origin's root, with growing pauses, until it answers. Returns whether it was silent at all."""
        origin, began, pause, allowance = host.origin(check), self._clock(), RETRY_GAP, host.pace.allowance
        host.pace.one_at_a_time = True
        try:
            while True:
                outcome = await self._follow(check.probe(check.url.at("/"), follows_redirects=False))
                now, was_silent = self._clock(), pause > RETRY_GAP
                if (origin.answered_at or 0) > began:
                    return was_silent
                if isinstance(outcome, FetchError) and not outcome.fetched:
                    return True
                if was_silent and now - began >= allowance.stopped_after:
                    origin.condemn(_stopped(host), now + allowance.finding_lasts)
                    self._scheduler.release_failing(host)
                    return True
                host.pace.pause(now + pause)
                pause *= 2
        finally:
            host.pace.one_at_a_time = False
            self._scheduler.review(host)


def _stopped(host: HostQueue) -> Finding:
    return Finding(Reason.HOST_STOPPED, f"{host.name} answered at first and then stopped, so it may be blocking us.")
