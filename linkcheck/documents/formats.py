"""Tells a document's format from its name, and hands it to that format's reader."""

import os
from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple

from linkcheck.documents.contents import Contents, Unreadable, text_of
from linkcheck.documents.limits import MAX_BYTES, MAX_TEXT_BYTES


class Format(NamedTuple):
    reader: str  # Its module and function, imported when the format turns up.
    takes_bytes: bool = False
    max_bytes: int = MAX_TEXT_BYTES

    @property
    def has_relative_links(self) -> bool:
        return self in (HTML, XHTML, CSS, MARKDOWN, NOTEBOOK)

    def bytes_of(self, path: str) -> bytes:
        try:
            with open(path, "rb") as file:
                self.refuse_size(os.fstat(file.fileno()).st_size)
                return file.read()
        except OSError as error:
            raise Unreadable(f"cannot be read: {error.strerror}") from None

    def refuse_size(self, size: int) -> None:
        if size > self.max_bytes:
            raise Unreadable(f"is larger than {self.max_bytes:,} bytes")


HTML = Format("html:find_in_html", takes_bytes=True)
XHTML = Format("html:find_in_xhtml", takes_bytes=True)
CSS = Format("css:find_in_css")
MARKDOWN = Format("markdown:find_in_markdown")
NOTEBOOK = Format("notebooks:find_in_notebook")
PDF = Format("pdf:find_in_pdf", True, MAX_BYTES)
TEXT = Format("prose:find_in_text")

_ENDINGS = {
    HTML: "html htm",
    XHTML: "xhtml",
    CSS: "css",
    MARKDOWN: "md markdown mdown mkd mdx qmd rmd",
    NOTEBOOK: "ipynb",
    PDF: "pdf",
    TEXT: "url",
    Format("prose:find_in_rst"): "rst",
    Format("prose:find_in_asciidoc"): "adoc asciidoc",
    Format("prose:find_in_tex"): "bib tex",
    Format("prose:find_in_ris"): "ris",
    Format("prose:find_in_wiki"): "wiki mediawiki org textile",
    Format("prose:find_in_rtf"): "rtf",
    Format("prose:find_in_xml"): "webloc",
    Format("zipped:find_in_docx", True, MAX_BYTES): "docx docm",
    Format("zipped:find_in_pptx", True, MAX_BYTES): "pptx pptm",
    Format("zipped:find_in_opendocument", True, MAX_BYTES): "odt odp",
    Format("zipped:find_in_epub", True, MAX_BYTES): "epub",
}
_BY_ENDING = {f".{ending}": format_ for format_, endings in _ENDINGS.items() for ending in endings.split()}
_BY_NAME = {"Bookmarks": Format("prose:find_in_bookmarks"), "README": TEXT}


def format_of(path: str, *, in_folder: bool = False) -> Format | None:
    """None for what is no document. A .txt file is one only in a folder: given by name, it is a list."""
    name = os.path.basename(path)
    ending = name[name.rfind(".") :].lower()
    if name.startswith(("~$", "._")):  # Office's lock files, and the attributes that macOS keeps beside a file.
        return None
    if ending == ".txt" and in_folder:
        return _BY_ENDING[".rst"] if name.endswith(".rst.txt") else TEXT
    return _BY_ENDING.get(ending) or _BY_NAME.get(name)


def read_as(format_: Format, data: bytes, slugs: str, encoding: str | None) -> Contents:
    """Raises Unreadable."""
    reader = _reader(format_.reader)
    given = data if format_.takes_bytes else text_of(data, encoding)
    contents: Contents = reader(given, slugs) if format_ == MARKDOWN else reader(given)
    return contents


def read_or_refuse(format_: Format, data: bytes, slugs: str, encoding: str | None) -> Contents:
    """A fault in a reader also raises Unreadable, so that it costs one document and not the run."""
    try:
        return read_as(format_, data, slugs, encoding)
    except (Unreadable, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in a Rust library is no Exception.
        raise Unreadable(f"made its reader fail ({type(error).__name__})") from error


@cache
def _reader(name: str) -> Any:
    return resolve_name(f"linkcheck.documents.{name}")
