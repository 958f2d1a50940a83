"""The bookmark files that browsers export."""

from collections.abc import Iterator
from typing import TextIO

import turbohtml

from linkcheck.items import Link
from linkcheck.lists.text import lines_of


def read_bookmarks(text: TextIO, source: str) -> Iterator[Link]:
    """Browsers write one bookmark to a line, so no line needs another to be parsed."""
    for number, line in enumerate(lines_of(text, source), 1):
        if "href" in line.lower():
            for anchor in turbohtml.parse(line, positions=False).select("a[href]"):
                yield Link(source, number, (anchor.attr("href") or "").strip(), {"title": anchor.text.strip()})
