"""Crawls in a child process, for callers that have their own event loop, logging and signal handlers.

A child that has finished is kept for the next call, which then starts in milliseconds.
"""

import atexit
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Protocol

from linkcheck.children import python_module
from linkcheck.crawling import CHECK_SPIDER, route
from linkcheck.errors import LinkcheckError
from linkcheck.store.runs import Run

MAX_IDLE_CHILDREN = 2


class ChildEnded(LinkcheckError):
    """The child was killed, or crashed."""


class Stop(Protocol):
    """A `threading.Event`, for one."""

    def is_set(self) -> bool: ...


class Child:
    def __init__(self) -> None:
        self.surroundings = _surroundings()
        self._process = subprocess.Popen(
            **python_module("linkcheck.crawling.serve_parent"),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the parent, which then stops the child.
        )
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        # Read on a thread, so that a slow consumer never blocks the child's event loop.
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def crawl(self, job: tuple[Any, ...]) -> Iterator[list[int] | tuple[LinkcheckError, ...]]:
        """Batches of ids, then one tuple of problems."""
        assert self._process.stdin
        pickle.dump(job, self._process.stdin)
        self._process.stdin.flush()
        while isinstance(message := self._messages.get(), list):
            yield message
        yield message

    def stop(self) -> None:
        self._process.kill()  # Safe at any moment: the store is the only state.
        self._process.wait()

    def _listen(self) -> None:
        assert self._process.stdout and self._process.stdin
        with self._process.stdout:
            try:
                while True:
                    self._messages.put(pickle.load(self._process.stdout))
            except (EOFError, pickle.UnpicklingError):
                self._process.wait()
                self._process.stdin.raw.close()  # type: ignore[attr-defined]
                self._messages.put((ChildEnded("the process that checks the links ended early"),))


_idle: list[Child] = []
_idle_lock = threading.Lock()


def crawl_in_child(
    run: Run,
    *,
    spider: str = CHECK_SPIDER,
    settings: Mapping[str, Any] | None = None,
    stop: Stop | None = None,
) -> Iterator[list[int]]:
    """Yields the ids of results as they are stored. Raises the crawl's first problem; closing it stops the crawl."""
    child, problems = _take_child(), None
    watcher = threading.Thread(target=_stop_when_told, args=(child, stop, done := threading.Event()), daemon=True)
    if stop:
        watcher.start()
    try:
        for message in child.crawl((replace(run, lock=None), *route(run, spider, settings or {}))):
            if isinstance(message, list):
                yield message
            else:
                problems = message
    finally:
        done.set()
        with _idle_lock:
            keep = problems is not None and child.alive and len(_idle) < MAX_IDLE_CHILDREN
            if keep:
                _idle.append(child)
        if not keep:
            child.stop()
    if problems:
        raise problems[0]


def _stop_when_told(child: Child, stop: Stop, done: threading.Event) -> None:
    while not done.wait(0.1):
        if stop.is_set():
            child.stop()


def _take_child() -> Child:
    with _idle_lock:
        while _idle:
            child = _idle.pop()
            if child.alive and child.surroundings == _surroundings():
                return child
            child.stop()
    return Child()


def _surroundings() -> tuple[Any, ...]:
    return os.getcwd(), dict(os.environ), list(sys.path)


@atexit.register
def _stop_idle_children() -> None:
    while _idle:
        _idle.pop().stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # They belong to the parent.
