"""The links of a document that a stranger sent."""

from collections.abc import Iterator
from contextlib import closing
from importlib.util import find_spec
from typing import IO

from linkcheck.documents.apart import ReaderApart
from linkcheck.documents.contents import Address, Unreadable
from linkcheck.documents.formats import PDF, format_of
from linkcheck.documents.web_links import absolute, found_link
from linkcheck.errors import InputError, MissingExtra
from linkcheck.items import FOUND_COLUMN, Link
from linkcheck.options import Options


def is_document(name: str) -> bool:
    """If not, it is to be read as a list."""
    return format_of(name) is not None


def read_upload(file: IO[bytes], name: str, options: Options) -> Iterator[Link]:
    """Its absolute links; no file is opened for a relative one. Iterating blocks, and may raise InputError.

    With `finds_links` in the options a good link gets one row, and without it a row for each place.
    """
    if not (format_ := format_of(name)):
        raise InputError(f"{name} is not a kind of document that linkcheck reads")
    if format_ == PDF and not find_spec("pypdfium2"):
        raise MissingExtra("pdf", "reading a PDF")
    try:
        data = file.read(format_.max_bytes + 1)
        format_.refuse_size(len(data))
        with closing(ReaderApart(options.slugs, options.encoding)) as reader:
            contents = reader.read(data, format_)
    except Unreadable as why:
        raise InputError(f"{name} {why}") from None
    base = contents.base and absolute(contents.base, None)
    linked = [Address(*link[:3], url) for link in contents.links if (url := absolute(link[0], base))]
    for address in sorted([*linked, *contents.addresses], key=lambda address: address[1:3]):
        link = found_link(name, address)
        yield link if options.finds_links else link._replace(extra={FOUND_COLUMN: address.column}, found=None)
