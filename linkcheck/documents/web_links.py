"""The links of a document that leave the disk."""

import re

from linkcheck.documents.contents import Address
from linkcheck.items import Found, Link, Terms
from linkcheck.urls import parse_url

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_SPACE_AND_CONTROLS = bytes(range(33)).decode()
_MAY_BE_CUT = Terms(doubt="The address runs into the end of a line, so it may have been misread.")


def as_browsers_read(link: str) -> str:
    return link.strip(_SPACE_AND_CONTROLS).replace("\t", "").replace("\r", "").replace("\n", "")


def absolute(link: str, base: str | None) -> str | None:
    """None for a relative link, unless `base` is a web address. What is malformed is left for the check to refuse."""
    link = as_browsers_read(link)
    if _SCHEME.match(link):
        return link
    if base:
        try:
            return parse_url(link, base).with_password
        except ValueError:
            return link
    return f"https:{link}" if link[:2].replace("\\", "/") == "//" else None


def found_link(source: str, address: Address) -> Link:
    written, line, column, url, meets_line_end = address
    return Link(source, line, written, None, (url,), Found(column), _MAY_BE_CUT if meets_line_end else None)
