"""Links as people type them in a line or a cell: behind a bullet, before a remark, in Markdown, several together."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from linkcheck.lists.cells import Labelled, is_full_link, is_link, is_meant_as_link, tidy
from linkcheck.urls import address_of_identifier

MAX_TYPED = 10_000  # Characters. A longer text is taken as it stands.

_MAY_BE_TYPED = re.compile(r"[\s•·▪◦‣]|\]\(|[-,;|.)*]https?://", re.IGNORECASE)
_BULLET = re.compile(
    r"(?:(?:[-*+>–—]|\(?\d{1,5}[.):]|[a-z][.)]|\[[ xX\d]{1,4}\])\s+|"
    r"[•·▪◦‣]\s*|(?:[-*]|\d{1,5}[.)])(?=https?://))+"
)
_MARKDOWN = re.compile(r"""(?:\[[^\[\]]*+)?\]\(\s*+<?((?:[^\s()<>]|\([^\s()]*+\))++)>?(?:\s+["'][^"']*+["'])?\s*+\)""")
_JOINT = re.compile(r"[,;|](?=https?://)", re.IGNORECASE)
_REMARK = re.compile(r"[-–—|:=→]+>?\s|//\s|[(\[]")
_FILE_NAME = re.compile(r"[^\s.]\.[a-z][a-z\d]{1,4}(?:[?#]\S*)?$", re.IGNORECASE)
_ENDS_AS_LINK = re.compile(r"[/?=&%]\S*$")
_HOSTS_LINE = re.compile(r"\s*(?:\d{1,3}(?:\.\d{1,3}){3}|[\da-f]*:[\da-f:]+(?:%\w+)?)((?:[ \t]+[\w.-]+)++)\s*(?:#.*)?")
_IN_BARE_LINES = bytes(range(ord("!"), ord("~") + 1)).translate(None, b"{]") + b"\n"
_ODD_START = re.compile(r"\n(?![A-Za-z0-9])")
_IN_ANY_LINK = re.compile("[.:{]|localhost", re.IGNORECASE)
_CLOSERS = {")": "(", "]": "[", ">": "<"}


def is_bare(cell: Any) -> bool:
    """It is one word, with no macro, label or wrapping. Nearly all links are, and they need no further look."""
    if type(cell) is not str or " " in cell or "{" in cell or "]" in cell or not cell[:1].isalnum():
        return False
    has_one_scheme = "://" not in (cell[8:] if cell.startswith("http") else cell)
    return cell.isprintable() and (has_one_scheme or not _MAY_BE_TYPED.search(cell))


def are_bare(lines: Sequence[str]) -> bool:
    """True only if each is, and found in a fraction of the time."""
    text = "\n" + "\n".join(lines)
    if not text.isascii() or text.encode().translate(None, _IN_BARE_LINES) or _ODD_START.search(text):
        return False
    return text.count("://") == text.count("\nhttp://") + text.count("\nhttps://")


def links_in(cell: Any, *, among_words: bool = False) -> list[str]:
    """One at least: text with no link is given as it is. Google Ads writes several as a JSON array.

    `among_words` is for text that is known to be meant for links. Elsewhere a note that mentions one is no link.
    """
    if is_bare(cell):
        return [cell]
    if isinstance(cell, list):
        return [tidy(each) if isinstance(each, str) else str(each) for each in cell] or [""]
    if not isinstance(cell, str):
        return ["" if cell is None else str(cell)]
    text = tidy(cell)
    if text.startswith(('["', "[]")):
        with suppress(ValueError, RecursionError):
            return links_in(json.loads(text))
    if type(cell) is Labelled or not _IN_ANY_LINK.search(text) or not _MAY_BE_TYPED.search(text):
        return [text]
    links = [link for line in text.split("\n") if (typed := tidy(line)) for link in _on_line(typed, among_words)]
    return links if all(map(is_meant_as_link, links)) else [text]


def holds_link(cell: Any) -> bool:
    return is_link(links_in(cell)[0])


def mentions_link(text: str) -> bool:
    return is_meant_as_link(links_in(text, among_words=True)[0])


def may_hold_remark(link: str) -> bool:
    """It has a space, and nothing shows whether the words after that belong to it."""
    if len(link) > MAX_TYPED:
        return False
    return " " in link and is_link(link) and not _FILE_NAME.search(link) and not _ENDS_AS_LINK.search(link.split()[-1])


def names_in_hosts_line(line: str) -> list[str] | None:
    """None if it is no line of a hosts file. The names that every machine has for itself are left out."""
    if len(line) > MAX_TYPED or not (found := _HOSTS_LINE.fullmatch(line)):
        return None
    return [name for name in found[1].split() if "." in name and not name.startswith(("localhost.", "0.0.0.0"))]


def _on_line(line: str, among_words: bool) -> list[str]:
    if len(line) > MAX_TYPED or address_of_identifier(line):
        return [line]
    text = tidy(line[bullet.end() :]) if (bullet := _BULLET.match(line)) else line
    if "](" in text and (text.startswith(("[", "![")) or (among_words and not is_link(text.partition("](")[0]))):
        text = _MARKDOWN.sub(r" <\1> ", text).removeprefix("!")
    words = [part for word in text.split() for part in ([word] if "?" in word else _JOINT.split(word))]
    links = list(map(_unwrapped, words))
    first = next((at for at, link in enumerate(links) if is_link(link) and (not at or _is_plain_link(link))), None)
    if first is None or (first and not among_words):
        return [text]
    end = next((at for at in range(first + 1, len(words)) if words[at].startswith("#")), len(words))
    words, links = words[first:end], links[first:end]
    if len(words) == 1:
        return links if first or links[0] in words[0][1:] else words
    if all(map(is_link, links)) and not ("/" in links[0] and not _is_plain_link(links[-1])):
        return links
    if first or words[0].startswith("<") or sum(map(_is_plain_link, links)) > is_full_link(links[0]):
        return list(filter(_is_plain_link, links)) or links[:1]
    whole = re.split(r"\s#", text)[0].rstrip()
    return links[:1] if _is_remark(words[0], " ".join(words[1:])) else [whole]


def _is_plain_link(word: str) -> bool:
    """Among words, "e.g." and "report.pdf" would pass for domains."""
    return is_full_link(word) or (word.startswith("www.") and is_link(word))


def _is_remark(link: str, rest: str) -> bool:
    """Otherwise the link has a space in it, as the names of files often do."""
    host, _, path = link.rpartition("//")[2].partition("/")
    is_whole = not path or link.endswith(("/", ",", ";")) or bool(_FILE_NAME.search(link))
    if _REMARK.match(rest):
        return is_whole or not _FILE_NAME.search(rest)
    goes_on = _FILE_NAME.search(rest) or _ENDS_AS_LINK.search(rest.split()[-1])
    return is_whole and not goes_on and "." in host and bool(path or _is_plain_link(link))


def _unwrapped(word: str) -> str:
    """Without the brackets, quotes and stops of the sentence around it."""
    if word.startswith("<") and ">" in word:
        return word[1 : word.index(">")]
    word = word.lstrip("(\"'“‘«*`")
    for _ in range(5):
        last = word[-1:]
        if last not in ".,;:!\"'”’»*`" and word.count(last) <= word.count(_CLOSERS.get(last, last)):
            break
        word = word[:-1]
    return word
