"""Holds the crawl while our own network is down, and notices when the process itself has been away."""

import asyncio
import logging
import time
from collections.abc import Callable
from contextlib import suppress

from linkcheck.engine.scheduler import Interrupted, Scheduler
from linkcheck.engine.witnesses import LONG_AGO, Witnesses
from linkcheck.errors import LinkcheckError

logger = logging.getLogger(__name__)

MANY_HOSTS = 5  # So many failing, with no sign of life in between, make us doubt our own network.
HEARD_COUNTS_FOR = 3600
SERVICE_PATIENCE = 600  # After that a service goes on, so that its watches can say that they are unreachable.
HEARTBEAT, CLOCK_GAP = 1.0, 5.0


class Outages:
    def __init__(
        self,
        scheduler: Scheduler,
        patience: float | None,
        fail: Callable[[LinkcheckError], None],
        on_recovery: Callable[[], None],
    ) -> None:
        """A service has no `patience`, and never fails."""
        self._scheduler, self._clock = scheduler, scheduler.clock
        self._patience, self._fail, self._on_recovery = patience, fail, on_recovery
        self._recovered_at = self._gave_up_at = LONG_AGO
        self._inquiry: asyncio.Task[bool] | None = None
        self._beat: tuple[float, float] | None = None

    def watch_clock(self) -> None:
        """Call it as a request starts."""
        if self._beat is None:
            self._heartbeat()

    def voids(self, began: float) -> bool:
        """Whether a request that began then has met an outage, or a gap in our own clock."""
        if self._beat and max(self._clock() - self._beat[0], time.time() - self._beat[1]) > CLOCK_GAP:
            # Both clocks, since the monotonic one stands still while a laptop sleeps.
            self._beat = self._clock(), time.time()
            self._recover()
        return began < self._recovered_at

    def failed(self, witnesses: Witnesses, host: str, addresses: tuple[str, ...], began: float) -> None:
        if self.voids(began):
            return
        if len(witnesses.failing) < MANY_HOSTS:
            witnesses.failing.add(host)
        if self._inquiry or witnesses.heard_at < max(self._gave_up_at, self._clock() - HEARD_COUNTS_FOR):
            return
        # A service may watch too few hosts for many to fail, so there one is enough, if another can be asked.
        is_enough = (
            self._patience is None
            and witnesses.heard_at < began
            and any(each.url.host != host and each.address not in addresses for each in witnesses.all())
        )
        if witnesses.all() and (is_enough or len(witnesses.failing) >= MANY_HOSTS):
            self._inquiry = asyncio.ensure_future(self._inquire(witnesses))

    @property
    def is_inquiring(self) -> bool:
        return self._inquiry is not None

    async def was_down(self) -> bool:
        """Whether a failure that has just come belongs to an outage. If so, it returns when that is over."""
        was_down = self._inquiry is not None and await asyncio.shield(self._inquiry)
        if self._scheduler.closed:
            raise Interrupted
        return was_down

    def _heartbeat(self) -> None:
        self.voids(0)
        is_needed = (self._beat is None or self._scheduler.is_busy or self._inquiry) and not self._scheduler.closed
        self._beat = (self._clock(), time.time()) if is_needed else None
        if is_needed:
            asyncio.get_running_loop().call_later(HEARTBEAT, self._heartbeat)

    async def _inquire(self, witnesses: Witnesses) -> bool:
        began = self._clock()
        try:
            with suppress(Interrupted):
                await witnesses.prove(began)
                return witnesses.heard_at < began and await self._wait_out(witnesses, began)
            return False
        finally:
            self._inquiry = None

    async def _wait_out(self, witnesses: Witnesses, began: float) -> bool:
        """Returns whether the network came back."""
        scheduler = self._scheduler
        scheduler.paused = True
        if self._patience is None:
            logger.warning("this machine's network is down; checks wait until it is back")
        patience = SERVICE_PATIENCE if self._patience is None else self._patience
        while witnesses.heard_at < began and self._clock() - max(began, self._recovered_at) <= patience:
            scheduler.let_one_through()  # In case it is only the witnesses that have gone.
            await witnesses.prove(self._clock())
        if is_back := witnesses.heard_at >= began:
            self._recover()
        elif self._patience is not None:
            problem = "this machine's network, DNS or proxy is down; once it is back, finish the run with --resume"
            self._fail(LinkcheckError(problem))
            return False
        else:
            self._gave_up_at = self._clock()
        scheduler.paused = False
        scheduler.wake()
        return is_back

    def _recover(self) -> None:
        """All that was learned of failing hosts and names is now worthless."""
        self._recovered_at = self._clock()
        self._scheduler.uplink.start_again()
        for host in self._scheduler.hosts.values():
            host.forget_failures()
        self._on_recovery()
