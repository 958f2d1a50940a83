"""Options for archives."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from linkcheck.errors import MissingExtra
from linkcheck.options.declare import option, seconds, text

NAME_FORMATS = ("sha1", "url", "hostname")
MAX_TIME = 7 * 86_400


def _size(value: Any) -> int:
    found = re.fullmatch(r"\s*(\d{0,13}\.?\d{1,3})\s*(?:([kmgt])(i?))?b?\s*", str(value).lower())
    size = found and int(float(found[1]) * (1024 if found[3] else 1000) ** " kmgt".index(found[2] or " "))
    if not size:
        raise ValueError("expected a size above zero, such as 500kB, 20MB or 5GB")
    return size


def _time(value: Any) -> float:
    if seconds(value) > MAX_TIME:
        raise ValueError(f"expected at most {MAX_TIME // 86_400} days")
    return seconds(value)


def _archive_place(value: Any) -> str:
    """In full, so that a run is resumed only into the archive that it began."""
    if not all(map(find_spec, ("fsspec", "isal"))):
        raise MissingExtra("archive", "Archiving")
    place = text(value)
    return place.rstrip("/") if "://" in place else os.path.abspath(os.path.expanduser(place))


def _warc_file(value: Any) -> str:
    if "://" in text(value) or value == "-":
        raise ValueError("expected the name of a file, such as run.warc.gz")
    return _archive_place(value)


def _name_format(value: Any) -> str:
    if value not in NAME_FORMATS:
        raise ValueError(f"expected one of {', '.join(NAME_FORMATS)}")
    return str(value)


@dataclass(frozen=True)
class ArchiveOptions:
    warc: str | None = option(None, "Record every request and reply in this WARC file.", _warc_file, "FILE")
    max_size: int = option(5 * 10**9, "When archiving, cut a body at this size, such as 20MB.", _size, "SIZE")
    max_time: float = option(3600.0, "When archiving, cut a body after this long.", _time, "S")
    to: str | None = option(None, "The folder or bucket that takes the objects.", _archive_place, hidden=True)
    name_format: str = option("sha1", "What objects are named by.", _name_format, hidden=True)
