"""A worker that takes lists from a folder or a bucket, as they arrive."""

from collections.abc import Callable
from dataclasses import dataclass, field
from time import sleep

from linkcheck.archive.lease import Lease
from linkcheck.archive.list_job import LIST_ENDINGS, archive_list
from linkcheck.archive.storage import Entry, Storage
from linkcheck.errors import Exit, InputError, LinkcheckError
from linkcheck.options import Options


@dataclass
class Worker:
    inbox: Storage
    options: Options
    poll: float
    lease: int
    tell: Callable[[str], None]
    complain: Callable[[str], None]
    _refused: set[Entry] = field(default_factory=set)  # Lists that cannot be read, until they change.

    def work(self, *, once: bool) -> Exit:
        """Without `once`, it returns only when a list could not be archived for a fault that is not the list's."""
        if self.options.needs_auth_host:
            raise self.options.auth_host_needed("an inbox's lists are other people's")
        earlier = self._lists()
        while True:
            # A bucket shows an object only when it is whole. A file is whole once it has stopped growing.
            lists = earlier
            if self.inbox.is_folder and earlier:
                sleep(self.poll)
                lists = earlier & self._lists()
            outcomes = [self._take(entry) for entry in sorted(lists - self._refused, key=lambda entry: entry.changed)]
            if once or Exit.INCOMPLETE in outcomes:
                return max(outcomes, default=Exit.FINE)
            if not (self.inbox.is_folder and earlier):
                sleep(self.poll)
            earlier = self._lists()
            self._refused &= earlier

    def _lists(self) -> set[Entry]:
        return {
            entry
            for entry in self.inbox.entries()
            if entry.name.endswith(LIST_ENDINGS) and not entry.name.rpartition("/")[2].startswith(".")
        }

    def _take(self, entry: Entry) -> Exit:
        lease = Lease(self.inbox, entry.name, self.lease)
        try:
            with lease.held() as ours:
                if ours and self._is_unchanged(entry):
                    summary = archive_list(self.inbox, entry, self.options, lease.lost)
                    # A list that has been replaced or has grown meanwhile is left to be taken again.
                    if lease.renew() and self._is_unchanged(entry):
                        self.inbox.remove(entry.name)
                    self.tell(f"{entry.name}: {summary}")
        except LinkcheckError as problem:
            if lease.lost.is_set():
                self.complain(f"{entry.name} was taken over by another worker, since our lease ran out")
                return Exit.FINE
            self.complain(f"{entry.name} stays in the inbox: {problem}")
            if isinstance(problem, InputError):
                self._refused.add(entry)
                return Exit.WRONG_CALL
            return Exit.INCOMPLETE
        return Exit.FINE

    def _is_unchanged(self, entry: Entry) -> bool:
        return self.inbox.entry(entry.name) == entry
