"""Lists with one link to a line."""

import io
from collections.abc import Iterator
from typing import IO

from linkcheck.errors import InputError
from linkcheck.items import Link


def read_text(file: IO[bytes], source: str) -> Iterator[Link]:
    file.seek(0)
    if b"\0" in file.read(8192):
        raise InputError(f"{source} is not a text file")
    file.seek(0)
    lines = io.TextIOWrapper(file, "utf-8-sig", errors="replace")
    try:
        for number, line in enumerate(lines, 1):
            if (link := line.strip()) and not link.startswith("#"):
                yield Link(source, number, link)
    finally:
        lines.detach()
