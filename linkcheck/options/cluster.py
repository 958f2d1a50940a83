"""Options for runs on several machines."""

from dataclasses import dataclass

from linkcheck.options.declare import one_line, option


@dataclass(frozen=True)
class ClusterOptions:
    cluster: str | None = option(
        None,
        "Check on the Dask cluster whose scheduler is at this address.",
        one_line,
        "ADDRESS",
        affects_verdict=False,
    )
