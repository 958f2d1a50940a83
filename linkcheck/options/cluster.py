"""Options for runs on several machines."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ClusterOptions:
    pass
