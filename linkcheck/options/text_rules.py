"""Options for what a page must or must not say."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from linkcheck.options.declare import flag, option, regex, text


class TextRules(NamedTuple):
    failure_text: tuple[str, ...]
    failure_regex: tuple[str, ...]
    failure_markup: tuple[str, ...]
    require_text: tuple[str, ...]
    text_selector: str | None = None
    require_in_stock: bool = False


def _selector(value: Any) -> str:
    import turbohtml

    try:
        turbohtml.parse("").select(text(value))
    except turbohtml.SelectorSyntaxError as error:
        raise ValueError(f"expected a CSS selector ({error})") from None
    return text(value)


@dataclass(frozen=True)
class TextOptions:
    failure_text: tuple[str, ...] = option((), "A page that shows this text is broken.", text, "TEXT", harmless=True)
    failure_regex: tuple[str, ...] = option(
        (), "A page whose source matches this is broken.", regex, "REGEX", harmless=True
    )
    failure_markup: tuple[str, ...] = option(
        (), "A page with exactly this text in one line of its source is broken.", text, hidden=True
    )
    require_text: tuple[str, ...] = option(
        (), "A page that does not show this text is broken.", text, "TEXT", harmless=True
    )
    text_selector: str | None = option(
        None, "Hold the text rules to this part of the page, such as main.", _selector, "CSS", harmless=True
    )
    require_in_stock: bool = option(
        False, "A product that its page's schema.org data calls sold out is broken.", flag, harmless=True
    )

    @cached_property
    def text_rules(self) -> TextRules | None:
        texts = (self.failure_text, self.failure_regex, self.failure_markup, self.require_text)
        if not any(texts) and not self.require_in_stock:
            return None
        return TextRules(*texts, self.text_selector if any(texts) else None, self.require_in_stock)
