"""One worker's claim on a list, which lapses unless it is renewed.

A worker writes a claim under a name of its own and then looks for others'. Of two that do so at once, at least one sees
the other and withdraws. That needs no conditional write, which not every store has, and only the store's own clock.
"""

import os
import random
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from hashlib import sha256

from linkcheck.archive.storage import Storage
from linkcheck.errors import OutputError

FOLDER = ".linkcheck-claims"
ATTEMPTS = 5
RENEWALS_PER_LEASE = 4


class Lease:
    def __init__(self, inbox: Storage, name: str, seconds: int) -> None:
        self.lost = threading.Event()  # Another worker has taken the list over.
        self._inbox = inbox
        self._seconds = seconds
        self._prefix = f"{FOLDER}/{sha256(os.fsencode(name)).hexdigest()[:32]}."
        # A claim says how long it lasts, since workers may differ in that.
        self._name = f"{self._prefix}{secrets.token_hex(8)}.{seconds}"
        self._released = threading.Event()

    @contextmanager
    def held(self) -> Iterator[bool]:
        """Whether the list is ours."""
        renewer = threading.Thread(target=self._keep_renewing, daemon=True)
        try:
            if ours := self._claim():
                renewer.start()
            yield ours
        finally:
            self._released.set()
            if renewer.is_alive():
                renewer.join()
            with suppress(OutputError):  # Then it lapses.
                self._inbox.remove(self._name)
            self._inbox.remove_empty_folder(FOLDER)

    def renew(self) -> bool:
        if self._inbox.entry(self._name) is None:
            self.lost.set()
        else:
            self._write()
        return not self.lost.is_set()

    def _claim(self) -> bool:
        for _ in range(ATTEMPTS):
            self._write()
            if not (rivals := self._rivals()):
                return True
            self._inbox.remove(self._name)
            time.sleep(random.uniform(0, 0.2))
            # A rival that is still there has won. One that has gone withdrew as we did, or is done.
            if any(map(self._inbox.entry, rivals)):
                break
        return False

    def _rivals(self) -> list[str]:
        claims = {entry.name: entry for entry in self._inbox.entries(FOLDER) if entry.name.startswith(self._prefix)}
        ours = claims.pop(self._name, None)
        if ours is None:
            return [self._name]
        rivals = []
        for name, claim in claims.items():
            lasts = name.rpartition(".")[2]
            if lasts.isdecimal() and ours.changed - claim.changed <= int(lasts):
                rivals.append(name)
            else:
                self._inbox.remove(name)
        return rivals

    def _write(self) -> None:
        self._inbox.write_small(self._name, f"{socket.gethostname()} {os.getpid()}\n".encode())

    def _keep_renewing(self) -> None:
        while not self._released.wait(self._seconds / RENEWALS_PER_LEASE) and not self.lost.is_set():
            with suppress(OutputError):  # The next may get through in time.
                self.renew()
