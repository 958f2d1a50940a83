"""The check of one link. Its requests carry it in `meta["linkcheck"]`."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from linkcheck.engine.priority import Priority
from linkcheck.engine.uplink import Samples
from linkcheck.net.chain import Chain
from linkcheck.net.guard import AddressRules
from linkcheck.net.hsts import is_upgraded, over_https
from linkcheck.options import Options
from linkcheck.reasons import Finding
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.questions import Extract

if TYPE_CHECKING:
    from linkcheck.engine.scheduler import Ticket

Outcome = Reply | FetchError
Follow = Callable[["Check"], Awaitable[Outcome]]  # Takes a check to the end of its chain, within every allowance.


class Plan(NamedTuple):
    """What a check is for. Whoever makes the check sets it, and it never changes."""

    other_forms: tuple[Url, ...] = ()  # Of an incomplete address.
    rank: Callable[[Check, Outcome], int] | None = None  # Another order for the outcomes of its forms; 0 is "works".
    suggests_forms: bool = True
    probe_for: Url | None = None  # The link that this one is fetched to learn about. A probe starts no probes.
    follows_redirects: bool = True
    rendered: bool = False  # Of a probe: its page goes to the browser. A link's does as its options say.
    timeout: float | None = None  # In place of the option.
    user_agent: str | None = None  # Likewise. Its probes get it too.
    afresh: bool = False  # As in Fetch.
    body_limit: int | None = None  # Read this much of a body of any type, and keep it.
    keeps_text: bool = False  # Read all of a text body, and keep it.
    selectors: tuple[str, ...] = ()  # As in Question.
    extract: Extract | None = None  # As in Question. A page is read whole for it.
    stops_at_refresh: bool = False  # A page that `extract` has read is the answer, though it refreshes to another.
    anchors: bool = False  # Links name fragments of this page that the check's own address does not show.
    likeness: bool = False  # As in Question.
    run: int | None = None  # The id of the run that remarks about the network go to.
    is_wanted: Callable[[], bool] | None = None  # False once its run is cancelled.


@dataclass(slots=True)
class Attempts:
    """The dispatcher notes when they begin, and `Retries` decides on the next."""

    left: int
    began: float = 0.0
    not_before: float = 0.0
    free: int = 0  # Used so far, for faults of the host that say nothing of the link.
    failures: int = 0  # Those that were silence.
    excuses: int = 0  # Used so far, for faults of our own network.
    samples: Samples = Samples()  # noqa: RUF009  The uplink's, when the attempt began.
    paced: bool = False  # The attempt waited for its address's turn.
    throttled_since: float | None = None
    refused_alone: int = 0  # How often it was asked to wait while its host's other links were not.
    last_failure: Finding | None = None


@dataclass(slots=True)
class Look:
    """The state of a link's second look."""

    host: str | None = None  # The one that is asked with a browser's headers.
    refusal: Outcome | None = None  # What led to the look, until that has had its own outcome.
    withdrawn: bool = False  # The host minds a browser's headers more than ours.


@dataclass(slots=True)
class Notes:
    """What middlewares tell the judge."""

    finding: Finding | None = None  # Overrules what the last reply says.
    suggestion: str | None = None
    warnings: list[str] = field(default_factory=list)

    def warn(self, caveat: str) -> None:
        if caveat not in self.warnings:
            self.warnings.append(caveat)


class Check:
    __slots__ = (
        *("link", "run_options", "options", "rules", "plan", "priority"),
        *("chain", "attempts", "look", "notes", "ticket", "best_form", "__weakref__"),
    )

    def __init__(self, link: Url, options: Options, rules: AddressRules, priority: Priority, plan: Plan) -> None:
        self.link = link  # The form that is judged.
        self.run_options = options  # Before the rules for single hosts and links.
        self.options = options.for_link(plan.probe_for or link)
        self.rules = rules
        self.plan = plan
        self.priority = priority
        self.chain = Chain(link)  # Moved on by the redirect middleware.
        if link.scheme == "http" and plan.follows_redirects and self.options.follow_redirects and is_upgraded(link):
            self.chain.upgrade()
        self.attempts = Attempts(self.options.retries)
        self.look = Look()
        self.notes = Notes()
        self.ticket: Ticket | None = None  # Set by the scheduler while it keeps a turn for the first request.
        self.best_form: Check | None = None  # Set by the variant middleware: the check that stands for this one.

    @property
    def url(self) -> Url:
        """Where its chain has got to."""
        return self.chain.url

    @property
    def is_probe(self) -> bool:
        return self.plan.probe_for is not None

    @property
    def as_browser(self) -> bool:
        return self.look.host == self.chain.url.host and not self.look.withdrawn

    @property
    def follows_redirects(self) -> bool:
        return self.plan.follows_redirects and (self.options.follow_redirects or self.is_probe)

    @property
    def at_own_origin(self) -> bool:
        """Only the link's own origin gets configured headers and credentials."""
        own = self.plan.probe_for or self.link
        return self.url.origin == own.origin or (self.url.origin == over_https(own).origin and is_upgraded(own))

    @property
    def options_here(self) -> Options:
        """How to reach `url`. A rule for the link's host says nothing of a host that it redirects to."""
        options = self.run_options
        return self.options if not options.rules or self.at_own_origin else options.for_link(self.url)

    @property
    def excluded(self) -> bool:
        return self.run_options.for_link(self.url).excluded

    @property
    def render_mode(self) -> str:
        return self.options.render if not self.is_probe else "on" if self.plan.rendered else "off"

    def probe(self, url: Url, *, retries: int = 0, **plan: Any) -> Check:
        """A side request on this link's behalf, with the rights that its chain has got. `plan` has fields of Plan."""
        plan.setdefault("probe_for", self.plan.probe_for or self.link)
        plan.setdefault("user_agent", self.plan.user_agent)
        probe = Check(url, self.run_options, self.rules, self.priority.for_probe(), Plan(**plan))
        probe.attempts.left, probe.chain.came_from = retries, self.chain.came_from
        probe.look.host = None if self.look.withdrawn else self.look.host
        return probe
