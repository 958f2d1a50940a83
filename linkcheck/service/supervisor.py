"""The API process's side of the crawl process: starts it, talks to it, and starts it again when it dies."""

import asyncio
import logging
import pickle
import queue
import subprocess
import threading
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from itertools import count
from time import monotonic
from typing import IO

from linkcheck.children import python_module
from linkcheck.errors import LinkcheckError
from linkcheck.items import Result
from linkcheck.options import Options
from linkcheck.service.config import ServiceConfig
from linkcheck.service.messages import Answer, Forget, Look, Order, Pulse, Question

logger = logging.getLogger(__name__)

LONGEST_PAUSE = 30  # Between starts of a crawl that keeps dying.
STUCK_AFTER = 120  # Seconds without a pulse.


class CrawlDied(LinkcheckError):
    pass


class Supervisor:
    def __init__(self, config: ServiceConfig) -> None:
        self.restarts = 0
        self.pulse: Pulse | None = None  # The latest; None while no crawl is at work.
        self._config = config
        self._orders: queue.SimpleQueue[Order | None] = queue.SimpleQueue()  # None wakes the thread that sends them.
        self._questions: dict[int, Future[Result]] = {}
        self._numbers = count()
        self._heard_at = 0.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_running, name="supervisor", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._orders.put(None)
        self._thread.join()

    def nudge(self) -> None:
        """Have the crawl read the store now. It would within a second anyway."""
        if self.pulse:
            self._orders.put(Look())

    async def check(self, link: str, options: Options) -> Result:
        """One link, ahead of every run."""
        number = next(self._numbers)
        answer = self._questions[number] = Future()
        self._orders.put(Question(number, link, options))
        try:
            return await asyncio.wrap_future(answer)
        except asyncio.CancelledError:
            self._orders.put(Forget(number))
            raise
        finally:
            del self._questions[number]

    def _keep_running(self) -> None:
        pause = 0.25
        while True:
            began = monotonic()
            try:
                why = f"ended with status {self._run_once()}"
            except OSError as error:
                why = f"could not start: {error.strerror}"
            self.pulse = None
            for answer in list(self._questions.values()):
                with suppress(InvalidStateError):
                    answer.set_exception(CrawlDied("the process that checks links is restarting; try again"))
            if self._stopping.is_set():
                return
            pause = 0.5 if monotonic() - began > LONGEST_PAUSE else min(2 * pause, LONGEST_PAUSE)
            logger.warning("the crawl %s; it starts again in %g s", why, pause)
            if self._stopping.wait(pause):
                return
            self.restarts += 1

    def _run_once(self) -> int:
        process = subprocess.Popen(
            **python_module("linkcheck.service.crawl_main"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for this process. The crawl ends when its input does.
        )
        self._heard_at = monotonic()
        listener = threading.Thread(target=self._listen, args=(process,), daemon=True)
        listener.start()
        assert process.stdin
        with suppress(BrokenPipeError), process.stdin:
            self._send_orders(process, process.stdin)
        process.kill()  # Safe at any moment: the store is the only state.
        listener.join()
        return process.wait()

    def _send_orders(self, process: "subprocess.Popen[bytes]", pipe: IO[bytes]) -> None:
        order: Order | ServiceConfig | None = self._config
        while process.poll() is None and not self._stopping.is_set() and monotonic() - self._heard_at < STUCK_AFTER:
            if order is not None:
                pickle.dump(order, pipe)
                pipe.flush()
            try:
                order = self._orders.get(timeout=5)
            except queue.Empty:
                order = None

    def _listen(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout
        with process.stdout, suppress(EOFError, pickle.UnpicklingError):
            while True:
                message: Pulse | Answer = pickle.load(process.stdout)
                self._heard_at = monotonic()
                if isinstance(message, Pulse):
                    self.pulse = message
                elif answer := self._questions.get(message.number):
                    with suppress(InvalidStateError):
                        answer.set_result(message.result)
        process.wait()
        self._orders.put(None)
