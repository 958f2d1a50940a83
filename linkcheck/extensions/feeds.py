"""Keeps Scrapy's feeds from losing rows: it finds a bad path late, corrupts on append, and only logs a full disk."""

import io
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from scrapy import Spider
from scrapy.extensions.feedexport import FileFeedStorage, StdoutFeedStorage
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings
from scrapy.utils.conf import feed_complete_default_values_from_settings
from scrapy.utils.misc import load_object
from w3lib.url import file_uri_to_path

from linkcheck.errors import OptionError, OutputError
from linkcheck.items import Result
from linkcheck.options import Options
from linkcheck.reports import LINE_FORMATS, REPORT_FORMATS
from linkcheck.reports.export import exporter_keywords
from linkcheck.reports.files import check_archive, check_output, is_junit_name
from linkcheck.reports.view import View
from linkcheck.scrapy_core.crawl import Crawl
from linkcheck.scrapy_core.signals import results_stored
from linkcheck.store.database import Store
from linkcheck.store.history import history_of
from linkcheck.store.notes import notes_of
from linkcheck.store.runs import Run


def check_feeds(settings: BaseSettings, options: Options) -> None:
    check_archive(options)
    for uri, given in settings.getdict("FEEDS").items():
        feed = feed_complete_default_values_from_settings(given, settings, str(uri))
        if not settings.getwithbase("FEED_EXPORTERS").get(feed["format"]):
            raise OptionError(f"the feed {uri} has no known format")
        path = file_uri_to_path(str(uri)) if str(uri).startswith("file:") else str(uri)
        if "://" in path or path == "stdout:" or "%(" in path:
            continue
        if _means_append(settings, uri):
            settings["FEEDS"].set(uri, {**given, "mode": "append"}, "cmdline")
            feed["mode"] = "append"
        check_output(path, options)
        if os.path.isfile(path):
            _check_existing(path, feed, options)


def _means_append(settings: BaseSettings, uri: Any) -> bool:
    """Scrapy gives `-o` no mode of its own, so the project's FEED_MODE would make it overwrite like `-O`."""
    feeds, typed = settings["FEEDS"], SETTINGS_PRIORITIES["cmdline"]
    has_mode = feeds[uri].keys() & {"mode", "overwrite"} or settings.getpriority("FEED_MODE") == typed
    return bool(feeds.getpriority(uri) == typed and not has_mode)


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


def shape_feeds(settings: BaseSettings, store: Store, run: Run) -> None:
    """Give each feed the run's columns, its history and `only`."""
    feeds, asked = settings["FEEDS"], View.as_asked(run)
    for uri, given in list(feeds.items()):
        feed = feed_complete_default_values_from_settings(given, settings, str(uri))
        shaped, report = dict(given), feed["format"] in REPORT_FORMATS
        if feed["format"] == "xml" and is_junit_name(str(uri)):
            shaped["format"] = "junit"
        view, keywords = asked, dict[str, Any]()
        if not (feed["format"] == "xlsx" and feed["fields"]):
            view, keywords = exporter_keywords(store, asked, shaped.get("format", feed["format"]))
        if keywords:
            shaped["item_export_kwargs"] = {**keywords, **feed["item_export_kwargs"]}
        # Scrapy takes a table's columns from its first row. JSON needs none, and so shows a pipeline's own.
        if not feed["fields"] and feed["format"] not in (*LINE_FORMATS, "json"):
            shaped["fields"] = view.columns
        if report:
            shaped["item_export_kwargs"] = {
                "view": view,
                "run_notes": lambda: notes_of(store, run.id),
                **feed["item_export_kwargs"],
            }
        if report or view.only or view.goes_by_history:
            shaped["item_processor"] = _processor(store, None if report else view, feed.get("item_processor"))
        feeds.set(uri, shaped, feeds.getpriority(uri))


def _processor(store: Store, view: View | None, users_own: Any) -> Callable[[Any], Iterator[Any]]:
    then = load_object(users_own) if users_own else lambda row: (row,)
    needs_history = not view or view.goes_by_history  # It takes two queries for each row.

    def process(item: Any) -> Iterator[Any]:
        rows: tuple[Any, ...] = (item,)
        if isinstance(item, Result):
            result = replace(item, history=history_of(store, item)) if needs_history else item
            rows = view.rows(result) if view else (result,)
        for row in rows:
            yield from then(row)

    return process


class _WatchedWrites(io.FileIO):
    crawl: Crawl
    failed = False

    def write(self, data: Any, /) -> int:
        try:
            return len(data) if self.failed else super().write(data)
        except OSError as error:
            self.failed = True
            name = "to standard output" if isinstance(self.name, int) else self.name
            self.crawl.fail(OutputError(f"cannot write {name}: {error.strerror}"))
            return len(data)


class _Feed(io.BufferedWriter):
    def __init__(self, raw: _WatchedWrites, spider: Spider) -> None:
        super().__init__(raw)
        raw.crawl = Crawl.of(spider.crawler)
        spider.crawler.signals.connect(self._keep_up, results_stored)

    def _keep_up(self) -> None:
        if not self.closed:
            self.flush()


class WatchedFile(FileFeedStorage):
    def open(self, spider: Spider) -> IO[bytes]:
        Path(self.path).parent.mkdir(parents=True, exist_ok=True)
        return _Feed(_WatchedWrites(self.path, self.write_mode), spider)


class WatchedStdout(StdoutFeedStorage):
    def open(self, spider: Spider) -> IO[bytes]:
        return _Feed(_WatchedWrites(sys.stdout.fileno(), "wb", closefd=False), spider)

    def store(self, file: IO[bytes]) -> None:
        file.flush()
