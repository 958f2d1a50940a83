"""Asks once more, with a browser's headers, before a link that a site may refuse only to programs is called broken."""

from time import monotonic

from cachetools import LRUCache

from linkcheck.engine.link_check import Check, Follow, Outcome
from linkcheck.memo import Memo
from linkcheck.options import Options
from linkcheck.reasons import Caveat, Finding, Reason, Verdict
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.status import accepted_status, asks_to_slow_down, judge_status, may_pass

MAX_HOSTS = 100_000
SERVED_COUNTS_FOR = 600  # Seconds.
LOOKS_BEFORE_ROOT = 5  # After so many in vain on one host, its front page is asked whether it serves programs.

_REFUSING_STATUSES = frozenset({400, 404, 405, 406, 412, 418})  # Besides 5xx.
_REFUSING_FAILURES = (Reason.TIMEOUT, Reason.CONNECTION_DROPPED)


class _Host:
    __slots__ = ("looks_in_vain", "refuses_programs")

    def __init__(self) -> None:
        self.looks_in_vain = 0
        self.refuses_programs = False


class SecondLook:
    def __init__(self, follow: Follow) -> None:
        self._follow = follow
        self._served_at: dict[str, float] = {}  # When each host last gave us a page under our own name.
        self._looked_at: LRUCache[str, _Host] = LRUCache(MAX_HOSTS)
        self._roots: Memo[None] = Memo(MAX_HOSTS // 100, lambda _: SERVED_COUNTS_FOR)

    def note_served(self, check: Check, reply: Reply) -> None:
        if not reply.read.wall and _sends_our_name(check):
            if len(self._served_at) >= MAX_HOSTS:
                self._served_at.clear()
            self._served_at[check.url.host] = monotonic()

    async def is_due(self, check: Check, outcome: Outcome) -> bool:
        """Whether to ask again now. Where a retry is coming anyway, the last of those is made the second look."""
        look, name = check.look, check.url.host
        if look.host == name or not _may_be_refusal(check, outcome) or not _may_look(check) or self._has_served(name):
            return False
        host = self._looked_at.setdefault(name, _Host())
        is_retried = _is_retried(outcome)
        if is_retried and not check.options.retries:
            return False
        if is_retried and check.attempts.left > 1 and not host.refuses_programs:
            return False
        if host.looks_in_vain >= LOOKS_BEFORE_ROOT and not is_retried and await self._serves_root(check):
            return False
        look.host, look.refusal = name, outcome
        if is_retried and check.attempts.left:
            return False
        check.priority = check.priority.for_follow_up()
        return True

    async def after_look(self, check: Check, outcome: Outcome) -> Reply | None:
        """The earlier reply, if that tells more about the link than the second look's outcome does."""
        look = check.look
        if isinstance(outcome, Reply) and asks_to_slow_down(outcome):
            return None  # The look is made again after the wait.
        if check.attempts.left and look.refusal and _is_retried(look.refusal) and _is_retried(outcome):
            return None  # The look began early, and goes on with the retries.
        refusal, look.refusal = look.refusal, None
        host = self._looked_at.setdefault(check.url.host, _Host())
        if isinstance(outcome, Reply):
            found = outcome.read.found
            if outcome.status < 400 and not outcome.read.wall:
                # If our own name is being served by now, the fault may simply have passed.
                if not (refusal and _is_retried(refusal) and self._has_served(check.url.host)):
                    host.refuses_programs = True
                    check.notes.warn(Caveat.REFUSES_PROGRAMS)
                return None
            reason = (found if isinstance(found, Finding) else judge_status(outcome.status)).reason
            # Shields turn away a browser's name on a program's connection, even where they let honest programs in.
            if reason.verdict is Verdict.UNSURE and not await self._serves_root(check):
                return None
            host.looks_in_vain += 1
            if reason is Reason.NOT_FOUND:
                return None
        if not isinstance(refusal, Reply):
            return None
        look.withdrawn = True
        return refusal

    def _has_served(self, name: str) -> bool:
        return name in self._served_at and monotonic() - self._served_at[name] < SERVED_COUNTS_FOR

    async def _serves_root(self, check: Check) -> bool:
        if not self._has_served(check.url.host):
            probe = check.probe(check.url.at("/"))
            probe.look.host = None
            await self._roots.get(check.url.origin, lambda: self._ask(probe))
        return self._has_served(check.url.host)

    async def _ask(self, probe: Check) -> None:
        await self._follow(probe)  # A page that it gets is noted on its way back.


def _is_retried(outcome: Outcome) -> bool:
    return isinstance(outcome, FetchError) or may_pass(outcome)


def _may_be_refusal(check: Check, outcome: Outcome) -> bool:
    if isinstance(outcome, FetchError):
        # A server that has not read the request cannot have minded its headers.
        return outcome.connected and outcome.fetched and outcome.finding.reason in _REFUSING_FAILURES
    status = outcome.status
    if status not in _REFUSING_STATUSES and not (500 <= status < 600 and status != 511):
        return False
    return not (outcome.read.wall or asks_to_slow_down(outcome) or accepted_status(status, check.options))


def _may_look(check: Check) -> bool:
    options = check.options_here
    is_off = options.no_second_look or options.robots or check.options.no_second_look or check.options.robots
    return not is_off and not check.is_probe and check.url.scheme != "ftp" and _sends_our_name(check)


def _sends_our_name(check: Check) -> bool:
    options = check.options_here
    is_renamed = check.plan.user_agent or options.user_agent != Options.user_agent
    return not (is_renamed or check.as_browser or (options.header and "user-agent" in options.header_lines))
