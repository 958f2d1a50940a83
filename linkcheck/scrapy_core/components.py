"""The components and the defaults that our spiders bring with them, into any project."""

import sys
from collections.abc import Mapping
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from linkcheck.net.limits import worker_count
from linkcheck.reports import EXPORTERS

# Each holds unless the project or the command line sets it. docs/scrapy.md explains them.
DEFAULTS: dict[str, Any] = {
    "CONCURRENT_REQUESTS": 1000,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 8,
    "DOWNLOAD_DELAY": 0.05,
    "DOWNLOAD_DELAY_JITTER": 0,
    "AUTOTHROTTLE_ENABLED": True,
    "AUTOTHROTTLE_START_DELAY": 0.05,
    "AUTOTHROTTLE_TARGET_CONCURRENCY": 8,
    "DEFAULT_REQUEST_HEADERS": {
        "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8",
        "Accept-Language": "en-US,en;q=0.9,*;q=0.5",
    },
    "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,  # Scrapy's coming default; without it, it warns.
    "FEED_MODE": "overwrite",  # For FEEDS; -o appends and -O overwrites, as ever.
    "LOG_FORMATTER": "linkcheck.extensions.logs.QuietFormatter",
    "WARN_ON_GENERATOR_RETURN_VALUE": False,  # It parses each callback's source.
    "MEMUSAGE_ENABLED": sys.platform != "win32",  # There it would only warn that it cannot work.
    # Each of these opens a port that runs Python.
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "LINKCHECK_HOST_DOWN_AFTER": 10,
    "LINKCHECK_HOST_STOPPED_AFTER": 15,
    "LINKCHECK_RATE_LIMIT_PATIENCE": 60,
    "LINKCHECK_FINDING_LASTS": 60,
    "LINKCHECK_OUTAGE_PATIENCE": 60,
    "LINKCHECK_WORKERS": worker_count(),
    "LINKCHECK_FAST_PATH": True,
    "LINKCHECK_CHROMIUM": "",
    "LINKCHECK_RENDER_PAGES": 4,
    "LINKCHECK_WAYBACK_URL": "https://archive.org/wayback/available",
    "LINKCHECK_WAYBACK_DELAY": 2,
    "LINKCHECK_SUMMARY": True,
}

# These take the place of Scrapy's own *_BASE settings, so a user's components add to them.
COMPONENTS: dict[str, dict[str, Any]] = {
    "DOWNLOADER_MIDDLEWARES": {
        "linkcheck.middlewares.robots.RobotsMiddleware": 100,
        "linkcheck.middlewares.variants.VariantMiddleware": 500,
        "linkcheck.middlewares.redirects.RedirectMiddleware": 600,
        "linkcheck.middlewares.render.RenderMiddleware": 620,
        "linkcheck.middlewares.retry.RetryMiddleware": 650,
        "linkcheck.middlewares.second_look.SecondLookMiddleware": 655,
        "linkcheck.middlewares.network.NetworkMiddleware": 660,
        "linkcheck.archive.recorder.WarcRecorder": 950,
    },
    "SPIDER_MIDDLEWARES": {},
    "ITEM_PIPELINES": {
        # Neighbours, so that a result and its callback always fall into the same commit.
        "linkcheck.pipelines.callback.CallbackPipeline": 900,
        "linkcheck.pipelines.store.SqlitePipeline": 901,
    },
    "EXTENSIONS": {
        "linkcheck.extensions.stats.CoreStats": 0,
        "scrapy.extensions.logcount.LogCount": 0,
        "scrapy.extensions.memusage.MemoryUsage": 0,
        "scrapy.extensions.closespider.CloseSpider": 0,
        "scrapy.extensions.feedexport.FeedExporter": 0,
        "scrapy.extensions.logstats.LogStats": 0,
        "linkcheck.extensions.collector.RarerCollection": 0,
    },
    "FEED_EXPORTERS": default_settings.FEED_EXPORTERS_BASE | EXPORTERS,
    "FEED_STORAGES": default_settings.FEED_STORAGES_BASE
    | {
        "": "linkcheck.extensions.feeds.WatchedFile",
        "file": "linkcheck.extensions.feeds.WatchedFile",
        "stdout": "linkcheck.extensions.feeds.WatchedStdout",
    },
}
_CORE = {
    "DOWNLOADER": "linkcheck.scrapy_core.downloader.Downloader",
    "ITEM_PROCESSOR": "linkcheck.pipelines.manager.PipelineManager",
    # A link reaches Scrapy's scheduler only once its host may be asked, so there is nothing left to choose by host.
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
}
# Stock extensions that are slow to import, by the setting that asks for them.
_ON_REQUEST = {
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
    "MEMDEBUG_ENABLED": "scrapy.extensions.memdebug.MemoryDebugger",
    "EVENT_LOOP_LAG_THRESHOLD": "scrapy.extensions.event_loop_lag.EventLoopLagMonitor",
}
_CLOSING_REPORT = {"linkcheck.extensions.closing.ClosingReport": 0}
_ABOVE_ALL = SETTINGS_PRIORITIES["cmdline"] + 1


def is_set(settings: BaseSettings, name: str) -> bool:
    """By a user: in a project, a spider, an add-on or on the command line."""
    return (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["command"]


def install_defaults(settings: BaseSettings) -> None:
    settings.setdict(DEFAULTS, priority="command")


def install_components(settings: BaseSettings, further: Mapping[str, Mapping[str, int]]) -> None:
    asked_for = {path: 0 for name, path in _ON_REQUEST.items() if is_set(settings, name) and _is_on(settings[name])}
    for name, ours in COMPONENTS.items():
        extensions = asked_for | _CLOSING_REPORT if name == "EXTENSIONS" else {}
        # Each entry has a priority of its own, and must yield to a user's entry for the same component.
        entries = BaseSettings({**ours, **further.get(name, {}), **extensions}, priority="default")
        settings.set(f"{name}_BASE", entries, _ABOVE_ALL)
    settings.setdict(_CORE, _ABOVE_ALL)


def _is_on(value: object) -> bool:
    return str(value).lower() not in ("0", "false", "none")


def install_nothing(settings: BaseSettings) -> None:
    """For a crawl that cannot start, and only has to say why. Above all, its feeds must not be opened or emptied."""
    lists = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES", "EXTENSIONS", "DOWNLOAD_HANDLERS")
    settings.setdict({name + base: {} for name in lists for base in ("", "_BASE")}, _ABOVE_ALL)
    stock = {name: getattr(default_settings, name) for name in (*_CORE, "SCHEDULER", "JOBDIR", "FEEDS")}
    settings.setdict(stock | {"EXTENSIONS": _CLOSING_REPORT}, _ABOVE_ALL)
