"""Options for how a reply is judged."""

from dataclasses import dataclass

from linkcheck.options.declare import flag, option
from linkcheck.options.text_rules import TextOptions


@dataclass(frozen=True)
class JudgeOptions(TextOptions):
    anchors: bool = option(False, "Warn when a page has no place for the link's #fragment.", flag, harmless=True)
    no_second_look: bool = option(
        False, "Never ask again with a browser's headers before calling a link broken.", flag, harmless=True
    )
    wayback: bool = option(False, "Send broken links to the Wayback Machine, and suggest its copies.", flag)
