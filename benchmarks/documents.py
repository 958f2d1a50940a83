"""A document of each kind that has a reader of its own, made from a list of links."""

import json
from collections.abc import Callable

from tests.support.documents import RELATIONSHIPS, docx, pdf, relationships, zipped

SENTENCE = "Each option has one name, and the reference says what it does and when to use it. " * 2
LINKS_PER_PART = 20  # A page, slide, chapter or cell.

Maker = Callable[[list[str]], str | bytes]


def _repeating(form: str) -> Callable[[list[str]], str]:
    return lambda links: "".join(form.replace("TEXT", SENTENCE).replace("URL", link) for link in links)


def _parts(links: list[str]) -> list[list[str]]:
    return [links[at : at + LINKS_PER_PART] for at in range(0, len(links), LINKS_PER_PART)]


_html = _repeating('<p>TEXT<a href="URL">See there</a>.</p>\n')
_markdown = _repeating("TEXT[See there](URL).\n\n")


def _notebook(links: list[str]) -> str:
    cells = [{"cell_type": "markdown", "source": _markdown(part).splitlines(True)} for part in _parts(links)]
    return json.dumps({"cells": cells}, indent=1)


def _pdf(links: list[str]) -> bytes:
    """Half of the links are annotations, and half stand in the text."""
    lines = [("See there.", link) if at % 2 else f"See {link} for more." for at, link in enumerate(links)]
    return pdf(*_parts(lines))


def _word(links: list[str]) -> bytes:
    paragraph = _repeating(
        '<w:p><w:r><w:t>TEXT</w:t></w:r><w:hyperlink r:id="URL"><w:r><w:t>See there</w:t></w:r></w:hyperlink></w:p>'
    )
    targets = {f"r{number}": link for number, link in enumerate(links)}
    return docx(paragraph(list(targets)), targets)


def _slides(links: list[str]) -> bytes:
    slide = _repeating("<p><r><t>TEXT See URL for more.</t></r></p>")
    slides = {f"slide{number}.xml": f"<sld>{slide(part)}</sld>" for number, part in enumerate(_parts(links))}
    order = "".join(f'<sldId r:id="{name}"/>' for name in slides)
    parts = {
        "presentation.xml": f'<presentation xmlns:r="{RELATIONSHIPS}">{order}</presentation>',
        "_rels/presentation.xml.rels": relationships({name: name for name in slides}, "slide"),
    }
    return zipped({f"ppt/{name}": content for name, content in (parts | slides).items()})


def _book(links: list[str]) -> bytes:
    chapters = {f"chapter{number}.xhtml": _html(part) for number, part in enumerate(_parts(links))}
    listed = "".join(f'<item id="{name}" href="{name}"/><itemref idref="{name}"/>' for name in chapters)
    parts = {"META-INF/container.xml": '<rootfile full-path="book.opf"/>', "book.opf": f"<package>{listed}</package>"}
    return zipped(parts | chapters)


KINDS: dict[str, Maker] = {
    "a.html": _html,
    "a.css": _repeating(".box { margin: 0 auto; background: url(URL) }\n"),
    "a.md": _markdown,
    "a.ipynb": _notebook,
    "a.txt": _repeating("TEXT See URL for more.\n\n"),
    "a.rst": _repeating("TEXT`See there <URL>`_.\n\n"),
    "a.adoc": _repeating("TEXT URL[See there].\n\n"),
    "a.bib": _repeating("@article{key,\n  title = {TEXT},\n  url = {URL}\n}\n"),
    "a.ris": _repeating("TY  - JOUR\nTI  - TEXT\nUR  - URL\nER  -\n"),
    "a.wiki": _repeating("TEXT[URL See there].\n\n"),
    "a.rtf": _repeating(r'TEXT{\field{\*\fldinst HYPERLINK "URL"}{\fldrslt See there}}\par '),
    "Bookmarks": lambda links: json.dumps([{"name": "See there", "url": link} for link in links], indent=3),
    "a.pdf": _pdf,
    "a.docx": _word,
    "a.pptx": _slides,
    "a.odt": lambda links: zipped({"content.xml": f"<text>{_html(links)}</text>"}),
    "a.epub": _book,
}
