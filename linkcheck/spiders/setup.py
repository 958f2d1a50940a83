"""A spider that brings its own components and defaults, so that it works in any Scrapy project."""

from typing import Any, ClassVar, Self

from scrapy.crawler import Crawler
from scrapy.settings import Settings

from linkcheck.errors import LinkcheckError
from linkcheck.options import Options
from linkcheck.render.chromium import find_chromium
from linkcheck.reports.adapter import register_adapter
from linkcheck.scrapy_core.components import install_components, install_defaults, install_nothing
from linkcheck.scrapy_core.crawl import Crawl, CrawlOwner
from linkcheck.scrapy_core.stock import refuse_what_cannot_work
from linkcheck.store.database import Store
from linkcheck.store.runs import Run

register_adapter()

_LAST = 10**9
SEE_RESPONSES = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "EXTENSIONS")


class SelfContainedSpider(CrawlOwner):
    components: ClassVar[dict[str, dict[str, int]]] = {}  # By setting, beside those that all our spiders have.
    is_service = False
    _arguments: dict[str, Any]
    fetches = True  # It checks links on this machine.

    @classmethod
    def from_crawler(cls, crawler: Crawler, /, **arguments: Any) -> Self:  # type: ignore[override]
        # scrapyd adds `_job` and `_version`, which feed names may use.
        scrapyds = {name: arguments.pop(name) for name in ("_job", "_version") if name in arguments}
        spider = super().from_crawler(crawler, **scrapyds)
        spider._arguments = arguments
        install_defaults(crawler.settings)
        crawler.settings.set("ADDONS", crawler.settings.getdict("ADDONS") | {_SetUp: _LAST}, _LAST)
        return spider

    def read_options(self, arguments: dict[str, Any]) -> Options:
        """From the spider's arguments. A subclass takes its own out first."""
        raise NotImplementedError

    def prepare(self, store: Store, options: Options) -> Run | None:
        """Returns the crawl's only run, if it has just one. It runs before the crawl starts, and may block."""
        return None

    def has_users_components(self, *kinds: str) -> bool:
        """`kinds` are names of settings. A user's own spider counts as one of each kind."""
        return not type(self).__module__.startswith("linkcheck.") or any(map(self.settings.getdict, kinds))

    def set_up(self, settings: Settings) -> None:
        store = None
        try:
            options = self.read_options(self._arguments)
            settings.setdict(options.settings, priority="cmdline")
            refuse_what_cannot_work(settings)
            if options.may_render and self.fetches and not self.is_service:
                find_chromium(settings)
            settings.set("USER_AGENT", options.user_agent, _LAST)  # For Scrapy's UserAgentMiddleware.
            install_components(settings, self.components)
            run = self.prepare(store := Store(options.db), options)
            is_users = self.has_users_components(*SEE_RESPONSES)
            self.started = Crawl(self, store, options, run, is_service=self.is_service, keeps_bodies=is_users)
        except LinkcheckError as problem:
            self.problems.append(problem)  # Raised from here, it would be logged with a traceback.
            install_nothing(settings)
            if store:
                store.close()


class _SetUp:
    """The last add-on, so that the spider sees the settings as all others have left them."""

    def __init__(self, spider: SelfContainedSpider) -> None:
        self.update_settings = spider.set_up

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        assert isinstance(crawler.spider, SelfContainedSpider)
        return cls(crawler.spider)
