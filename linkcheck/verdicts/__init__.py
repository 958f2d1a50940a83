"""Pure functions from evidence to a finding. Nothing here does I/O or knows Scrapy."""
