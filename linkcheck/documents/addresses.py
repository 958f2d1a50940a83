"""Web addresses and identifiers in running text, where nothing marks their end."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from html import unescape

from linkcheck.urls import address_of_identifier

STARTS = re.compile(
    r"(?=[hfwda1HFWDA])(?:(?<![a-z0-9])(?:https?|ftp)://(?=[\w\[{$])|(?<![\w./@:=-])www\.(?=[\w-]+\.\w)"
    r"|(?<![\w./=-])(?:(?:doi: ?)?10\.\d{4,9}/|arxiv: ?(?=[\w.-]+[./]\d)|hdl: ?(?=\d)))",
    re.IGNORECASE,
)
# Every start has one of these in its first few characters. They are found ten times as fast.
HINT = re.compile(r"[:.](?:(?<=:)//|(?i:(?<=www\.)|(?<=10\.)|(?<=arxiv:)|(?<=hdl:)))")
_MOST_BEFORE_HINT = len("doi: 10")
_SENTENCE_MARKS = "?!.,:;*_~'"
_CLOSERS = {")": "(", "]": "[", "}": "{"}
# Chinese and Japanese put no space after a link, so their punctuation ends it, as do typographic quotes and dashes.
_ENDS = r'\s<>"`\x00-\x1f\u200b\u2014\u2018\u2019\u201c\u201d\u2026\xab\xbb\u3001-\u3011\uff01-\uff0f\uff1a-\uff1f'
_BEFORE_CAPTION = re.compile(r"[^?\[]*+(?<!://)(?=\[)")  # A query and an IPv6 host may hold square brackets.
_BRACKET = re.compile(r"[][(){}]")
_ENTITY = re.compile(r"&(?:amp|#\d+|#x[0-9a-fA-F]+);")
_SICI = re.compile(r"<[^\s<>]{1,40}>(?=\d\.\d\.)")  # Older DOIs have a part like <1661::AID-SIM1>3.0.CO;2-2.


def addresses_in(text: str, stops: str = "", undo: Callable[[str], str] = str) -> Iterator[tuple[str, int, str]]:
    """Each as written, its offset and its address. `stops` also end one, and `undo` undoes the format's escapes."""
    end = 0
    for start in starts_in(text):
        if start.start() >= end:
            written = trimmed(run_from(text, start, stops))
            end = start.start() + len(written)
            if url := address_of(undo(written)):
                yield written, start.start(), url


def starts_in(text: str) -> Iterator[re.Match[str]]:
    """The matches of STARTS."""
    at = 0
    while (hint := HINT.search(text, at)) and (start := STARTS.search(text, max(at, hint.start() - _MOST_BEFORE_HINT))):
        yield start
        at = start.end()


def run_from(text: str, start: re.Match[str], stops: str = "") -> str:
    """From a match of STARTS to the first character that no link holds."""
    end = _rest(stops).match(text, start.end()).end()  # type: ignore[union-attr]  # It matches any text.
    if sici := _SICI.match(text, end):
        end = _rest(stops).match(text, sici.end()).end()  # type: ignore[union-attr]
    return text[start.start() : end]


def trimmed(run: str) -> str:
    """Without the sentence's punctuation. It ends at a bracket that it did not open, and at a footnote or a caption."""
    if caption := _BEFORE_CAPTION.match(run := run.partition("[^")[0]):
        run = caption[0]
    depth = dict.fromkeys(_CLOSERS.values(), 0)
    for bracket in _BRACKET.finditer(run):
        opener = _CLOSERS.get(bracket[0], bracket[0])
        depth[opener] += 1 if opener == bracket[0] else -1
        if depth[opener] < 0:
            run = run[: bracket.start()]
            break
    return run.rstrip(_SENTENCE_MARKS + "([")


def address_of(link: str) -> str | None:
    """None for what only began like a link."""
    if link[:4].lower() == "www.":
        return f"http://{link}"
    return link if re.match(r"[a-zA-Z]+://.", link) else address_of_identifier(link)


def without_escapes(link: str) -> str:
    """Those that Markdown and reStructuredText share."""
    link = re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", link).rstrip("\\")
    return _ENTITY.sub(lambda entity: unescape(entity[0]), link)


@cache
def _rest(stops: str) -> re.Pattern[str]:
    return re.compile(f"[^{_ENDS}{re.escape(stops)}]*")
