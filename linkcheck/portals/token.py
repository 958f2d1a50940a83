"""Sends a CKAN token with the downloads of the portal's own files."""

import re
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from linkcheck.portals.site import Site
from linkcheck.urls import parse_url

SITE_SETTING = "LINKCHECK_CKAN_SITE"

# Below the portal's root, after a locale if any. No name may hide a slash, which a proxy in front might decode.
_DOWNLOAD = re.compile(
    r"(?:[a-z]{2}(?:_\w+)?/)?"
    r"(?:[\w-]+/[\w-]+/resource/[\w-]+/download(?:/(?:(?!%2f|%5c|%25|\.\.;)[^/])*)?|datastore/dump/[\w-]+)",
    re.IGNORECASE,
)


def is_download(site: Site, address: str) -> bool:
    url, root = parse_url(address), site.base.path
    below_root = url.origin == site.base.origin and url.path.startswith(root)
    return below_root and bool(_DOWNLOAD.fullmatch(url.path, len(root)))


class TokenMiddleware:
    """The token is on a request only while it is sent, so no redirect or retry carries it on."""

    def __init__(self, site: Site) -> None:
        self._site = site

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        site = crawler.settings[SITE_SETTING]
        if not (site and site.key):
            raise NotConfigured
        return cls(site)

    def process_request(self, request: Request) -> None:
        if request.url.startswith(self._site.base.origin) and is_download(self._site, request.url):
            request.headers[self._site.key_header] = self._site.key

    def process_response(self, request: Request, response: Response) -> Response:
        request.headers.pop(self._site.key_header, None)
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        request.headers.pop(self._site.key_header, None)
