"""Options for which links are read."""

from dataclasses import dataclass

from linkcheck.options.declare import option, text


@dataclass(frozen=True)
class ListOptions:
    file: tuple[str, ...] = option((), "A list to read; - is standard input.", text, "LIST", affects_verdict=False)
    urls: tuple[str, ...] = option((), "A link to check.", text, "LINK", affects_verdict=False)
