"""The state of one link's check, which its requests carry in `meta["linkcheck"]`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from scrapy import Request

from linkcheck.items import Hop
from linkcheck.net.addresses import AddressRules
from linkcheck.options import Options
from linkcheck.reasons import Finding
from linkcheck.urls import Url

META_KEY = "linkcheck"


@dataclass(slots=True, eq=False)
class Check:
    options: Options
    rules: AddressRules
    link: Url  # The form that is judged.
    url: Url  # Where its chain has got to.
    retries_left: int
    priority: int = 0
    other_forms: list[Url] = field(default_factory=list)  # Of an incomplete address.
    is_probe: bool = False  # Made to learn about another link. It starts no probes of its own.
    follow_redirects: bool = True
    suggest_variants: bool = True
    rank: Callable[[Check, Any], int] | None = None  # Another order for the outcomes of its forms; 0 is "works".
    render: bool = False  # Of a probe: its page goes to the browser. A link's does as its options say.
    fetch_options: dict[str, Any] | None = None  # Fields of Fetch to override.
    run_options: Options | None = None  # `options` before the rules for the link, if there are any rules.
    home: Url | None = None  # Of a probe: the link that it is made for.

    hops: list[Hop] = field(default_factory=list)
    cookies: tuple[str, ...] = ()
    came_from: str | None = None
    seconds: float = 0.0  # Spent on the hops before the last.

    began: float = 0.0  # Its first attempt.
    attempt_began: float = 0.0
    not_before: float = 0.0
    free_retries: int = 0  # Used so far, for faults of the host that say nothing of the link.
    throttled_since: float | None = None
    last_failure: Finding | None = None

    finding: Finding | None = None  # Overrules what the last reply says.
    suggestion: str | None = None
    warnings: list[str] = field(default_factory=list)
    capture: Any = None  # An archive's copy of the last reply.
    settled: bool = False  # Its outcome has been through the middlewares once already.

    @classmethod
    def of(cls, forms: list[Url], options: Options, rules: AddressRules, priority: int = 0) -> Check:
        own = options.for_link(forms[0])
        check = cls(own, rules, forms[0], forms[0], own.retries, priority, forms[1:])
        check.follow_redirects = own.follow_redirects
        if options.rules:
            check.run_options = options
        return check

    @property
    def at_home(self) -> bool:
        """The request goes to the link's own origin, the only one that gets configured headers and credentials."""
        return self.url.origin == (self.home or self.link).origin

    @property
    def options_here(self) -> Options:
        """How to reach `url`. A rule for the link's host says nothing of a host that it redirects to."""
        return self.options if self.run_options is None or self.at_home else self.run_options.for_link(self.url)

    @property
    def excluded(self) -> bool:
        return self.run_options is not None and self.run_options.for_link(self.url).excluded

    @property
    def render_mode(self) -> str:
        return self.options.render if not self.is_probe else "on" if self.render else "off"

    def warn(self, caveat: str) -> None:
        if caveat not in self.warnings:
            self.warnings.append(caveat)

    def probe(self, url: Url, *, retries: int = 0, **fields: Any) -> Check:
        """A side request on this link's behalf. It goes ahead of links that have not started."""
        fields = {"came_from": self.came_from, "run_options": self.run_options, "home": self.home or self.link} | fields
        return Check(self.options, self.rules, url, url, retries, self.priority + 2, is_probe=True, **fields)

    def request(self, callback: Callable[..., Any] | None = None, **arguments: Any) -> Request:
        meta = {META_KEY: self, "verbatim_url": True}
        return Request(self.url.wire, callback, meta=meta, priority=self.priority, dont_filter=True, **arguments)


def check_of(request: Request) -> Check | None:
    """None for a request that a user's own component made."""
    return request.meta.get(META_KEY)


def unsettled_check_of(request: Request) -> Check | None:
    check: Check | None = request.meta.get(META_KEY)
    return None if check is None or check.settled else check
