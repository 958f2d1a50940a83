"""The bookmark files that browsers export."""

from collections.abc import Iterator
from typing import TextIO

import turbohtml

from linkcheck.errors import InputError
from linkcheck.items import Link
from linkcheck.lists.decoding import rewound
from linkcheck.lists.limits import MAX_LINE


def read_bookmarks(text: TextIO, source: str) -> Iterator[Link]:
    """Browsers write one bookmark to a line, so no line needs another to be parsed."""
    rewound(text)
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
        if len(line) == MAX_LINE:
            raise InputError(f"{source} has a line of more than {MAX_LINE:,} characters")
        if "href" in line.lower():
            for anchor in turbohtml.parse(line, positions=False).select("a[href]"):
                yield Link(source, number, (anchor.attr("href") or "").strip(), {"title": anchor.text.strip()})
