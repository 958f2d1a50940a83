"""Rules: options that hold for some hosts or links only."""

import json
import re
from collections.abc import Sequence
from typing import Any

from linkcheck.urls import Url, parse_url

MAX_RULES = 10_000
# The options that a rule may set. `exclude = true` is stored as `excluded`.
RULE_OPTIONS = (
    "accept",
    "anchors",
    "auth",
    "failure_regex",
    "failure_text",
    "header",
    "host_concurrency",
    "host_delay",
    "insecure",
    "no_second_look",
    "proxy",
    "render",
    "require_in_stock",
    "require_text",
    "retries",
    "robots",
    "text_selector",
    "timeout",
    "user_agent",
)


def host_pattern(value: Any) -> str:
    """`example.com` is that host alone; `*.example.com` is it and every host under it."""
    found = re.fullmatch(r"(\*\.)?([^/:@*?#\s]+|\[[0-9a-fA-F:.]+\])", value.strip()) if isinstance(value, str) else None
    try:
        if found:
            return (found[1] or "") + parse_url(f"http://{found[2]}").host.rstrip(".")
    except ValueError:
        pass
    raise ValueError("expected a host such as example.com or *.example.com, with no scheme, port or path")


def patterns_for(host: str) -> list[str]:
    """Every `host_pattern` that matches the host, and `*`."""
    name = host.rstrip(".")
    patterns = ["*", name]
    while name:
        patterns.append(f"*.{name}")
        name = name.partition(".")[2]
    return patterns


class RuleBook:
    """Finds the rules that match a link. Rules by host cost the same however many there are."""

    def __init__(self, stored: Sequence[str]) -> None:
        self.values: list[dict[str, Any]] = [json.loads(rule) for rule in stored]
        self._patterns = [[re.compile(pattern) for pattern in rule.pop("link", ())] for rule in self.values]
        self._by_host: dict[str, list[int]] = {}
        for number, rule in enumerate(self.values):
            for host in rule.pop("host", None) or ["*"]:
                self._by_host.setdefault(host, []).append(number)

    def matching(self, url: Url) -> tuple[int, ...]:
        """Their places in the file, in order."""
        numbers = {number for pattern in patterns_for(url.host) for number in self._by_host.get(pattern, ())}
        link, patterns = url.wire, self._patterns
        return tuple(n for n in sorted(numbers) if not patterns[n] or any(each.search(link) for each in patterns[n]))
