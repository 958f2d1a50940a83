"""The project's Scrapy settings, which suit any spider.

Ours bring their components and their defaults with them: see scrapy_core/components.py.
"""

from importlib.util import find_spec

from linkcheck.reports import EXPORTERS

BOT_NAME = "linkcheck"
SPIDER_MODULES = ["linkcheck.spiders", "linkcheck.portals.spiders", "linkcheck.archive.spiders"]
ADDONS = {"linkcheck.extensions.logfile.LogFileAddon": 0}

# Scrapy checks the format of `-o` before it knows the spider. Its own formats are left as they are for other spiders.
FEED_EXPORTERS = {name: EXPORTERS[name] for name in ("html", "htm", "xlsx", "md", "markdown", "junit", "sarif")}

# Each of these opens a port that runs Python.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

LOG_LEVEL = "WARNING"
LOG_FORMAT = "linkcheck: %(message)s"
LOG_VERSIONS: list[str] = []

if find_spec("uvloop"):
    ASYNCIO_EVENT_LOOP = "uvloop.Loop"
