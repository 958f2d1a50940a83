"""Running the crawl for a loaded run: in this process (`here`), or in a child for callers that cannot lend theirs."""

from collections.abc import Mapping
from typing import Any

from linkcheck.store.runs import Run

CHECK_SPIDER = "linkcheck.spiders.check.CheckSpider"
CLUSTER_SPIDER = "linkcheck.cluster.spider.ClusterSpider"
PART_SETTING = "LINKCHECK_PART_CRAWL"  # The spider and the settings that a cluster's workers use.


def route(run: Run, spider: str, settings: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The spider and settings for this machine. With a cluster, all but the feeds go to its workers instead."""
    if not run.options.cluster:
        return spider, dict(settings)
    for_workers = dict(settings)
    feeds = for_workers.pop("FEEDS", {})
    return CLUSTER_SPIDER, {"FEEDS": feeds, PART_SETTING: (spider, for_workers)}
