"""Where the engine meets Scrapy's own core: the crawl, its downloader and its settings."""
