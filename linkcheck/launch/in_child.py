"""Crawls in a child process, for callers that have their own event loop, logging and signal handlers.

A child that has finished is kept for the next call, which then starts in milliseconds.
"""

import atexit
import os
import sys
import threading
from collections.abc import Generator, Mapping
from dataclasses import replace
from typing import Any, Protocol

from linkcheck.launch import CHECK_SPIDER, route
from linkcheck.processes.parent import BlockingChild
from linkcheck.processes.spawn import spawn
from linkcheck.store.runs import Run

MAX_IDLE_CHILDREN = 2


class Stop(Protocol):
    """A `threading.Event`, for one."""

    def is_set(self) -> bool: ...


_idle: list[tuple[BlockingChild, object]] = []  # Each with the surroundings that it was started in.
_idle_lock = threading.Lock()


def crawl_in_child(
    run: Run,
    *,
    spider: str = CHECK_SPIDER,
    settings: Mapping[str, Any] | None = None,
    stop: Stop | None = None,
) -> Generator[list[int], None, None]:
    """Yields the ids of results as they are stored. Raises the crawl's first problem; closing it stops the crawl."""
    surroundings = (os.getcwd(), dict(os.environ), list(sys.path))
    child, problems = _take_child(surroundings), None
    try:
        job = (replace(run, lock=None), *route(run, spider, settings or {}))
        problems = yield from child.call_with_progress("crawl", *job, give_up=stop.is_set if stop else bool)
    finally:
        with _idle_lock:
            if keep := problems is not None and len(_idle) < MAX_IDLE_CHILDREN:
                _idle.append((child, surroundings))
        if not keep:
            child.stop()
    if problems:
        raise problems[0]


def _take_child(surroundings: object) -> BlockingChild:
    with _idle_lock:
        while _idle:
            child, its_surroundings = _idle.pop()
            if child.alive and its_surroundings == surroundings:
                return child
            child.stop()
    return BlockingChild(spawn("linkcheck.launch.child_main"))


@atexit.register
def _stop_idle_children() -> None:
    while _idle:
        _idle.pop()[0].stop()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # They belong to the parent.
