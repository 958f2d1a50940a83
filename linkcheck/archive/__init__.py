"""Saving what links serve, as WARC."""

ARCHIVE_SPIDER = "linkcheck.archive.spiders.ArchiveSpider"
