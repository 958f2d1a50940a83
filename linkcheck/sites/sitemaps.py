"""The entries of a sitemap that a crawl has fetched."""

import gzip
import io
import zlib
from contextlib import suppress

from linkcheck.errors import InputError
from linkcheck.sites.scope import Scope
from linkcheck.store.pages import Place
from linkcheck.urls import parse_url

MAX_SITEMAP_BYTES = 52_428_800  # As sitemaps.org allows, unpacked.


def read_entries(body: bytes, source: str, scope: Scope) -> tuple[list[Place], bool]:
    """Those that belong to the site, and whether they are further sitemaps. Raises InputError."""
    from linkcheck.lists.decoding import decoded
    from linkcheck.lists.sitemaps import is_index, read_sitemap

    places = []
    with decoded(io.BytesIO(_unpacked(body, source)), source, None) as text:
        are_sitemaps = is_index(text, source)
        for entry in read_sitemap(text, source):
            with suppress(ValueError):
                url = parse_url(entry.input)
                if url.origin in scope.origins if are_sitemaps else scope.holds(url):
                    places.append((url.wire, entry.line, 0, entry.input, ""))
    return places, are_sitemaps


def _unpacked(body: bytes, source: str) -> bytes:
    if body.startswith(b"\x1f\x8b"):
        try:
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_SITEMAP_BYTES + 1)
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{source} is a damaged gzip file") from None
    if len(body) > MAX_SITEMAP_BYTES:
        raise InputError(f"{source} is larger than the {MAX_SITEMAP_BYTES:,} bytes that a sitemap may be")
    return body
