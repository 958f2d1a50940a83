"""Options for archives."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ArchiveOptions:
    pass
