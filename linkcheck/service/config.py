"""What the operator chose. Both processes get the same."""

from dataclasses import dataclass

from linkcheck.options import Options

# Options that describe one list or one command, and so mean nothing for a whole service.
PER_RUN_OPTIONS = frozenset(
    {"file", "urls", "column", "sheet", "resume", "callback", "callback_secret", "callback_wait", "warc", "cluster"}
)


@dataclass(frozen=True)
class ServiceConfig:
    options: Options  # Every run starts from these.
    apps: str | None = None  # The folder of the applications' files for watches.
    parallel_tasks: int = 10
    keep_days: int = 30
