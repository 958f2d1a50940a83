"""fast-url-access-checker's command, as a preset over the engine."""

SPIDER = "linkcheck.url_checker.spider.UrlCheckerSpider"
