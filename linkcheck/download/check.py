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
    fetch_options: dict[str, Any] | None = None  # Fields of Fetch to override.

    hops: list[Hop] = field(default_factory=list)
    cookies: tuple[str, ...] = ()
    came_from: str | None = None
    seconds: float = 0.0  # Spent on the hops before the last.

    attempt_began: float = 0.0
    not_before: float = 0.0
    free_retries: int = 0  # Used so far, for faults of the host that say nothing of the link.
    throttled_since: float | None = None
    last_failure: Finding | None = None

    finding: Finding | None = None  # Overrules what the last reply says.
    suggestion: str | None = None
    warnings: list[str] = field(default_factory=list)
    settled: bool = False  # Its outcome has been through the middlewares once already.

    @classmethod
    def of(cls, forms: list[Url], options: Options, rules: AddressRules, priority: int = 0) -> Check:
        return cls(options, rules, forms[0], forms[0], options.retries, priority, forms[1:])

    def probe(self, url: Url, *, retries: int = 0, **fields: Any) -> Check:
        """A side request on this link's behalf. It goes ahead of links that have not started."""
        fields.setdefault("came_from", self.came_from)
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
