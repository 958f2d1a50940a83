"""The project's Scrapy settings. docs/scrapy.md says which of them users may want to change."""

from importlib.util import find_spec

from linkcheck.net.limits import worker_count
from linkcheck.reports import EXPORTERS

BOT_NAME = "linkcheck"
SPIDER_MODULES = ["linkcheck.spiders", "linkcheck.portals.spiders", "linkcheck.archive.spiders"]

# Politeness. The host scheduler applies these, AutoThrottle's included.
CONCURRENT_REQUESTS = 1000
CONCURRENT_REQUESTS_PER_DOMAIN = 8
DOWNLOAD_DELAY = 0.05
DOWNLOAD_DELAY_JITTER = 0
AUTOTHROTTLE_ENABLED = True
AUTOTHROTTLE_START_DELAY = 0.05
AUTOTHROTTLE_TARGET_CONCURRENCY = 8

# Seconds. How long a host may refuse, fall silent or ask us to wait before its links are answered for it.
LINKCHECK_HOST_DOWN_AFTER = 10
LINKCHECK_HOST_STOPPED_AFTER = 15
LINKCHECK_RATE_LIMIT_PATIENCE = 60
LINKCHECK_FINDING_LASTS = 60
# How long our own network may be down before a run stops, to be resumed. A service waits for as long as it takes.
LINKCHECK_OUTAGE_PATIENCE = 60

LINKCHECK_WORKERS = worker_count()  # Processes that take over downloading once a crawl is busy.
LINKCHECK_CHROMIUM = ""  # The browser for --render; by default it is looked for on PATH.
LINKCHECK_RENDER_PAGES = 4  # Open at once.

DEFAULT_REQUEST_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8",
    "Accept-Language": "en-US,en;q=0.9,*;q=0.5",
}

SCHEDULER = "linkcheck.download.scheduler.HostScheduler"
DOWNLOADER = "linkcheck.download.downloader.GatedDownloader"
# Scrapy's own handlers would let a list read local files and sign S3 requests.
DOWNLOAD_HANDLERS_BASE = dict.fromkeys(("http", "https", "ftp"), "linkcheck.download.handler.CurlHandler")

# The stock middlewares drop links in silence, or do work that libcurl and ours do with less CPU. Ours are in the
# *_BASE settings, so that a user's own DOWNLOADER_MIDDLEWARES and ITEM_PIPELINES add to them.
DOWNLOADER_MIDDLEWARES_BASE = {
    "linkcheck.middlewares.robots.RobotsMiddleware": 100,
    "linkcheck.middlewares.variants.VariantMiddleware": 500,
    "linkcheck.middlewares.redirects.RedirectMiddleware": 600,
    "linkcheck.middlewares.render.RenderMiddleware": 620,
    "linkcheck.middlewares.retry.RetryMiddleware": 650,
    "linkcheck.middlewares.outage.OutageMiddleware": 660,
    "linkcheck.archive.recorder.WarcRecorder": 950,
}
DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS = True  # Scrapy's coming default; without it, it warns.
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
ITEM_PIPELINES_BASE = {
    "linkcheck.pipelines.text.FailureTextPipeline": 50,
    # Neighbours, so that a result and its callback always fall into the same commit.
    "linkcheck.pipelines.callback.CallbackPipeline": 900,
    "linkcheck.pipelines.store.SqlitePipeline": 901,
}
# Not the telnet console or remote control: each opens a port that runs Python.
EXTENSIONS_BASE = {
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.logcount.LogCount": 0,
    "scrapy.extensions.memusage.MemoryUsage": 0,
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "scrapy.extensions.logstats.LogStats": 0,
    "linkcheck.extensions.collector.RarerCollection": 0,
    "linkcheck.extensions.closing.ClosingReport": 0,
}
ADDONS = {"linkcheck.extensions.logfile.LogFileAddon": 0}
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

FEED_EXPORTERS = EXPORTERS
FEED_MODE = "overwrite"  # For FEEDS; -o appends and -O overwrites, as ever.
FEED_STORAGES = {
    "": "linkcheck.extensions.feeds.WatchedFile",
    "file": "linkcheck.extensions.feeds.WatchedFile",
    "stdout": "linkcheck.extensions.feeds.WatchedStdout",
}

LINKCHECK_WAYBACK_URL = "https://archive.org/wayback/available"  # The availability API that --wayback asks.
LINKCHECK_SUMMARY = True
LOG_LEVEL = "WARNING"
LOG_FORMAT = "linkcheck: %(message)s"
LOG_FORMATTER = "linkcheck.extensions.logs.QuietFormatter"
LOG_VERSIONS: list[str] = []
WARN_ON_GENERATOR_RETURN_VALUE = False  # It parses each callback's source.

if find_spec("uvloop"):
    ASYNCIO_EVENT_LOOP = "uvloop.Loop"
