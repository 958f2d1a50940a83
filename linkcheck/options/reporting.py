"""Options for outputs and history."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ReportOptions:
    pass
