"""Reads replies in bounded time and memory.

Nearly every page is read at once, on the event loop that downloaded it. One that could hold that loop up, because
it is huge or a user's regular expression has to run on it, is read by a child process that is killed at the limits.
"""

import faulthandler
import os
from dataclasses import replace

from linkcheck.processes.child import serve_in_turn
from linkcheck.processes.parent import Child, ChildEnded
from linkcheck.processes.spawn import limit_memory, spawn
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.page import Page, TooComplex
from linkcheck.verdicts.questions import Question, Reading, answer, answer_unread

MAX_SECONDS = 10
MAX_MEMORY = 600_000_000
MAX_CHILDREN = 2
MAX_CRASHES = 20  # Of children that a page was only waiting in, behind another.


class PageReader:
    def __init__(self) -> None:
        self._children: list[Child] = []
        self._closed = False

    async def read(self, question: Question, reply: Reply) -> Reading:
        try:
            return answer(question, Page(reply, quick=True))
        except TooComplex:
            pass
        for _ in range(MAX_CRASHES):
            try:
                reading: Reading = await self._least_busy_child().call("read", question, replace(reply, spooled=None))
                return reading
            except ChildEnded as end:
                if end.was_next or self._closed:
                    break
            except (MemoryError, RecursionError, OSError):
                break
        return answer_unread(question, reply)

    def close(self) -> None:
        self._closed = True
        for child in self._children:
            child.stop()

    def _least_busy_child(self) -> Child:
        if self._closed:
            raise ChildEnded
        self._children = [child for child in self._children if child.alive]
        if len(self._children) < MAX_CHILDREN and all(map(len, self._children)):
            self._children.append(Child(spawn("linkcheck.net.reader", quiet=True)))
        return min(self._children, key=len)


class _Served:
    def __init__(self) -> None:
        self._nowhere = os.open(os.devnull, os.O_WRONLY)

    def read(self, question: Question, reply: Reply) -> Reading:
        # Unlike a signal or a Python thread, this watchdog also ends a process that is stuck in a C library.
        faulthandler.dump_traceback_later(MAX_SECONDS, exit=True, file=self._nowhere)
        try:
            return answer(question, Page(reply))
        finally:
            faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    limit_memory(MAX_MEMORY)
    serve_in_turn(_Served())
