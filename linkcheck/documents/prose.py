"""The web addresses of text formats whose other links we do not follow."""

import re
from collections.abc import Callable, Iterable
from html import unescape

from linkcheck.documents.addresses import address_of, addresses_in, without_escapes
from linkcheck.documents.contents import Address, Contents, Lines, blanked
from linkcheck.documents.ignoring import without_ignored

Placed = tuple[str, int, str]  # As written, its offset, and its address.

_WEB = r"(?:https?|ftp)://"
_INDENTED_BELOW = r"(?:\n(?:[ \t]*(?=\n)|(?P=indent)[ \t].*))*+"
_RST_CODE = re.compile(
    rf"^(?P<indent>[ \t]*+)(?:\.\. (?:code|code-block|sourcecode|doctest|testcode|math)::.*|(?!\.\. ).*::[ ]*$)"
    rf"(?P<block>{_INDENTED_BELOW})|(?P<inline>``(?:[^`\n]|`(?!`)|\n(?!\n)){{1,500}}+``|^[ \t]*>>> .*)",
    re.MULTILINE,
)
# An address in angle brackets, or that of a target, may go on over several lines.
_RST_MARKED = re.compile(
    rf"<(?P<embedded>{_WEB}[^<>`]+)>`"
    rf"|^(?P<indent>[ \t]*+)(?:\.\. _[^\n]{{1,300}}?:|__)\s+(?P<target>{_WEB}\S+(?:\n(?P=indent)[ \t]+\S+$)*)",
    re.MULTILINE,
)
_ASCIIDOC_CODE = re.compile(
    r"^(-{4,}|\.{4,}|/{4,}|```)\w*\n(?:.*\n)*?(?:\1$|.*\Z)|^//.*|`[^`\n]+`|\\(?:https?|ftp)://\S+", re.MULTILINE
)
_ASCIIDOC_ATTRIBUTE = re.compile(r"^:([\w-]+): +(.+)", re.MULTILINE)
_ASCIIDOC_MARKED = re.compile(
    rf"link:\+\+(?P<passed>{_WEB}(?:[^\n+]++|\+(?!\+))++)\+\+\[|(?P<named>\{{[\w-]+\}}[^\s\[{{]*+)\["
    rf"|(?<![^\s(:>|*_])(?P<macro>{_WEB}[^\s\[]{{1,2000}}+)\["
)
_WIKI_MARKED = re.compile(rf"\[(?P<link>{_WEB}[^\s\[\]]++)(?=[\] ])")
_TEX_MARKED = re.compile(
    r"""(?:\\(?:url|href|doi)\s*\{|\b(?:url|doi)\s*=\s*[{"]\s*(?:\\url\{)?)"""
    r"""(?P<link>(?:[^{}"\\]|\\[^\n]|\{[^{}]*\})++)""",
    re.IGNORECASE,
)
_TEX_EPRINT = re.compile(r"""\beprint\s*=\s*[{"](\d{4}\.\d{4,5}(?:v\d+)?|[a-zA-Z.-]+/\d{7})[}"]""", re.IGNORECASE)
_TEX_COMMENT = re.compile(r"(?:^|(?<=\s))%.*|\\begin\{(verbatim|lstlisting|minted)\}(?s:.*?)(?:\\end\{\1\}|\Z)", re.M)
_TEX_WORDS = {"textasciitilde": "~", "sim": "~", "textunderscore": "_"}
MAX_ATTRIBUTE_LENGTH = 2000


def find_in_text(text: str) -> Contents:
    return _contents(text, addresses_in(text))


def find_in_wiki(text: str) -> Contents:
    """MediaWiki, Org and Textile."""
    marked, rest = _take_marked(_WIKI_MARKED, text, without_escapes)
    return _contents(text, [*marked, *addresses_in(rest, "|", without_escapes)])


def find_in_xml(text: str) -> Contents:
    """Such as a .webloc file, whose DOCTYPE names no link."""
    return _contents(text, addresses_in(_blank(re.compile("<[^<>]*>"), text), undo=unescape))


def find_in_rtf(text: str) -> Contents:
    fields = re.finditer(rf'HYPERLINK\s+"({_WEB}[^"]+)"', text)
    return _contents(text, ((field[1], field.start(1), field[1]) for field in fields))


def find_in_bookmarks(text: str) -> Contents:
    """The JSON that Chrome and its relatives keep them in."""
    import json

    urls = re.finditer(r'"url"\s*:\s*"((?:[^"\\\n]|\\["\\/]|\\u[0-9a-fA-F]{4})+)"', text)
    return _contents(text, ((url[1], url.start(1), json.loads(f'"{url[1]}"', strict=False)) for url in urls))


def find_in_ris(text: str) -> Contents:
    """A field may hold several addresses, with semicolons between them."""
    return _contents(text, addresses_in(re.sub(rf";(?={_WEB})", " ", text)))


def find_in_rst(text: str) -> Contents:
    def without_code(found: re.Match[str]) -> str:
        start = found.start(found.lastgroup or 0) - found.start()
        return found[0][:start] + blanked(found[0][start:])

    prose = _RST_CODE.sub(without_code, text)
    marked, rest = _take_marked(_RST_MARKED, prose, lambda link: without_escapes("".join(link.split())))
    return _contents(text, [*marked, *addresses_in(rest, undo=without_escapes)])


def find_in_asciidoc(text: str) -> Contents:
    attributes: dict[str, str] = {}

    def filled(link: str) -> str:
        link = re.sub(r"\+\+([^\w\s+]|_)\+\+", r"\1", link)
        return without_escapes(re.sub(r"\{([\w-]+)\}", lambda name: attributes.get(name[1], name[0]), link))

    prose = _blank(_ASCIIDOC_CODE, text)
    for name, value in _ASCIIDOC_ATTRIBUTE.findall(prose):
        attributes[name] = filled(value.strip())[:MAX_ATTRIBUTE_LENGTH]
    # An attribute often holds only the start of an address, so it is checked where it is used.
    marked, rest = _take_marked(_ASCIIDOC_MARKED, _blank(_ASCIIDOC_ATTRIBUTE, prose), filled)
    named, rest = _take_marked(re.compile(r"(?<![^\s(])(?P<named>\{[\w-]+\}(?:[^\s|]*[\w/])?)"), rest, filled)
    return _contents(text, [*marked, *named, *addresses_in(rest, "|[", filled)])


def find_in_tex(text: str) -> Contents:
    """LaTeX and BibTeX."""
    prose = _blank(_TEX_COMMENT, text)
    marked, rest = _take_marked(_TEX_MARKED, prose, _without_tex)
    eprints = ((each[1], each.start(1), f"arXiv:{each[1]}") for each in _TEX_EPRINT.finditer(rest))
    return _contents(text, [*marked, *eprints, *addresses_in(rest, undo=_without_tex)])


def _without_tex(link: str) -> str:
    link = re.sub(rf"\$?\\({'|'.join(_TEX_WORDS)})\b\$? ?", lambda word: _TEX_WORDS[word[1]], link)
    return re.sub(r"\\(?=[_%&#~$])|\\-|\\\\$|[{}\s]", "", link)


def _take_marked(pattern: re.Pattern[str], text: str, undo: Callable[[str], str]) -> tuple[list[Placed], str]:
    """The links whose ends the format marks, each the last group of a match; and the text without them."""
    found: list[Placed] = []

    def take(match: re.Match[str]) -> str:
        group = match.lastgroup or 0
        is_several = len(re.findall(rf"(?:^|\s){_WEB}", match[group])) > 1
        if is_several or not (url := address_of(undo(match[group]))):
            return match[0]
        found.append((match[group].rstrip(), match.start(group), url))
        return blanked(match[0])

    return found, pattern.sub(take, text)


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: blanked(found[0]), text)


def _contents(text: str, found: Iterable[Placed]) -> Contents:
    lines = Lines(text)
    addresses = [Address(written, *lines.place(at), url) for written, at, url in sorted(found, key=lambda it: it[1])]
    return Contents([], addresses=without_ignored(addresses, text))
