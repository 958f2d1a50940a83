"""Starting one of our own modules as a child process, joined to its parent by a socket."""

import gc
import os
import socket
import subprocess
import sys
from contextlib import suppress
from typing import NamedTuple

SOCKET_BYTES = 4_000_000


class Spawned(NamedTuple):
    process: "subprocess.Popen[bytes]"
    socket: socket.socket

    def kill(self) -> int:
        """Returns its exit status. No child has state of its own, so this is safe at any moment."""
        self.process.kill()
        return self.process.wait()


def spawn(module: str, *arguments: str, quiet: bool = False) -> Spawned:
    """The child imports what this process can, and nothing from its working directory."""
    path = os.pathsep.join(os.path.abspath(entry) for entry in sys.path if entry)
    ours, theirs = socket.socketpair()
    with theirs:
        theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SOCKET_BYTES)
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *arguments],
            env=os.environ | {"PYTHONPATH": path},
            stdin=subprocess.PIPE if sys.platform == "win32" else theirs.fileno(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL if quiet else None,
            start_new_session=True,  # Ctrl-C is for the parent. The child ends when its socket closes.
        )
        if sys.platform == "win32":  # There a socket cannot be a standard stream.
            assert process.stdin
            with process.stdin:
                process.stdin.write(theirs.share(process.pid))
    return Spawned(process, ours)


def socket_to_parent() -> socket.socket:
    """The child's end. What the child prints from here on goes to standard error."""
    os.dup2(2, 1)
    if sys.platform == "win32":
        return socket.fromshare(sys.stdin.buffer.read())
    ours = socket.socket(fileno=os.dup(0))
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    return ours


def limit_memory(size: int) -> None:
    """For a child that reads strangers' files. Not every system enforces it."""
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_AS, (size, size))


def yield_to_parent() -> None:
    """On Linux a child that a message wakes would push the sender off its core, and all children wait for that."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def collect_garbage_rarely() -> None:
    """Checking links makes many short-lived objects and few cycles, so Python's usual pace only costs CPU."""
    gc.set_threshold(50_000, 10, 10)
