"""The child's side: serving an object's methods to the parent, for as long as the parent lives."""

import asyncio
import os
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from linkcheck.processes.channel import FEW_CALLS, BlockingChannel, Channel
from linkcheck.processes.spawn import socket_to_parent

PROGRESS = 0  # In place of a call's number.


class Server:
    """Serves on this thread's event loop. Methods that are coroutines run side by side."""

    def __init__(self, served: object) -> None:
        self._served = served
        # Nothing in a child outlasts its parent, so there is nothing to close in good order.
        self._channel = Channel(socket_to_parent(), self._receive, lambda: os._exit(0))
        self._tasks: dict[int, asyncio.Task[None]] = {}

    def report(self, progress: Any) -> None:
        self._channel.send(PROGRESS, progress)

    def _receive(self, number: int, method: str | None, arguments: tuple[Any, ...]) -> None:
        if method:
            self._tasks[number] = asyncio.create_task(self._answer(number, method, arguments))
        elif task := self._tasks.pop(number, None):
            task.cancel()

    async def _answer(self, number: int, method: str, arguments: tuple[Any, ...]) -> None:
        try:
            outcome = getattr(self._served, method)(*arguments)
            if isinstance(outcome, Coroutine):
                outcome = await outcome
            self._channel.send(number, outcome, at_once=len(self._tasks) <= FEW_CALLS)
        except Exception as error:
            self._channel.send(number, error)
        finally:
            self._tasks.pop(number, None)


def serve_in_turn(served: object) -> None:
    """Serves one call after the other. Each is answered before the next begins, so a crash points at its cause."""
    channel = BlockingChannel(socket_to_parent())
    with suppress(ConnectionError):
        while True:
            for number, method, arguments in channel.receive():
                if method:
                    try:
                        outcome = getattr(served, method)(*arguments)
                    except Exception as error:
                        outcome = error.with_traceback(None)
                    channel.send(number, outcome)
