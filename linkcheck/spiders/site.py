"""`scrapy crawl site`: the links of a whole site."""

from typing import Any

from linkcheck.documents.ignoring import with_ignore_files
from linkcheck.options import Options
from linkcheck.runs import open_run
from linkcheck.sites.starts import as_site, start_links
from linkcheck.spiders import check
from linkcheck.store.database import Store
from linkcheck.store.runs import Run


class SiteSpider(check.CheckSpider):
    """Its starts are the argument `urls`."""

    name = "site"

    def build_options(self, arguments: dict[str, Any]) -> Options:
        return as_site(with_ignore_files(super().build_options(arguments)))

    def open(self, store: Store, options: Options) -> Run:
        return open_run(store, options, start_links(options))
