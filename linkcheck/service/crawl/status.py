from typing import NamedTuple


class CrawlStatus(NamedTuple):
    """What the crawl process says of itself."""

    pid: int
    checked: dict[str, int]  # By verdict, since this crawl began.
