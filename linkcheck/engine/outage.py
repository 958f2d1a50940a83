"""Tells an outage of our own network from the failures of hosts, and holds the crawl while one lasts."""

from __future__ import annotations

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from linkcheck.engine.link_check import Check
from linkcheck.engine.scheduler import Interrupted, Scheduler
from linkcheck.errors import LinkcheckError
from linkcheck.net.resolver import is_reserved
from linkcheck.reasons import Finding, Reason, Verdict
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.status import CERTIFICATE_FAULTS, OUR_FAULTS, SILENCE

logger = logging.getLogger(__name__)

MANY_HOSTS = 5  # So many failing, with no sign of life in between, make us doubt our own network.
WITNESSES = 3
WITNESS_COUNTS_FOR = 3600
WITNESS_TIMEOUT = 5.0
KNOCK_EVERY = 1.0
GRACE = 1.0  # How long a last failure waits for a sign of life, or for others like it.
CUT_OFF_LASTS = 30

_DOUBTFUL = (SILENCE | OUR_FAULTS | {Reason.NO_SUCH_HOST}) - {Reason.REFUSED}


class Witness(NamedTuple):
    check: Check
    url: Url
    address: str | None


def may_be_ours(check: Check, error: FetchError) -> bool:
    reason = error.finding.reason
    return reason in _DOUBTFUL and not (reason is Reason.NO_SUCH_HOST and is_reserved(check.url.host))


def got_no_packet(error: FetchError) -> bool:
    return not error.reached and error.finding.reason is not Reason.NO_SUCH_HOST


class Network:
    """A *witness* is a host that answered lately. When many hosts fail, it shows whose fault that is."""

    def __init__(
        self,
        scheduler: Scheduler,
        fetch: Callable[[Check], Awaitable[Reply]],
        patience: float | None,
        fail: Callable[[LinkcheckError], None],
    ) -> None:
        """`fetch` waits for no turn. With no `patience`, an outage is waited out for as long as it takes."""
        self._scheduler, self._fetch, self._patience, self._fail = scheduler, fetch, patience, fail
        self._clock = scheduler.clock
        self.recovered_at = 0.0
        self._heard_at = -float("inf")
        self._heard_outside = False
        self._witnesses: OrderedDict[str, Witness] = OrderedDict()
        # The hosts that failed since the last sign of life, and those of them that we got no packet from.
        self._failing: set[str] = set()
        self._unreached: set[str] = set()
        self._failed_at = 0.0
        self._inquiry: asyncio.Task[bool] | None = None
        self._news = asyncio.Event()

    def close(self) -> None:
        self._tell()

    async def excuses(self, check: Check, error: FetchError) -> bool:
        """Whether the failure belongs to an outage, and the link is to be tried afresh. If not, it may be softened."""
        if not may_be_ours(check, error):
            return False
        reason, attempts = error.finding.reason, check.attempts
        is_last = reason is Reason.NO_SUCH_HOST or not attempts.left
        outlasted = error.fetched and attempts.began < self.recovered_at
        in_doubt = is_last and error.fetched and not check.is_probe and not self.was_up_during(check)
        if outlasted or await self.was_down(last_chance=in_doubt):
            attempts.last_failure, check.priority = None, check.priority.for_follow_up()
            if not check.is_probe:
                attempts.left = check.options.retries
            return True
        if self.is_cut_off and got_no_packet(error) and reason.verdict is Verdict.BROKEN:
            message = f"{check.url.host} gave no connection, but nor did any other host, so the fault may be ours."
            error.finding = Finding(Reason.OUR_NETWORK, message)
        return False

    @property
    def is_down(self) -> bool:
        return self._scheduler.paused or (self.is_cut_off and self._clock() - self._failed_at < CUT_OFF_LASTS)

    @property
    def is_cut_off(self) -> bool:
        """Many hosts gave no packet, and none has answered for so long that there is no witness to ask."""
        return len(self._unreached) >= MANY_HOSTS and self._clock() - self._heard_at > WITNESS_COUNTS_FOR

    def answered(self, check: Check, reply: Reply) -> None:
        if self._heard(reply.local) and reply.status < 429:  # A host in trouble is spared the extra request.
            self._witnesses[check.url.host] = Witness(check, check.url, reply.address)
            self._witnesses.move_to_end(check.url.host)
            if len(self._witnesses) > WITNESSES:
                self._witnesses.popitem(last=False)

    def failed(self, check: Check, error: FetchError) -> None:
        if _proves_life(error):
            self._heard(error.local)
        elif may_be_ours(check, error) and not check.is_probe and check.attempts.began > self.recovered_at:
            self._failed_at, host = self._clock(), check.url.host
            if len(self._failing) < MANY_HOSTS:
                self._failing.add(host)
            if len(self._unreached) < MANY_HOSTS and got_no_packet(error):
                self._unreached.add(host)
            if self._inquiry is None and self._has_witness() and (witnesses := self._worth_asking(check, error)):
                self._inquiry = asyncio.ensure_future(self._inquire(witnesses))
                self._tell()

    def _worth_asking(self, check: Check, error: FetchError) -> list[Witness]:
        """The latest first. A service may watch too few hosts for many to fail, so there one failure is enough."""
        witnesses = list(reversed(self._witnesses.values()))
        if len(self._failing) >= MANY_HOSTS:
            return witnesses
        if not self._keeps_open or self._heard_at > check.attempts.began:
            return []
        return [each for each in witnesses if each.url.host != check.url.host and each.address not in error.addresses]

    @property
    def _keeps_open(self) -> bool:
        return self._patience is None

    def was_up_during(self, check: Check) -> bool:
        """Other hosts went on answering well after this link had begun to get nothing."""
        return not check.chain.hops and self._heard_at > check.attempts.first_began + GRACE

    async def was_down(self, *, last_chance: bool) -> bool:
        """Whether a failure that has just come belongs to an outage. If so, it returns when that is over."""
        if (
            last_chance
            and self._inquiry is None
            and not self.is_cut_off
            and (self._scheduler.turns or self._scheduler.waiting)
        ):
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), GRACE)
        was_down = self._inquiry is not None and await asyncio.shield(self._inquiry)
        if self._scheduler.closed:
            raise Interrupted
        return was_down

    def _heard(self, local: bool) -> bool:
        """An answer from the local network says nothing of the way out, once we know that there is one."""
        if local and self._heard_outside:
            return False
        if not local and not self._heard_outside:
            self._heard_outside = True
            self._witnesses.clear()
        self._heard_at = self._clock()
        if self._failing or self._inquiry:
            if not self._scheduler.paused:  # Their failures were their own, so they cannot speak for the network.
                self._witnesses = OrderedDict(pair for pair in self._witnesses.items() if pair[0] not in self._failing)
            self._failing.clear()
            self._unreached.clear()
            self._tell()
        return True

    def _tell(self) -> None:
        self._news.set()
        self._news = asyncio.Event()

    def _has_witness(self) -> bool:
        return bool(self._witnesses) and self._clock() - self._heard_at < WITNESS_COUNTS_FOR

    async def _inquire(self, witnesses: list[Witness]) -> bool:
        began = self._clock()
        try:
            latest, *others = witnesses
            if await self._knock([latest], began) or await self._knock(others, began) or self._scheduler.closed:
                return False
            await self._wait_out(began)
            return True
        finally:
            self._inquiry = None

    async def _wait_out(self, began: float) -> None:
        scheduler = self._scheduler
        scheduler.paused = True
        if self._keeps_open:
            logger.warning("this machine's network is down; checks wait until it is back")
        while not scheduler.closed and self._heard_at < began and self._has_witness():
            if self._patience is not None and self._clock() - began > self._patience:
                problem = "this machine's network, DNS or proxy is down; once it is back, finish the run with --resume"
                self._fail(LinkcheckError(problem))
                return
            scheduler.let_one_through()  # In case it is only the witnesses that have gone.
            await asyncio.sleep(KNOCK_EVERY)
            await self._knock(list(self._witnesses.values()), began)
        self.recovered_at = self._clock()
        scheduler.resume()

    async def _knock(self, witnesses: list[Witness], since: float) -> bool:
        """Whether there has been a sign of life. It goes around the scheduler, which may be paused."""
        if self._heard_at < since and not self._scheduler.closed:
            await asyncio.gather(*map(self._ask, witnesses))
        return self._heard_at >= since

    async def _ask(self, witness: Witness) -> None:
        check, url, _ = witness
        probe = check.probe(url.at("/"), afresh=True, timeout=WITNESS_TIMEOUT, body_limit=0)
        try:
            await self._fetch(probe)
        except FetchError as error:
            if not _proves_life(error):
                return
        self._heard(local=not self._heard_outside)


def _proves_life(error: FetchError) -> bool:
    reason = error.finding.reason
    return reason in (Reason.REFUSED, Reason.BAD_RESPONSE, Reason.NOT_FOUND) or reason in CERTIFICATE_FAULTS
