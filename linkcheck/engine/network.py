"""Decides whose fault a failure is: the link's, or that of our own network."""

import asyncio
from collections.abc import Callable

from linkcheck.engine.interception import Interception
from linkcheck.engine.link_check import Check, Outcome, Plan
from linkcheck.engine.outage import Outages
from linkcheck.engine.priority import Priority, Tier
from linkcheck.engine.remarks import Remarks
from linkcheck.engine.scheduler import HostQueue, Scheduler
from linkcheck.engine.witnesses import KNOCK_EVERY, Knock, Witness, Witnesses, wait_for
from linkcheck.errors import LinkcheckError
from linkcheck.net.guard import AddressRules
from linkcheck.options import Options
from linkcheck.reasons import Finding, Reason
from linkcheck.urls import parse_url
from linkcheck.verdicts.evidence import FetchError, Reply, Trouble
from linkcheck.verdicts.status import CERTIFICATE_FAULTS, OUR_FAULTS, SILENCE

MAX_EXCUSES = 6  # For one link.
CONGESTED_SHARE, STRAINED_SHARE = 0.4, 0.15  # Of the connections made during an attempt, those that were slow.
FAILURES_UNDER_STRAIN = 3  # So many are believed in spite of some strain.
GRACE = 1.0  # How long a last failure waits for a sign of life, or for others like it.
WAIT_FOR_WITNESS = 60.0

_NEED_A_WITNESS = {Reason.TIMEOUT, Reason.UNREACHABLE}
_DOUBTFUL = (SILENCE | OUR_FAULTS) - {Reason.REFUSED}
_SIGNS_OF_LIFE = {Reason.REFUSED, Reason.BAD_RESPONSE, Reason.NOT_FOUND, *CERTIFICATE_FAULTS}


class Network:
    def __init__(
        self,
        scheduler: Scheduler,
        knock: Knock,
        options: Options,
        remarks: Remarks,
        *,
        patience: float | None,
        fail: Callable[[LinkcheckError], None],
        on_recovery: Callable[[], None],
    ) -> None:
        self.outages = Outages(scheduler, patience, fail, on_recovery)
        self._scheduler, self._clock, self._remarks = scheduler, scheduler.clock, remarks
        rules = AddressRules.of(options, trusted=True)
        checks = (Check(parse_url(link), options, rules, Priority(Tier.WITNESS), Plan()) for link in options.witness)
        named = [Witness(check, check.link, is_named=True) for check in checks]
        # An answer from the local network says nothing of the way out.
        self._anywhere = Witnesses(scheduler, knock, named, _answers_a_knock)
        self._outside = Witnesses(scheduler, knock, named, _answers_a_knock)
        self.interception = Interception(scheduler, knock, named, remarks)

    def sent(self, check: Check, host: HostQueue) -> asyncio.TimerHandle | None:
        """Call it as a request starts, and cancel the result as it ends."""
        if check.is_probe or host.origin(check).has_answered(self._clock()):
            return None
        timeout = check.plan.timeout or check.options_here.timeout
        return asyncio.get_running_loop().call_later(timeout / 3, self._vouch, self._clock() + timeout / 4)

    def _vouch(self, since: float) -> None:
        """A request may be heading for a time-out, which will need a witness from this time."""
        witnesses = self._outside if self._outside.all() else self._anywhere
        if witnesses.heard_at < since and not self._scheduler.closed:
            witnesses.knock_soon(since)

    def observe(self, check: Check, outcome: Outcome) -> None:
        """Call it for each request that was sent, as it ends."""
        if _shows_life(outcome):
            self._heard(check, outcome)
        elif isinstance(outcome, FetchError) and outcome.finding.reason in _DOUBTFUL and not check.is_probe:
            self.outages.failed(self._witnesses_for(outcome), check.url.host, outcome.addresses, check.attempts.began)
        self.interception.observe(check, outcome)
        if outcome.trouble:
            self._remarks.trouble(check, outcome.trouble)

    async def excuses(self, check: Check, host: HostQueue, error: FetchError) -> bool:
        """Whether the link is to be tried afresh. If not, the error's finding may have become `unsure`."""
        if not error.fetched:
            return False
        await self.interception.explain_failure(check, error)
        if error.finding.reason in _DOUBTFUL and await self._was_ours(check, host, error):
            if _excuse(check):
                return True
            self._blame_us(check, error, "each time while this machine's own network was overloaded or down")
            return False
        if host.failed(check, error, self._clock()):
            if await self._lacks_witness(check, host, error):
                return await self._without_witness(check, error, host)
            self._condemn(check, host, error)
        elif not check.is_probe and not check.attempts.left and await self._lacks_witness(check, host, error):
            return await self._without_witness(check, error, None)
        return False

    def _heard(self, check: Check, outcome: Outcome) -> None:
        if isinstance(outcome, Reply):
            address, is_new = outcome.address, outcome.slow_connect is not None or outcome.address is None
            may_be_asked = is_new and outcome.status < 429  # A host in trouble is spared.
        else:
            address, is_new, may_be_asked = next(iter(outcome.addresses), None), True, False
        for witnesses in (self._anywhere,) if outcome.local else (self._anywhere, self._outside):
            witnesses.heard(is_proof=is_new and not outcome.slow_connect)
            if may_be_asked or not witnesses.all():
                witnesses.add(Witness(check, check.url, address))

    def _witnesses_for(self, error: FetchError) -> Witnesses:
        """A resolver's failure has no address, so there it is whatever kind of host we know."""
        is_local = error.local or (not error.addresses and not self._outside.all())
        return self._anywhere if is_local else self._outside

    async def _was_ours(self, check: Check, host: HostQueue, error: FetchError) -> bool:
        attempts, scheduler, failed_at = check.attempts, self._scheduler, self._clock()
        witnesses = self._witnesses_for(error)
        if not self.outages.voids(attempts.began) and not attempts.left and not check.is_probe and witnesses.all():
            await wait_for(
                scheduler,
                lambda: witnesses.heard_at >= failed_at or self.outages.is_inquiring or not scheduler.is_busy,
                0 if witnesses.heard_at > attempts.began + GRACE and error.finding.reason in SILENCE else GRACE,
            )
        if self.outages.voids(attempts.began) or await self.outages.was_down():
            attempts.last_failure = None
            if not check.is_probe:
                attempts.left = check.options.retries
            return True
        if check.is_probe or error.finding.reason not in SILENCE:
            return False
        attempts.failures += 1
        shared = scheduler.addresses.slowed(host.address, failed_at)
        if shared and attempts.began < shared.rate.cut_at and not error.connected:
            return attempts.failures < FAILURES_UNDER_STRAIN or not attempts.paced
        share = scheduler.uplink.slow_share_since(attempts.samples)
        is_early = not attempts.left and attempts.failures < FAILURES_UNDER_STRAIN
        return share > CONGESTED_SHARE or (share > STRAINED_SHARE and is_early)

    def _needs_witness(self, check: Check, host: HostQueue, error: FetchError) -> bool:
        """An origin that has answered is its own witness: `Retries` asks it again."""
        return error.finding.reason in _NEED_A_WITNESS and not host.origin(check).has_answered(self._clock())

    async def _lacks_witness(self, check: Check, host: HostQueue, error: FetchError) -> bool:
        """The path must have been shown to work in the middle of the attempt, and for most failures after it too."""
        if not self._needs_witness(check, host, error):
            return False
        scheduler, witnesses, attempts, now = self._scheduler, self._witnesses_for(error), check.attempts, self._clock()
        took_connection = error.connected and error.slow_connect is False
        if took_connection and (attempts.failures > 1 or not witnesses.all()):
            return False  # That proves the path, as a refusal does.
        if not attempts.left and not check.is_probe:
            await wait_for(
                scheduler,
                lambda: witnesses.all() or witnesses.heard_at >= now or not scheduler.is_busy,
                WAIT_FOR_WITNESS,
            )
        if (quarter := (now - attempts.began) / 4) > KNOCK_EVERY:
            was_up = witnesses.heard_between(attempts.began + quarter, now - quarter)
            if was_up and not error.connected:
                return False  # It was asked for a connection several times while the path worked.
        else:
            was_up = witnesses.heard_between(attempts.began - 2 * KNOCK_EVERY, now)
        return not (await witnesses.prove(now) and was_up)

    async def _without_witness(self, check: Check, error: FetchError, down: HostQueue | None) -> bool:
        if check.is_probe:
            return False
        is_up_now = self._witnesses_for(error).heard_between(self._clock() - 2 * KNOCK_EVERY, self._clock())
        if (is_up_now or await self.outages.was_down()) and _excuse(check):
            return True
        self._blame_us(check, error, "and no other host showed that this machine's network works")
        self._remarks.trouble(check, Trouble.NO_WITNESS)
        if down:
            self._condemn(check, down, error)
        return False

    def _blame_us(self, check: Check, error: FetchError, why: str) -> None:
        if error.finding.reason in SILENCE:
            advice = "To settle it, check again with --witness and an address that works."
            message = f"{error.finding.message.rstrip('.')}, {why}, so the fault may be ours. {advice}"
            error.finding = Finding(Reason.OUR_NETWORK, message)

    def _condemn(self, check: Check, host: HostQueue, error: FetchError) -> None:
        host.condemn(check, error.finding, self._clock())
        self._scheduler.release_failing(host)


def _excuse(check: Check) -> bool:
    """Readies the check for an attempt that does not count, if it has any left."""
    if check.attempts.excuses >= MAX_EXCUSES:
        return False
    check.attempts.excuses += 1
    check.priority = check.priority.for_follow_up()
    return True


def _answers_a_knock(outcome: Outcome) -> bool:
    return isinstance(outcome, Reply) or outcome.connected or _shows_life(outcome)


def _shows_life(outcome: Outcome) -> bool:
    return isinstance(outcome, Reply) or outcome.finding.reason in _SIGNS_OF_LIFE
