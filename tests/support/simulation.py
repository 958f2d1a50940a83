"""The engine's pacing and witness rules against a made-up network, on a fake clock."""

import asyncio
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from linkcheck.engine.dispatcher import Dispatcher
from linkcheck.engine.network import Network
from linkcheck.engine.priority import Priority, Tier
from linkcheck.engine.remarks import Remarks
from linkcheck.engine.retries import Retries
from linkcheck.engine.scheduler import Scheduler, Ticket
from linkcheck.net.fetch import Postponed
from linkcheck.options import Options
from linkcheck.reasons import Finding, Reason
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.questions import Reading
from linkcheck.verdicts.status import judge_status
from tests.support.engine import allowance, new_check, on_fake_clock

TIMEOUT = Options.timeout


class Sent(NamedTuple):
    at: float
    host: str
    target: str


class Troubles(Remarks):
    def __init__(self):
        self.seen = set()

    def trouble(self, check, trouble, name=""):
        self.seen.add(trouble)


async def answer(status=200, after=0.1, **fields):
    await asyncio.sleep(after)
    reply = Reply(status, {}, slow_connect=False, address="", latency=after, reading=Reading(judge_status(status)))
    return replace(reply, **fields)


async def fail(reason=Reason.TIMEOUT, after=TIMEOUT, **fields):
    await asyncio.sleep(after)
    error = FetchError(Finding(reason, "It failed."))
    vars(error).update(fields)
    raise error


class Simulation:
    """`web(simulation, url)` stands for the network and the servers. It ends in `answer` or `fail`."""

    def __init__(self, clock, web, address_of=lambda host: f"address of {host}", patience=60, **options):
        self.sent, self.problems, self.troubles, self.in_flight = [], [], Troubles(), 0
        self._clock, self._began, self._web, self._address_of, self._options = clock, clock(), web, address_of, options
        self.scheduler = scheduler = Scheduler(allowance(), 1000, clock=clock)
        self.network = Network(
            scheduler,
            self._knock,
            Options(**options),
            self.troubles,
            patience=patience,
            fail=self._stop,
            on_recovery=int,
        )
        self._dispatcher, self._retries = Dispatcher(scheduler, self.network), Retries(scheduler, self._follow)

    @property
    def now(self):
        return self._clock() - self._began

    async def check(self, link):
        check = new_check(link, **self._options)
        outcome = await self._follow(check)
        finding = outcome.finding if isinstance(outcome, FetchError) else check.notes.finding or outcome.read.found
        return finding.reason

    async def check_all(self, links):
        return Counter(await asyncio.gather(*map(self.check, links)))

    def _stop(self, problem):
        self.problems.append(problem)
        self.scheduler.close()

    async def _follow(self, check):
        while True:
            host = self.scheduler.host(check.url.host)
            try:
                reply = await self._send(Ticket(host.name, check.priority, check), check.url)
            except FetchError as error:
                if await self.network.excuses(check, host, error) or await self._retries.after_failure(
                    check, host, error
                ):
                    continue
                return error
            try:
                await self.network.interception.vet_reply(check, reply)
            except FetchError as error:
                return error
            if not self._retries.after_reply(check, host, reply):
                return reply

    async def _knock(self, check):
        try:
            return await self._send(Ticket(check.url.host, Priority(Tier.WITNESS), None), check.url, check.plan.timeout)
        except FetchError as error:
            return error

    async def _send(self, ticket, url, timeout=TIMEOUT):
        address = self._address_of(url.host)

        async def transfer(slowed_addresses):
            if address in slowed_addresses:
                raise Postponed(address)
            self.sent.append(Sent(self.now, url.host, url.target))
            self.in_flight += 1
            try:
                reply = await asyncio.wait_for(self._web(self, url), timeout + 0.001)
            except TimeoutError:
                await fail(after=0, addresses=(address,))
            except FetchError as error:
                error.addresses = (address,)
                raise
            finally:
                self.in_flight -= 1
            return replace(reply, address=address)

        return await self._dispatcher.send(ticket, transfer)


def simulate(web, links, **arguments):
    """How many links got each reason, and the simulation. Its `took` is the time that they needed."""

    async def main(clock):
        simulation = Simulation(clock, web, **arguments)
        reasons = await simulation.check_all(links)
        simulation.took = simulation.now
        return reasons, simulation

    return on_fake_clock(main)


def links_on(name, hosts, each=1, scheme="https"):
    return [f"{scheme}://{name}{host}.example/{n}" for host in range(hosts) for n in range(each)]
