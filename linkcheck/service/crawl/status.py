from typing import NamedTuple


class CrawlStatus(NamedTuple):
    """What the crawl process says of itself."""

    pid: int
    checked: dict[str, int]  # By verdict, since this crawl began.
    is_offline: bool  # Checks wait until this machine's own network is back.
