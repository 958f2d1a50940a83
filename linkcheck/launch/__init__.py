"""Running the crawl for a loaded run: in this process, or in a child for callers that cannot lend theirs."""

from collections.abc import Mapping
from importlib.util import find_spec
from typing import Any

from linkcheck.errors import MissingExtra, OptionError
from linkcheck.options import Options
from linkcheck.store.runs import Run

CHECK_SPIDER = "linkcheck.spiders.check.CheckSpider"
CLUSTER_SPIDER = "linkcheck.cluster.spider.ClusterSpider"
PART_SETTING = "LINKCHECK_PART_CRAWL"  # The spider and the settings that a cluster's workers use.


def refuse_what_cannot_start(options: Options) -> None:
    """For a door to call before it makes a run, which would otherwise be left unfinished."""
    if options.cluster and not find_spec("distributed"):
        raise MissingExtra("cluster", "--cluster")
    if options.cluster and options.warc:
        raise OptionError("workers cannot write one --warc file; use `linkcheck archive --cluster`")
    if not options.cluster and (options.set or options.may_render):
        from scrapy.settings import Settings

        from linkcheck.render.chromium import find_chromium
        from linkcheck.scrapy_core.stock import refuse_what_cannot_work

        settings = Settings(options.settings, priority="cmdline")
        refuse_what_cannot_work(settings)
        if options.may_render:
            find_chromium(settings)


def route(run: Run, spider: str, settings: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    """The spider and settings for this machine. With a cluster, all but the feeds go to its workers instead."""
    if not run.options.cluster:
        return spider, dict(settings)
    for_workers = dict(settings)
    feeds = for_workers.pop("FEEDS", {})
    return CLUSTER_SPIDER, {"FEEDS": feeds, PART_SETTING: (spider, for_workers)}
