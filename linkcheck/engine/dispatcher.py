"""Sends one request in its turn, and learns from what comes of it."""

from collections.abc import Awaitable, Callable

from linkcheck.engine.link_check import Check, Outcome
from linkcheck.engine.network import Network
from linkcheck.engine.scheduler import HostQueue, Interrupted, Scheduler, Ticket
from linkcheck.net.fetch import Postponed
from linkcheck.reasons import Reason
from linkcheck.verdicts.evidence import FetchError, Reply, Trouble
from linkcheck.verdicts.status import excluded

TIME_TO_CONDEMN = 0.1  # A time-out may show that its host is down, which spares the next link a whole time-out.
Transfer = Callable[[tuple[str, ...]], Awaitable[Reply]]  # It is given `Fetch.slowed_addresses`.


class Dispatcher:
    def __init__(self, scheduler: Scheduler, network: Network) -> None:
        self._scheduler = scheduler
        self._network = network
        self._clock = scheduler.clock

    async def send(self, ticket: Ticket, transfer: Transfer, *, adapts: bool = True) -> Reply:
        """Raises FetchError or Interrupted. With `adapts`, the reply's latency may change the host's pace."""
        while True:
            host = await self._wait_for_turn(ticket)
            try:
                return await self._send(ticket, host, transfer, adapts)
            except Postponed as postponed:
                host.address = postponed.address

    async def _wait_for_turn(self, ticket: Ticket) -> HostQueue:
        scheduler, check = self._scheduler, ticket.check
        if check and check.excluded:
            raise FetchError(excluded(check.url), fetched=False)
        while ticket.turn is None:
            if finding := scheduler.known_failure(scheduler.host(ticket.host_name), check):
                raise FetchError(finding, fetched=False)
            await scheduler.take_turn(ticket)
        return ticket.turn

    async def _send(self, ticket: Ticket, host: HostQueue, transfer: Transfer, adapts: bool) -> Reply:
        scheduler, check, began = self._scheduler, ticket.check, self._clock()
        sent_at: float | None = began
        vouching = self._network.sent(check, host) if check else None
        try:
            if check:
                if check.plan.is_wanted and not check.plan.is_wanted():
                    raise Interrupted
                check.attempts.began, check.attempts.samples = began, scheduler.uplink.samples
                check.attempts.paced = scheduler.addresses.slowed(host.address, began) is not None
            self._network.outages.watch_clock()
            reply = await transfer(() if host.address else scheduler.addresses.all_slowed(began))
        except FetchError as error:
            if not scheduler.closed:
                self._learn(check, host, error, began)
            if error.finding.reason is Reason.TIMEOUT and not error.connected:
                host.pace.pause(self._clock() + TIME_TO_CONDEMN)
            raise
        else:
            sent_at = None if host.pace.arrived(reply) else began
            if reply.requests > 1:
                host.pace.charge(reply.requests - 1, self._clock())
            if adapts:
                host.pace.adapt(reply)
            if check:
                host.answered(check, self._clock())
                for caveat in reply.warnings:
                    check.notes.warn(caveat)
            self._learn(check, host, reply, began)
            return reply
        finally:
            if vouching:
                vouching.cancel()
            scheduler.finish(ticket, sent_at)
            if scheduler.closed:
                raise Interrupted  # What a transfer says when it is cut off is no verdict.

    def _learn(self, check: Check | None, host: HostQueue, outcome: Outcome, began: float) -> None:
        if not self._network.outages.voids(began) and self._pace_by(check, host, outcome, began):
            outcome.trouble = outcome.trouble or Trouble.SLOW_LINE
        if check:
            self._network.observe(check, outcome)

    def _pace_by(self, check: Check | None, host: HostQueue, outcome: Outcome, began: float) -> bool:
        """Returns whether our line has just been found full."""
        addresses, uplink, now = self._scheduler.addresses, self._scheduler.uplink, self._clock()
        is_slow = outcome.slow_connect
        if isinstance(outcome, Reply):
            host.address = address = outcome.address
            is_refusal = outcome.status == 429 and not (outcome.reading and outcome.reading.wall)
            if address and (is_slow or is_refusal):
                addresses.complained(address, host.name, began, now)
            elif address:
                addresses.served(address, now)
        else:
            host.address = address = host.address or next(iter(outcome.addresses), None)
            if outcome.finding.reason is Reason.TIMEOUT and not outcome.reached:
                # Only where something has worked: most hosts that never give a connection are simply dead.
                if address and addresses.is_suspect(address):
                    addresses.complained(address, host.name, began, now)
                is_slow = True if check and host.origin(check).has_answered(now) else None
        if not is_slow and isinstance(outcome, Reply):
            uplink.answered(began, now)
        if is_slow is None or addresses.slowed(address, now):
            return False
        return uplink.connected(host.name, is_slow, began, now)
