"""Staying within the machine's open files and cores."""

import os
import sys
from contextlib import suppress

MAX_WORKERS = 4  # About as many as one scheduler can keep busy.
RESERVED_FILES = 64  # The store, outputs, the resolver and Python's own.
# A request may try two addresses at once, and leave an idle connection in each of two pools.
FILES_PER_REQUEST = 4


def fit_to_open_files(requests: int) -> int:
    """How many of that many requests can run at once, after raising the limit as far as is allowed."""
    if sys.platform == "win32":
        return min(requests, 200)  # select() takes 512 sockets there.
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = RESERVED_FILES + FILES_PER_REQUEST * requests
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return requests
    with suppress(ValueError, OSError):
        raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (raised, hard))
        soft = raised
    return max(1, (soft - RESERVED_FILES) // FILES_PER_REQUEST)


def worker_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return 0 if sys.platform == "win32" or cores == 1 else min(cores, MAX_WORKERS)
