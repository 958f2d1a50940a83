"""What to offer in place of a broken link."""

import re
from urllib.parse import quote, unquote

import orjson

from linkcheck.urls import Url, parse_url

_PUNCTUATION = ".,;:!?)]}>'\"*`| \u00a0\u200b…’”»。、，）」"
_ESCAPES = "|".join(quote(char, safe="") for char in _PUNCTUATION if quote(char, safe="") != char)
_LAST_MARK = re.compile(f"(?:[{re.escape(_PUNCTUATION)}]|{_ESCAPES})$", re.IGNORECASE)
_OPENERS = {")": "(", "]": "[", "}": "{"}
MAX_MARKS = 8
_ESCAPED_AMPERSAND = re.compile(r"&(?:amp(?:;|%3B))+", re.IGNORECASE)
# The soft hyphen, spaces of no width, marks of writing direction and the byte order mark, as they are sent.
_INVISIBLE = re.compile("%C2%AD|%E2%80%(?:8[B-F]|A[A-E])|%E2%81%A[06-9]|%EF%BB%BF", re.IGNORECASE)


def repairs_of(link: Url) -> list[Url]:
    """What the link may have been before it was copied."""
    if link.host in ("http", "https") and (meant := _undoubled(link)):
        return [meant]
    cleaned = _INVISIBLE.sub("", _ESCAPED_AMPERSAND.sub("&", link.target))
    return [link._replace(target=cleaned)] * (cleaned != link.target) + without_punctuation(link)


def _undoubled(link: Url) -> Url | None:
    """https://https://example.com/ reads as the host "https" with the path //example.com/."""
    try:
        return parse_url(f"{link.host}://{link.target.lstrip('/')}")._replace(fragment=link.fragment)
    except ValueError:
        return None


def without_punctuation(link: Url) -> list[Url]:
    """The link without what a sentence may have left at its end, then without only the last mark of several."""
    if link.fragment is not None:
        return []  # The marks went into the fragment, which the server never saw.
    targets = [link.target]
    while len(targets) <= MAX_MARKS and (mark := _LAST_MARK.search(targets[-1], max(0, len(targets[-1]) - 9))):
        char, text = unquote(mark[0]), unquote(targets[-1])
        if char in _OPENERS and text.count(char) <= text.count(_OPENERS[char]):
            break  # /wiki/Mercury_(planet)
        targets.append(targets[-1][: mark.start()])
    shorter = targets[1:]
    return [link.at(target) for target in dict.fromkeys(shorter[-1:] + shorter[:1])]


def wayback_query(api: Url, link: Url) -> Url:
    """The link's user name, password and fragment are left out."""
    return api.at(f"{api.target}{'&' if '?' in api.target else '?'}url={quote(link.wire, safe='')}")


def archived_copy(answer: bytes) -> str | None:
    """From the availability API's answer, whose `archived_snapshots` is empty when it has no copy."""
    try:
        closest = orjson.loads(answer)["archived_snapshots"]["closest"]
        if not closest["available"] or not str(closest.get("status", 200)).startswith("2"):
            return None
        copy = parse_url(closest["url"])
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    # It names its copies with http://, and serves them over https.
    return (copy._replace(scheme="https", port=443) if copy.host == "web.archive.org" else copy).shown
