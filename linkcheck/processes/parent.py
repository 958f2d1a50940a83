"""The parent's side: calling the methods of the object that a child serves.

A call is (number, method, arguments), and (number, None, ()) cancels it. Its answer is (number, value or exception).
"""

import asyncio
from collections.abc import Callable, Generator
from itertools import count
from typing import Any

from linkcheck.errors import LinkcheckError
from linkcheck.processes.channel import FEW_CALLS, BlockingChannel, Channel
from linkcheck.processes.child import PROGRESS
from linkcheck.processes.spawn import Spawned

LOOK_FOR_STOP_EVERY = 0.1


class ChildEnded(LinkcheckError):
    """The child was killed, or crashed, before it answered."""

    def __init__(self, message: str = "the process that checks the links ended early", was_next: bool = False) -> None:
        super().__init__(message)
        self.was_next = was_next  # No earlier call was still waiting.


class Child:
    """For a parent that runs an event loop. Any number of calls may be under way."""

    def __init__(self, spawned: Spawned) -> None:
        self.pid = spawned.process.pid
        self.exit_status: int | None = None
        self._spawned = spawned
        self._loop = asyncio.get_running_loop()
        self._channel = Channel(spawned.socket, self._receive, self.stop)
        self._answers: dict[int, asyncio.Future[Any]] = {}
        self._numbers = count(PROGRESS + 1)

    def __len__(self) -> int:
        """The calls that wait for an answer."""
        return len(self._answers)

    @property
    def alive(self) -> bool:
        return self.exit_status is None

    async def call(self, method: str, *arguments: Any) -> Any:
        """Raises what the method raised, or ChildEnded. Cancelling it cancels the work in the child."""
        if not self.alive:
            raise ChildEnded
        number = next(self._numbers)
        answer = self._answers[number] = asyncio.Future(loop=self._loop)
        self._channel.send(number, method, arguments, at_once=len(self._answers) <= FEW_CALLS)
        try:
            return await answer
        finally:
            if self._answers.pop(number, None):
                self._channel.send(number, None, ())

    def tell(self, method: str, *arguments: Any) -> None:
        """A call whose answer nobody waits for."""
        if self.alive:
            self._channel.send(next(self._numbers), method, arguments)

    def stop(self) -> None:
        self._channel.close()
        self.exit_status = self._spawned.kill()
        answers, self._answers = self._answers, {}
        for place, answer in enumerate(answers.values()):
            if not answer.done():
                answer.set_exception(ChildEnded(was_next=place == 0))

    def _receive(self, number: int, outcome: Any) -> None:
        if (answer := self._answers.pop(number, None)) and not answer.done():
            answer.set_exception(outcome) if isinstance(outcome, Exception) else answer.set_result(outcome)


class BlockingChild:
    """For a parent with no event loop of its own to use. One call is under way at a time."""

    def __init__(self, spawned: Spawned) -> None:
        self._spawned = spawned
        self._channel = BlockingChannel(spawned.socket)

    @property
    def alive(self) -> bool:
        return self._spawned.process.poll() is None

    def call(self, method: str, *arguments: Any) -> Any:
        steps = self.call_with_progress(method, *arguments)
        while True:
            try:
                next(steps)
            except StopIteration as end:
                return end.value

    def call_with_progress(
        self, method: str, *arguments: Any, give_up: Callable[[], bool] = bool
    ) -> Generator[Any, None, Any]:
        """Yields what the child reports on the way, and returns its answer. Raises as `Child.call` does."""
        try:
            self._channel.send(PROGRESS + 1, method, arguments)
            while not give_up():
                for number, outcome in self._channel.receive(LOOK_FOR_STOP_EVERY):
                    if isinstance(outcome, Exception):
                        raise outcome
                    if number != PROGRESS:
                        return outcome
                    yield outcome
        except ConnectionError:
            pass
        self.stop()
        raise ChildEnded

    def stop(self) -> None:
        self._spawned.kill()
        self._spawned.socket.close()
