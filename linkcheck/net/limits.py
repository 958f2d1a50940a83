"""Staying within the system's limit on open files."""

import sys
from contextlib import suppress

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
