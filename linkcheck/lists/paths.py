"""`--base-url`: completing the bare paths of a list."""

import re

from linkcheck.items import Link
from linkcheck.lists.cells import NO_LINK, is_link, is_meant_as_link, is_path
from linkcheck.urls import parse_url

# "about.html" has the shape of a domain.
_FILE = re.compile(r"[^/?#]*\.(?:[sx]?html?|php|aspx?|jsp|cfm|pdf|docx?|xlsx?|xml|txt|jpe?g|png|gif)(?:[?#]|$)", re.I)


def completed(text: str, base: str) -> str:
    """As a browser would read it on the page at `base`. Anything but a path is left as it is."""
    is_relative = _FILE.match(text) or not (is_meant_as_link(text) or " " in text or text in NO_LINK)
    try:
        return parse_url(text, base).with_password if is_path(text) or is_relative else text
    except ValueError:
        return text


def with_base(link: Link, base: str) -> Link:
    written = (link.input,) if link.targets is None else link.targets
    targets = tuple(completed(target, base) for target in written)
    return link if targets == written else link._replace(targets=targets)


def expected_target(text: str, base: str | None) -> str:
    """A path with no base is on the host where the link ends, and a bare domain has the scheme that it ends with."""
    text = completed(text, base) if base else text
    is_bare = is_link(text) and "//" not in text[:8] and not _FILE.match(text)
    return f"//{text}" if is_bare else text


def paths_as_links(text: str) -> str:
    """For finding a table's shape, which goes by where its links stand."""
    return re.sub(r'(^|[\t;,|"])( *)/(?!/)', r"\1\2https://example.com/", text)
