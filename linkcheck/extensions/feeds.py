"""Keeps Scrapy's feeds from losing rows: it finds a bad path late, corrupts on append, and only logs a full disk."""

import io
import os
import sys
from pathlib import Path
from typing import IO, Any

from scrapy import Spider
from scrapy.extensions.feedexport import FileFeedStorage, StdoutFeedStorage
from scrapy.settings import BaseSettings
from scrapy.utils.conf import feed_complete_default_values_from_settings
from w3lib.url import file_uri_to_path

from linkcheck.errors import OptionError, OutputError
from linkcheck.items import COLUMNS
from linkcheck.options import Options
from linkcheck.reports import LINE_FORMATS
from linkcheck.reports.files import check_output
from linkcheck.signals import results_stored


def check_feeds(settings: BaseSettings, options: Options) -> None:
    for uri, given in settings.getdict("FEEDS").items():
        feed = feed_complete_default_values_from_settings(given, settings, str(uri))
        if not settings.getwithbase("FEED_EXPORTERS").get(feed["format"]):
            raise OptionError(f"the feed {uri} has no known format")
        path = file_uri_to_path(str(uri)) if str(uri).startswith("file:") else str(uri)
        if "://" in path or path == "stdout:" or "%(" in path:
            continue
        check_output(path, options)
        if os.path.isfile(path):
            _check_existing(path, feed, options)


def _check_existing(path: str, feed: dict[str, Any], options: Options) -> None:
    if feed["mode"] == "create":
        raise OptionError(f"{path} exists, and the feed mode is 'create'")
    if feed["mode"] == "append" and os.path.getsize(path):
        if feed["format"] not in LINE_FORMATS:
            raise OptionError(f"appending to {path} would corrupt it; overwrite it with -O, or use a .jsonl file")
        if options.resume:
            raise OptionError(f"a resumed run writes all its rows, so {path} would hold some twice; use -O")
        with open(path, "rb") as file:
            file.seek(-1, os.SEEK_END)
            if file.read() != b"\n" and not feed.get("postprocessing"):
                raise OptionError(f"{path} ends in an unfinished line, which appending would corrupt; use -O")


def fix_columns(settings: BaseSettings, extra_columns: list[str]) -> None:
    """Left alone, Scrapy takes a table's columns from its first row. JSON needs none, and so shows a pipeline's own."""
    feeds = settings["FEEDS"]
    for uri, given in list(feeds.items()):
        feed = feed_complete_default_values_from_settings(given, settings, str(uri))
        if not feed["fields"] and feed["format"] not in (*LINE_FORMATS, "json"):
            feeds.set(uri, {**given, "fields": [*COLUMNS, *extra_columns]}, feeds.getpriority(uri))


class _WatchedWrites(io.FileIO):
    spider: Any
    failed = False

    def write(self, data: Any, /) -> int:
        try:
            return len(data) if self.failed else super().write(data)
        except OSError as error:
            self.failed = True
            name = "to standard output" if isinstance(self.name, int) else self.name
            self.spider.fail(OutputError(f"cannot write {name}: {error.strerror}"))
            return len(data)


class _Feed(io.BufferedWriter):
    def __init__(self, raw: _WatchedWrites, spider: Spider) -> None:
        super().__init__(raw)
        raw.spider = spider
        spider.crawler.signals.connect(self._keep_up, results_stored)

    def _keep_up(self) -> None:
        if not self.closed:
            self.flush()


class WatchedFile(FileFeedStorage):
    def open(self, spider: Spider) -> IO[bytes]:
        if not hasattr(spider, "fail"):
            return super().open(spider)
        Path(self.path).parent.mkdir(parents=True, exist_ok=True)
        return _Feed(_WatchedWrites(self.path, self.write_mode), spider)


class WatchedStdout(StdoutFeedStorage):
    def open(self, spider: Spider) -> IO[bytes]:
        if not hasattr(spider, "fail"):
            return super().open(spider)
        return _Feed(_WatchedWrites(sys.stdout.fileno(), "wb", closefd=False), spider)

    def store(self, file: IO[bytes]) -> None:
        file.flush()
