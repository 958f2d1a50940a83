"""What the operator chose, which both processes get, and what is left to each client."""

from dataclasses import dataclass, fields
from typing import Any

from linkcheck.errors import OptionError
from linkcheck.options import Options
from linkcheck.options.fetching import FetchOptions
from linkcheck.options.judging import JudgeOptions

# What a run keeps of its own. For all else the operator's present options hold, also after a restart with others.
CLIENT_OPTIONS = frozenset(
    {"failure_text", "failure_markup", "require_text", "user_agent", "timeout", "retries", "robots"}
    | {"callback", "callback_secret"}
)
READING_OPTIONS = frozenset({"column", "sheet", "encoding"})  # Spent once the list is loaded.
_CREDENTIALS = ("auth", "header")
# The other options describe one list or one command, and mean nothing for a whole service.
OPERATOR_OPTIONS = frozenset(field.name for group in (FetchOptions, JudgeOptions) for field in fields(group)) - {
    *("resume", "callback", "callback_secret", "callback_wait", "auth_host"),
    *_CREDENTIALS,
}


@dataclass(frozen=True)
class ServiceConfig:
    options: Options  # Every run starts from these.
    apps: str | None = None  # The folder of the applications' files for watches.
    parallel_tasks: int = 10
    keep_days: int = 30

    @property
    def settings(self) -> dict[str, Any]:
        """For Scrapy."""
        return {"LINKCHECK_APPS": self.apps, **self.options.settings}


def operator_options(given: Options) -> Options:
    """The configuration file and the environment are shared with commands, so they can hold more than applies here."""
    for name in _CREDENTIALS:
        if getattr(given, name):
            raise OptionError(
                f"option {name!r} would be sent to any site that a client names; move it into a [[rule]] with a host"
            )
    return Options(**{name: getattr(given, name) for name in OPERATOR_OPTIONS})
