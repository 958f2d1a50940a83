"""The runs that a crawl is draining: their pending targets on the way in, and their results on the way out."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from linkcheck.engine.admission import HOSTS_PER_STEP, MAX_OPEN_LINKS, Admission, Backlog, OpenHost
from linkcheck.engine.commits import AddedByRun, Commits
from linkcheck.engine.priority import Priority, Tier
from linkcheck.items import Result
from linkcheck.net.guard import AddressRules
from linkcheck.store.database import Store
from linkcheck.store.frontier import Rows, Target, hosts_in_order, last_row, pending_targets, targets_by_id
from linkcheck.store.growth import Added
from linkcheck.store.runs import Run
from linkcheck.store.targets import Answer, Known, known_target

MAX_RENDERED_LINKS = 500  # Of one run. Each may hold its page while it waits for the browser.
LINKS_PER_HOST = 32


class OpenTarget(NamedTuple):
    """A target that has been drawn from the store."""

    of: OpenRun
    host: RunHost
    target: Target
    known: Known

    @property
    def rules(self) -> AddressRules:
        return self.of.rules[self.known.trusted]


@dataclass(slots=True, eq=False)
class RunHost(OpenHost):
    priority: Priority = field(default=Priority(Tier.RUN))
    has_stored: bool = False  # It may still have targets that were in the store when the run was opened.
    after: str | None = None  # The last of those that was drawn.


class OpenRun(Backlog):
    """First come the targets that the store held when it was opened, host by host; then those found since."""

    def __init__(self, store: Store, run: Run, per_host: int, start: Callable[[OpenTarget], None]) -> None:
        super().__init__(MAX_RENDERED_LINKS if run.options.render == "on" else MAX_OPEN_LINKS, per_host, per_host // 2)
        self.run = run
        self.rules = {trusted: AddressRules.of(run.options, trusted=trusted) for trusted in (False, True)}
        self.unstored = run.total - run.done  # Rows whose results have not reached the store's pipeline.
        self._store, self._start = store, start
        self._listed = Known(run.trusted, 0, None)
        self._stored_hosts = hosts_in_order(store, run.id)
        self._stored_rows = Rows(last=last_row(store))
        self._begun: set[str] = set()  # Only in a run that finds links can a host come up twice.
        self._found: dict[str, deque[int]] = {}  # Ids of targets, by host.
        self._found_hosts: deque[str] = deque()
        self._found_rows = Rows(after=self._stored_rows.last)

    def is_wanted(self) -> bool:
        return not self.dropped

    def grow(self, added: Added) -> None:
        self.run.total += added.rows_by_host.total()
        self.unstored += added.rows_by_host.total()
        if added.rows_after is not None and added.rows_by_host:
            self._found_rows = Rows(after=added.rows_after)
        for name, ids in added.targets_by_host.items():
            if name not in self._found:
                self._found_hosts.append(name)
            self._found.setdefault(name, deque()).extend(ids)

    def next_host(self) -> OpenHost | None:
        for name, links in self._stored_hosts:
            if name not in self._begun:
                if self.run.options.finds_links:
                    self._begun.add(name)
                return self._host(name, links, has_stored=True)
        while self._found_hosts:
            if (name := self._found_hosts.popleft()) in self._found and name not in self.hosts:
                return self._host(name, len(self._found[name]), has_stored=False)
        return None

    def start_links(self, host: OpenHost, most: int) -> int:
        assert isinstance(host, RunHost)
        store, run, targets = self._store, self.run, []
        if host.has_stored:
            targets = pending_targets(store, run.id, host.name, self._stored_rows, host.after, most)
            host.has_stored, host.after = len(targets) == most, targets[-1].address if targets else None
        while len(targets) < most and (found := self._found.get(host.name)):
            ids = [found.popleft() for _ in range(min(len(found), most - len(targets)))]
            targets += targets_by_id(store, run.id, host.name, self._found_rows, ids)
            if not found:
                del self._found[host.name]
        for target in targets:
            known = known_target(store, run.id, target.address) if run.options.finds_links else self._listed
            self._start(OpenTarget(self, host, target, known))
        return len(targets)

    def _host(self, name: str, links: int, *, has_stored: bool) -> RunHost:
        """The hosts that will take longest go first."""
        return RunHost(self, name, priority=Priority(Tier.RUN, self.run.total, -links), has_stored=has_stored)


class Frontier:
    def __init__(self, store: Store, admission: Admission, commits: Commits, host_concurrency: int) -> None:
        self.runs: dict[int, OpenRun] = {}
        self._store, self._admission, self._commits = store, admission, commits
        self._per_host = max(LINKS_PER_HOST, 4 * host_concurrency)
        commits.on_growth = self._grow

    @property
    def is_busy(self) -> bool:
        """Some target is yet to give its rows. A commit that is under way may still add more."""
        return any(of.is_busy for of in self.runs.values())

    @property
    def has_unstored(self) -> bool:
        return any(of.unstored for of in self.runs.values())

    def add(self, run: Run, start: Callable[[OpenTarget], None] | None) -> None:
        """With no `start`, its links are checked elsewhere, and only their results come here."""
        of = self.runs[run.id] = OpenRun(self._store, run, self._per_host, start or (lambda _: None))
        if start:
            self._admission.add(of)
        else:
            of.out_of_hosts = True

    def drop(self, run_id: int) -> None:
        """Start no more of its links, and discard the results of those under way."""
        if of := self.runs.pop(run_id, None):
            self._admission.drop(of)

    def run_of(self, item: object) -> OpenRun | None:
        """None unless the item is a fresh result of an open run."""
        return self.runs.get(item.run) if isinstance(item, Result) and not item.replayed else None

    def answered(self, opened: OpenTarget, answer: Answer) -> None:
        """Call it before the target's rows are stored. The answer and the links in it are one commit."""
        if (of := opened.of).run.options.finds_links and not opened.known.answer and not of.dropped:
            # A crawl with little else to do, or a site's host with no more links in the store, will wait for these.
            is_awaited = of.open_links <= HOSTS_PER_STEP or bool(answer.visit and opened.host.exhausted)
            self._commits.add_answer(of.run, opened.target.address, answer, hurry=is_awaited)

    def store(self, of: OpenRun, result: Result) -> None:
        of.unstored -= 1
        self._commits.add(result, hurry=not of.unstored)

    def _grow(self, growth: AddedByRun) -> None:
        for run_id, added in growth:
            if (of := self.runs.get(run_id)) and added.rows_by_host:
                of.grow(added)
                self._admission.notice(of, added.targets_by_host)
