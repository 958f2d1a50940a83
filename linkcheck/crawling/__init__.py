"""Running the crawl for a loaded run: in this process (`here`), or in a child for callers that cannot lend theirs."""

CHECK_SPIDER = "linkcheck.spiders.check.CheckSpider"
