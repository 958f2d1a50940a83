"""Word, PowerPoint, OpenDocument and EPUB files: XML in a zip archive.

They have no lines. A link's line is its paragraph, slide or chapter, and its column is its number there.
"""

import io
import posixpath
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from urllib.parse import unquote
from xml.parsers import expat

from linkcheck.documents.addresses import addresses_in
from linkcheck.documents.contents import Address, Contents, Unreadable
from linkcheck.documents.limits import MAX_BYTES, MAX_TEXT_BYTES

_OLE = b"\xd0\xcf\x11\xe0"  # Office wraps an encrypted file in its old format.
_ABSOLUTE = re.compile(r"(?!file:|data:|javascript:)[a-z][a-z0-9+.-]+:", re.IGNORECASE)
_FIELD = re.compile(r'HYPERLINK\s+"?([^"\s\\][^"]*?)(?:"|\s|$)(?:.*\\l\s+"([^"]*)")?')
_WORD_PARTS = re.compile(r"word/(?:document\d*|footnotes|endnotes|comments|(?:header|footer)\d*)\.xml")
_LINK_ELEMENTS = frozenset({"hyperlink", "a", "fldSimple"})
_GAPS = frozenset({"tab", "br", "cr", "s", "line-break", "note-citation", "note-body"})

Numbered = tuple[int, str, str]  # Its paragraph, slide or chapter; as written; its address.


class _Archive:
    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self.names = dict.fromkeys(self._zip.namelist())
        self._bytes_left = MAX_BYTES

    def read(self, name: str) -> bytes:
        part = self._zip.getinfo(name)
        self._bytes_left -= part.file_size
        if part.flag_bits & 1:
            raise Unreadable("is encrypted")
        if part.file_size > MAX_TEXT_BYTES or self._bytes_left < 0:
            raise Unreadable(f"unpacks to more than {MAX_TEXT_BYTES:,} bytes in a part, or {MAX_BYTES:,} in all")
        if part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # Others unpack without a bound.
            raise Unreadable("is packed in a way that its format does not allow")
        with self._zip.open(part) as file:
            return file.read(part.file_size)

    def parse(self, name: str, reader: "_Paragraphs | _Elements") -> None:
        def refuse(*_: object) -> None:
            raise Unreadable("declares XML entities")

        parser = expat.ParserCreate(namespace_separator=" ")
        parser.buffer_text, parser.EntityDeclHandler = True, refuse
        parser.StartElementHandler = lambda tag, attributes: reader.start(tag.rpartition(" ")[2], attributes)
        if isinstance(reader, _Paragraphs):
            parser.EndElementHandler = lambda tag: reader.end(tag.rpartition(" ")[2])
            parser.CharacterDataHandler = reader.text
        parser.Parse(self.read(name), True)

    def elements(self, name: str, tag: str) -> list[dict[str, str]]:
        """The attributes of each. A part that is absent has none."""
        elements = _Elements(tag)
        if name in self.names:
            self.parse(name, elements)
        return elements.found

    def relationships(self, part: str) -> list[dict[str, str]]:
        folder, name = posixpath.split(part)
        return self.elements(f"{folder}/_rels/{name}.rels", "Relationship")


class _Elements:
    def __init__(self, tag: str) -> None:
        self._tag = tag
        self.found: list[dict[str, str]] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == self._tag:
            self.found.append(attributes)


class _Paragraphs:
    """Gathers hyperlinks, and the addresses in the other text. The words that a hyperlink shows are not a link."""

    def __init__(self, *, is_office: bool) -> None:
        self.found: list[Numbered] = []
        self._is_office = is_office
        self._outside: dict[str, str] = {}
        self._paragraph = 0
        self._tag = self._link_ends_with = ""
        self._words: list[str] = []
        self._field: list[str] = []

    def read(self, archive: _Archive, part: str) -> list[Numbered]:
        relationships = archive.relationships(part) if self._is_office else ()
        self._outside = {it["Id"]: it["Target"] for it in relationships if it.get("TargetMode") == "External"}
        archive.parse(part, self)
        return self.found

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._tag = tag
        if tag in ("p", "h"):
            self._take_words()
            self._paragraph += 1
        elif tag in _GAPS:
            self._words.append(" ")
        elif tag == "noBreakHyphen":
            self._words.append("-")
        elif attributes:
            self._read_attributes(tag, attributes)

    def _read_attributes(self, tag: str, attributes: dict[str, str]) -> None:
        by_name = {name.rpartition(" ")[2]: value for name, value in attributes.items()}
        link = by_name.get("href") or self._outside.get(by_name.get("id") or by_name.get("link") or "")
        if by_name.get("fldCharType") == "end":
            self._link_ends_with = ""
        if tag in ("fldChar", "fldSimple"):
            field = _FIELD.search(by_name.get("instr") or "".join(self._field))
            link, by_name["anchor"] = field.groups("") if field else ("", "")
            self._field.clear()
        if link and _ABSOLUTE.match(link):
            self._take_words()
            link += f"#{by_name['anchor']}" if by_name.get("anchor") else ""
            self.found.append((max(self._paragraph, 1), link, link))
            if tag in _LINK_ELEMENTS or by_name.get("fldCharType") == "separate":
                self._link_ends_with = tag if tag in _LINK_ELEMENTS else "p"
            elif tag == "hlinkClick":
                self._link_ends_with = "r"

    def text(self, text: str) -> None:
        if self._tag == "instrText":
            self._field.append(text)
        elif not self._link_ends_with and (self._tag == "t" or not self._is_office):
            self._words.append(text)

    def end(self, tag: str) -> None:
        self._tag = ""
        if tag in (self._link_ends_with, "p", "cNvPr"):
            self._link_ends_with = ""
        if tag in ("p", "h"):
            self._take_words()

    def _take_words(self) -> None:
        self.found += ((self._paragraph, written, url) for written, _, url in addresses_in("".join(self._words)))
        self._words.clear()


def find_in_docx(data: bytes) -> Contents:
    return _read(data, _word)


def find_in_pptx(data: bytes) -> Contents:
    return _read(data, _slides)


def find_in_opendocument(data: bytes) -> Contents:
    return _read(data, _opendocument)


def find_in_epub(data: bytes) -> Contents:
    return _read(data, _chapters)


def _read(data: bytes, links_of: Callable[[_Archive], Iterable[Numbered]]) -> Contents:
    if data.startswith(_OLE):
        raise Unreadable("is encrypted, or is in Office's format of before 2007")
    counts: Counter[int] = Counter()
    addresses = []
    try:
        for number, written, url in links_of(_Archive(data)):
            counts[number] += 1
            addresses.append(Address(written, number, counts[number], url))
    except (zipfile.BadZipFile, zlib.error, expat.ExpatError, EOFError, LookupError, ValueError, NotImplementedError):
        raise Unreadable("is damaged, or is not what its name says") from None
    return Contents([], addresses=addresses)


def _word(archive: _Archive) -> Iterable[Numbered]:
    parts = sorted(filter(_WORD_PARTS.fullmatch, archive.names), key=lambda name: ("document" not in name, name))
    paragraphs = _Paragraphs(is_office=True)
    for part in parts or ["word/document.xml"]:
        paragraphs.read(archive, part)
    return paragraphs.found


def _slides(archive: _Archive) -> Iterator[Numbered]:
    main = "ppt/presentation.xml"
    if main not in archive.names:
        raise LookupError(main)
    parts = {each["Id"]: _beside(main, each["Target"]) for each in archive.relationships(main)}
    for number, attributes in enumerate(archive.elements(main, "sldId"), 1):
        [slide] = (parts[value] for name, value in attributes.items() if name.endswith("relationships id"))
        notes = (
            _beside(slide, it["Target"]) for it in archive.relationships(slide) if it["Type"].endswith("notesSlide")
        )
        for part in (slide, *notes):
            yield from ((number, *link[1:]) for link in _Paragraphs(is_office=True).read(archive, part))


def _opendocument(archive: _Archive) -> Iterable[Numbered]:
    if archive.elements("META-INF/manifest.xml", "encryption-data"):
        raise Unreadable("is encrypted")
    paragraphs = _Paragraphs(is_office=False)
    paragraphs.read(archive, "content.xml")
    return paragraphs.read(archive, "styles.xml") if "styles.xml" in archive.names else paragraphs.found


def _chapters(archive: _Archive) -> Iterator[Numbered]:
    from linkcheck.documents.html import find_in_xhtml

    package = archive.elements("META-INF/container.xml", "rootfile")[0]["full-path"]
    parts = {item["id"]: _beside(package, item["href"]) for item in archive.elements(package, "item")}
    encrypted = {unquote(each["URI"]) for each in archive.elements("META-INF/encryption.xml", "CipherReference")}
    for number, entry in enumerate(archive.elements(package, "itemref"), 1):
        if (part := parts[entry["idref"]]) in encrypted:
            raise Unreadable("is encrypted")
        links = find_in_xhtml(archive.read(part)).links
        yield from ((number, link, link) for link, *_ in links if _ABSOLUTE.match(link))


def _beside(part: str, target: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(part), unquote(target))).lstrip("/")
