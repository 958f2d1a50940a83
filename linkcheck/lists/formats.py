"""Tells a list's format from its contents, and hands it to that format's reader."""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple, TextIO

from linkcheck.errors import InputError
from linkcheck.items import Link
from linkcheck.lists.decoding import decoded
from linkcheck.lists.limits import Limits
from linkcheck.lists.reading import Reading
from linkcheck.lists.text import JSON_LINES_ENDINGS, read_text
from linkcheck.options import Options

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_KINDS = re.compile(
    r"\s*(?:(?P<html>(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html|head|body)\b)"
    r"|(?P<bookmarks><!doctype netscape-bookmark)"
    r"|(?P<xml><[?!]|<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|rdf)[\s>])"
    r"|(?P<json>(?:(?:#|// |```).*\n\s*)*+(?:\[(?!\s*\][ (]+\S)\s*(?:[\"{\[\]]|null|$)|\{\s*[\"}]))"
    r"|(?P<document>%PDF-|\{\\rtf))",
    re.IGNORECASE,
)


class Document(NamedTuple):
    file: IO[bytes]  # Seekable and unpacked.
    source: str
    limits: Limits

    @property
    def ending(self) -> str:
        """Of its name. It settles only what the contents leave open."""
        name = self.source.partition("?")[0].lower().removesuffix(".gz")
        return "." + name.rpartition(".")[2]

    @property
    def is_workbook(self) -> bool:
        self.file.seek(0)
        return self.file.read(4) in _WORKBOOK


def read_document(document: Document, reading: Reading) -> Iterator[Link]:
    """A reader with heavy imports is imported when its format turns up."""
    file, source, limits = document
    if document.is_workbook:
        from linkcheck.lists.workbooks import read_workbook

        yield from reading.accounted(read_workbook(file, reading, limits), file)
        return
    with decoded(file, source, reading.options.encoding) as text:
        reading.encoding = text.encoding
        reading.is_guess = not reading.options.encoding and not text.encoding.startswith("utf")
        yield from reading.accounted(_links_of(text, document.ending, reading), file)


def _links_of(text: TextIO, ending: str, reading: Reading) -> Iterator[Link]:
    kind, source = _kind(text), reading.source
    if kind == "html":
        raise InputError(f"{source} is a web page, not a list of links")
    if kind == "document":
        raise InputError(f"{source} is a formatted document, not a list; save its links as plain text")
    if kind == "bookmarks":
        from linkcheck.lists.bookmarks import read_bookmarks

        return read_bookmarks(text, source)
    if kind == "xml":
        from linkcheck.lists.sitemaps import read_sitemap

        return read_sitemap(text, source)
    if kind == "json" or ending in JSON_LINES_ENDINGS:
        from linkcheck.lists.json_lists import read_json

        return read_json(text, ending, reading)
    return read_text(text, ending, reading)


def sitemaps_in(document: Document, options: Options) -> Iterator[Link] | None:
    """None unless it is a sitemap index."""
    document.file.seek(0)
    if document.is_workbook or b"sitemapindex" not in document.file.read(1 << 17).replace(b"\0", b""):
        return None
    from linkcheck.lists.sitemaps import is_index

    with decoded(document.file, document.source, options.encoding) as text:
        if _kind(text) != "xml" or not is_index(text, document.source):
            return None
    return read_document(document, Reading(document.source, options))


def _kind(text: TextIO) -> str | None:
    found = _KINDS.match(text.read(1 << 16))
    return found.lastgroup if found else None
