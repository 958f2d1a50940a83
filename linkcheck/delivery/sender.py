"""Empties the outbox. Each receiver gets one delivery at a time, and one that is down holds up no other."""

import asyncio
import logging
from contextlib import suppress
from time import monotonic

from linkcheck.errors import StoreError
from linkcheck.net.client import Client
from linkcheck.net.fetch import SMALL_BYTES
from linkcheck.options import Options
from linkcheck.store import outbox
from linkcheck.store.database import Store, Writer
from linkcheck.store.runs import get_run
from linkcheck.verdicts.evidence import FetchError

logger = logging.getLogger(__name__)

TIMEOUT = 15
POLL_SECONDS = 1
LONGEST_PAUSE = 30  # Between attempts at a receiver that is down.
LONGEST_POSTPONEMENT = 3600  # Of one delivery that its receiver keeps refusing.
RECEIVERS_AT_ONCE = 50


class Sender:
    def __init__(
        self, store: Store, writer: Writer, kind: outbox.Kind = outbox.Kind.CALLBACK, options: Options | None = None
    ) -> None:
        """`options` give the route, except for a command's callbacks, which take that of their own run."""
        self._options = options
        self._kind = kind
        self._store = store
        self._writer = writer
        self._client: Client | None = None
        self._rounds: dict[str, asyncio.Task[None]] = {}
        self._poll: asyncio.TimerHandle | None = None
        self._hurried = False
        self._delivered = asyncio.Event()

    def start(self) -> None:
        self._poll = asyncio.get_running_loop().call_later(POLL_SECONDS, self.start)
        self.wake()

    def wake(self) -> None:
        """Look for due deliveries now, not at the next poll."""
        with suppress(StoreError):
            for url in outbox.receivers_due(self._store, self._kind) if self._poll else ():
                if url not in self._rounds and len(self._rounds) < RECEIVERS_AT_ONCE and self._may_send_to(url):
                    self._rounds[url] = asyncio.ensure_future(self._serve(url))

    async def wait_for(self, run_id: int, patience: float) -> None:
        """Until a run's deliveries have all arrived, or none has for `patience` seconds."""
        self._hurried = True
        with suppress(StoreError):
            await self._writer.write(outbox.retry_now, run_id)
        self.wake()
        left, deadline = None, 0.0
        while waiting := outbox.waiting(self._store, run_id)[0]:
            if waiting != left:
                left, deadline = waiting, monotonic() + patience
            if monotonic() >= deadline:
                return
            self._delivered.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._delivered.wait(), min(POLL_SECONDS, deadline - monotonic()))

    async def stop(self) -> None:
        if self._poll:
            self._poll.cancel()
            self._poll = None
        rounds = list(self._rounds.values())
        for task in rounds:
            task.cancel()
        await asyncio.gather(*rounds, return_exceptions=True)
        if self._client:
            await self._client.close()

    def _may_send_to(self, url: str) -> bool:
        """A store that may be a stranger's chooses neither the receiver nor the route."""
        return self._store.is_trusted or bool(self._options and url == self._options.callback)

    async def _serve(self, url: str) -> None:
        failures = 0
        try:
            while delivery := await self._writer.write(outbox.claim, self._kind, url, 2 * TIMEOUT):
                error = await self.send(delivery)
                if error is None:
                    failures = 0
                    await self._writer.write(outbox.delivered, delivery)
                    self._delivered.set()
                    continue
                later = 1 if self._hurried else min(2 ** min(delivery.attempts, 20), LONGEST_POSTPONEMENT)
                await self._writer.write(outbox.postpone, delivery, later, error)
                await self._writer.write(outbox.expire_at, self._kind, url)
                await self._pause(url, min(2**failures, LONGEST_PAUSE))
                failures = min(failures + 1, 10)
        except StoreError as error:
            logger.debug("deliveries wait: %s", error)  # The crawl reports a failing store itself.
        finally:
            del self._rounds[url]

    async def _pause(self, url: str, seconds: float) -> None:
        end = monotonic() + seconds
        await asyncio.sleep(1)
        while not self._hurried and monotonic() < end and not outbox.is_asked_for(self._store, self._kind, url):
            await asyncio.sleep(1)

    async def send(self, delivery: outbox.Delivery) -> str | None:
        """None if it arrived, else why not. A subclass may carry it in another way."""
        self._client = self._client or Client()
        run = get_run(self._store, delivery.command_run) if delivery.command_run and self._store.is_trusted else None
        try:
            reply = await self._client.request(
                delivery.url,
                delivery.rules,
                method="POST",
                headers=delivery.headers,
                body=delivery.body,
                timeout=TIMEOUT,
                limit=SMALL_BYTES,
                via=run.options if run else self._options,
            )
        except FetchError as error:
            return str(error)
        return None if 200 <= reply.status < 300 else f"it answered {reply.status}"
