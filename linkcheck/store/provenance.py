"""Whose a store is. The default one is merely found in the working folder, so it may be a stranger's.

A store bears a mark of the file that it was made in. A copy, whoever made it, has the wrong mark: its history is
used, but nothing in it is obeyed until the user names it.
"""

import os
import subprocess
import zlib
from contextlib import suppress
from pathlib import Path

from linkcheck.errors import UnusableStore

FOUND = "linkcheck.db"
NAMED = f"./{FOUND}"  # Naming it so marks it as the user's from then on.
HOW_TO_TRUST = f"if you trust the store, pass --db {NAMED}"


def mark_of(path: str) -> int:
    """For SQLite's `user_version`, which has 31 bits and a sign, and is 0 where it was never set."""
    return zlib.crc32(b"%d %s" % (os.stat(path).st_ino, os.fsencode(path))) >> 1 or 1


def refuse_if_committed() -> None:
    """A mark is no proof against a checkout: it can bring a symbolic link, or a log that SQLite would play back."""
    folder = Path.cwd()
    if not any(os.path.lexists(each / ".git") for each in (folder, *folder.parents)):
        return
    files = [f":(icase){FOUND}{ending}" for ending in ("", "-wal", "-journal")]
    # In a container the checkout is often another user's, which git would refuse to read.
    command = ["git", "-c", "core.fsmonitor=false", "-c", "safe.directory=*", "ls-files", "--", *files]
    with suppress(OSError):
        if listed := subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).stdout.split():
            raise UnusableStore(
                f"{os.fsdecode(listed[0])} is committed to this repository, so it may be a stranger's; name another"
                f" store with --db or, {HOW_TO_TRUST}"
            )
