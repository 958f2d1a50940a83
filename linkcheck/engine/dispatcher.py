"""Sends one request in its turn, and learns from what comes of it."""

from collections.abc import Awaitable, Callable

from linkcheck.engine.link_check import Check
from linkcheck.engine.outage import Network
from linkcheck.engine.scheduler import HostQueue, Interrupted, Scheduler, Ticket
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.status import excluded


class Dispatcher:
    def __init__(self, scheduler: Scheduler, network: Network) -> None:
        self._scheduler = scheduler
        self._network = network
        self._clock = scheduler.clock

    async def send(self, ticket: Ticket, transfer: Callable[[], Awaitable[Reply]], *, adapts: bool = True) -> Reply:
        """Raises FetchError or Interrupted. With `adapts`, the reply's latency may change the host's pace."""
        host, check = await self._wait_for_turn(ticket), ticket.check
        sent_at = began = self._clock()
        try:
            if check:
                if check.plan.is_wanted and not check.plan.is_wanted():
                    raise Interrupted
                check.attempts.first_began, check.attempts.began = check.attempts.first_began or began, began
            reply = await transfer()
        except FetchError as error:
            if check and not self._scheduler.closed:
                self._failed(check, host, error)
            raise
        else:
            sent_at = host.pace.arrival(reply) or began
            if reply.requests > 1:
                host.pace.charge(reply.requests - 1, self._clock())
            if adapts:
                host.pace.adapt(reply)
            if check:
                self._answered(check, host, reply)
            return reply
        finally:
            self._scheduler.finish(ticket, sent_at)
            if self._scheduler.closed:
                raise Interrupted  # What a transfer says when it is cut off is no verdict.

    async def _wait_for_turn(self, ticket: Ticket) -> HostQueue:
        scheduler, check = self._scheduler, ticket.check
        if check and check.excluded:
            raise FetchError(excluded(check.url), fetched=False)
        while ticket.turn is None:
            if finding := scheduler.known_failure(scheduler.host(ticket.host_name), check):
                raise FetchError(finding, fetched=False)
            await scheduler.take_turn(ticket)
        return ticket.turn

    def _answered(self, check: Check, host: HostQueue, reply: Reply) -> None:
        host.answered(check, self._clock())
        self._network.answered(check, reply)
        for caveat in reply.warnings:
            check.notes.warn(caveat)

    def _failed(self, check: Check, host: HostQueue, error: FetchError) -> None:
        self._network.failed(check, error)
        is_telling = check.attempts.began > self._network.recovered_at and not self._scheduler.paused
        if is_telling and host.failed(check, error, self._clock()):
            self._scheduler.release_failing(host)
