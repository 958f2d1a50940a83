"""Options for what a page must or must not say."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from linkcheck.options.declare import option, regex, text


class TextRules(NamedTuple):
    failure_text: tuple[str, ...]
    failure_regex: tuple[str, ...]
    failure_markup: tuple[str, ...]
    require_text: tuple[str, ...]


@dataclass(frozen=True)
class TextOptions:
    failure_text: tuple[str, ...] = option((), "A page that shows this text is broken.", text, "TEXT")
    failure_regex: tuple[str, ...] = option((), "A page whose source matches this is broken.", regex, "REGEX")
    failure_markup: tuple[str, ...] = option(
        (), "A page with exactly this text in one line of its source is broken.", text, hidden=True
    )
    require_text: tuple[str, ...] = option((), "A page that does not show this text is broken.", text, "TEXT")

    @cached_property
    def text_rules(self) -> TextRules | None:
        rules = TextRules(self.failure_text, self.failure_regex, self.failure_markup, self.require_text)
        return rules if any(rules) else None
