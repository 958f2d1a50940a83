"""Scrapy's own middlewares and settings. Each works with our spiders as Scrapy says, or is refused here."""

import re
from typing import Any

from scrapy.settings import BaseSettings, default_settings
from scrapy.utils.misc import load_object

from linkcheck.errors import OptionError
from linkcheck.options import SETTING_OPTIONS
from linkcheck.scrapy_core.components import is_set

# All other stock middlewares would change verdicts, or send a link's secrets to the wrong place.
_WORKING_MIDDLEWARES = frozenset(
    {"OffsiteMiddleware", "UriUserInfoMiddleware", "UserAgentMiddleware"}
    | {"BaseSpiderMiddleware", "StartSpiderMiddleware", "RefererMiddleware", "DepthMiddleware"}
    | {"MetaCopyDetectionMiddleware", "StickyMetaParamsMiddleware"}
)
_STOCK_PACKAGES = ("scrapy.downloadermiddlewares.", "scrapy.spidermiddlewares.")
_STOCK_EXTENSIONS = ("scrapy.extensions.throttle", "scrapy.extensions.spiderstate")

# Settings that would have no effect, and what holds instead.
_WITHOUT_EFFECT = {
    "HTTPCACHE_ENABLED": "the option max_age reuses recent results",
    "DOWNLOAD_(MAX|WARN)SIZE|(RESPONSE|SCRAPER_SLOT)_.*SIZE": "linkcheck reads only as much of a body as it needs",
    "JOBDIR": "the option resume finishes a stopped run",
    "HTTPAUTH_(USER|PASS)|FTP_(USER|PASSWORD)": "use the option auth",
    "HTTPPROXY_.*": "use the option proxy",
    "DOWNLOAD_VERIFY_CERTIFICATES": "use the option insecure",
    "RETRY_(?!TIMES|ENABLED).*": "the options retries and accept say what is tried again",
    "RANDOMIZE_DOWNLOAD_DELAY": "use DOWNLOAD_DELAY_JITTER",
    "ROBOTSTXT_(PARSER|USER_AGENT)": "robots.txt is read for the option user_agent",
    "(REDIRECT|METAREFRESH|COOKIES|COMPRESSION|JSONVALIDATION|REFERRER)_.*": "links are followed as a browser does",
    "URLLENGTH_LIMIT": "a link of up to 65,536 bytes is checked",
    "CONCURRENT_(REQUESTS_PER_IP|CONNECTIONS_.*)|AUTOTHROTTLE_DEBUG|SCHEDULER(_.*QUEUE)?|DOWNLOADER|ITEM_PROCESSOR": (
        "linkcheck has a scheduler of its own"
    ),
    "DOWNLOAD_(BIND|TLS)_.*|DOWNLOADER_CLIENT.*|CONNECTION_.*|(TWISTED_)?DNS.*|HTTP[2X]_.*|FTP_PASSIVE_MODE": (
        "linkcheck connects through libcurl"
    ),
    "TWISTED_REACTOR": "linkcheck needs the asyncio reactor",
}
# Where what linkcheck does is not Scrapy's default, only the value that says so is accepted.
_OUR_WAY: dict[str, Any] = {
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "RANDOMIZE_DOWNLOAD_DELAY": False,
    "URLLENGTH_LIMIT": 0,
}


def options_from_settings(settings: BaseSettings) -> dict[str, Any]:
    options = {name: settings[key] for key, name in SETTING_OPTIONS.items() if is_set(settings, key)}
    return options if settings.getbool("RETRY_ENABLED", True) else options | {"retries": 0}


def refuse_what_cannot_work(settings: BaseSettings) -> None:
    for name in [name for name in settings if is_set(settings, name)]:
        instead = next((why for pattern, why in _WITHOUT_EFFECT.items() if re.fullmatch(pattern, name)), None)
        if instead and _differs(settings, name, _OUR_WAY.get(name, vars(default_settings).get(name))):
            raise OptionError(f"the Scrapy setting {name} does not work with linkcheck: {instead}; leave it out")
    if any(settings.getdict("DOWNLOAD_HANDLERS").get(scheme) for scheme in ("http", "https", "ftp")):
        raise OptionError("DOWNLOAD_HANDLERS does not work with linkcheck, which guards and judges its own connections")
    for name in ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS"):
        for component, order in settings.getdict(name).items():
            if order is not None and (stock := _harmful_base(component, name)):
                raise OptionError(
                    f"Scrapy's {stock} does not work with linkcheck, which does that job itself; take it out of {name}"
                )


def _differs(settings: BaseSettings, name: str, ours: Any) -> bool:
    """A value from the command line is text."""
    try:
        value = settings.getbool(name) if isinstance(ours, bool) else settings[name]
    except ValueError:
        return True
    return value != ours and str(value) != str(ours) and bool(value or ours)


def _harmful_base(component: Any, setting: str) -> str | None:
    try:
        loaded = load_object(component)
    except (ImportError, NameError, TypeError, ValueError) as error:
        raise OptionError(f"{setting} names {component}, which cannot be loaded: {error}") from None
    for base in loaded.__mro__ if isinstance(loaded, type) else ():
        is_middleware = base.__module__.startswith(_STOCK_PACKAGES) and base.__name__ not in _WORKING_MIDDLEWARES
        if is_middleware or base.__module__ in _STOCK_EXTENSIONS:
            return base.__name__
    return None
