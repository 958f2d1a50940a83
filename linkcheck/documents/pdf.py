"""The links of a PDF: its link annotations, then the addresses in its text that no annotation covers.

A link's line is its page, and its column is its number on that page.
"""

import ctypes
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

import pypdfium2
import pypdfium2.raw as pdfium

from linkcheck.documents.addresses import STARTS, address_of, run_from, starts_in, trimmed
from linkcheck.documents.contents import Address, Contents, Unreadable, text_of

MAX_LINES = 8  # That one address is followed over.

_LINE_END = "\n"
_HYPHEN_AT_LINE_END = "\ufffe"  # PDFium's stand-in for it. It leaves the line break out.
_LOOKALIKES = str.maketrans({"˜": "~", "∼": "~", "‐": "-", "−": "-", _HYPHEN_AT_LINE_END: f"-{_LINE_END}"})
_NEXT_LINE = re.compile(r"[ \t]*(?:\r?\n\s*|\Z)([^\s<>\"]*)")
_GOES_ON = re.compile(r"[-/_=?&#%~+:]$")
_TAKES_ADDRESS = re.compile(r"(?:[=?]|/\d{14}/)$")  # As a redirector's does, or a web archive's.
_PIECE_OF_ADDRESS = re.compile(r".*(?:/|\w[._=?&%#]\w)|(?:html?|pdf|php|aspx?|com|org|net|edu|gov)\W*$")
_FRESH_START = re.compile(r"[A-Z][a-z]*[,:]?|\[\w+\]|\d+[.)]|[•*–]")

Box = tuple[float, float, float, float]  # Left, bottom, right and top.


def find_in_pdf(data: bytes) -> Contents:
    addresses = []
    try:
        with pypdfium2.PdfDocument(data) as document:
            for number, page in enumerate(document, 1):
                annotated = list(_annotations(document, page))
                links = [(link, link, False) for link in dict.fromkeys(link for link, _ in annotated)]
                links += _in_text(page.get_textpage(), [box for _, box in annotated], number == len(document))
                addresses += [Address(link[0], number, at, *link[1:]) for at, link in enumerate(links, 1)]
                page.close()
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        raise Unreadable("is encrypted" if is_locked else "is damaged, or is not a PDF") from None
    return Contents([], addresses=addresses)


def _annotations(document: Any, page: Any) -> Iterator[tuple[str, Box]]:
    position, link, box = ctypes.c_int(0), pdfium.FPDF_LINK(), pdfium.FS_RECTF()
    while pdfium.FPDFLink_Enumerate(page, position, link):
        action = pdfium.FPDFLink_GetAction(link)
        if action and pdfium.FPDFAction_GetType(action) == pdfium.PDFACTION_URI:
            buffer = ctypes.create_string_buffer(pdfium.FPDFAction_GetURIPath(document, action, None, 0))
            pdfium.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
            pdfium.FPDFLink_GetAnnotRect(link, box)
            uri = text_of(buffer.raw[:-1]).strip("\0 \n")
            if url := uri if re.match(r"[A-Za-z][\w+.-]+:", uri) else address_of(uri):
                (left, right), (bottom, top) = sorted((box.left, box.right)), sorted((box.bottom, box.top))
                yield url, (left, bottom, right, top)


def _in_text(text_page: Any, annotated: list[Box], is_last_page: bool) -> Iterator[tuple[str, str, bool]]:
    text, end = text_page.get_text_range(), 0
    wide = [found.start() for found in re.finditer("[\U00010000-\U0010ffff]", text)]  # PDFium counts these twice.
    for start in starts_in(text):
        if start.start() < end:
            continue
        written, end = _over_lines(text, start, is_last_page)
        index = start.end() - 1 + bisect_left(wide, start.start())
        if annotated and _is_covered(text_page, index, annotated):
            end = start.start() + len(run_from(text, start))
        elif url := address_of(joined := trimmed(written.replace(_LINE_END, ""))):
            yield joined, url, _LINE_END in written


def _is_covered(text_page: Any, text_index: int, boxes: list[Box]) -> bool:
    if (index := pdfium.FPDFText_GetCharIndexFromTextIndex(text_page, text_index)) < 0:
        return False
    left, bottom, right, top = text_page.get_charbox(index)
    x, y = (left + right) / 2, (bottom + top) / 2
    return any(box[0] <= x <= box[2] and box[1] <= y <= box[3] for box in boxes)


def _over_lines(text: str, start: re.Match[str], is_last_page: bool) -> tuple[str, int]:
    """Our best reading of an address, and where it ends. Wherever a line's end leaves doubt, it has a _LINE_END."""
    written = run_from(text, start)
    end, doubt = start.start() + len(written), ""
    for _ in range(MAX_LINES):
        following = _NEXT_LINE.match(text, end)
        is_closed = len(trimmed(written + "x")) <= len(written) or written[-1] in ",;"
        if not following or is_closed or (is_last_page and not following[1]):
            break
        if STARTS.match(following[1]) and not _TAKES_ADDRESS.search(written):
            break
        if _FRESH_START.fullmatch(following[1]) and not _GOES_ON.search(written):
            break
        if not _PIECE_OF_ADDRESS.match(following[1]) and not (following[1] and written[-1] in "-_=&%"):
            doubt = _LINE_END
            break
        written, end = written + _LINE_END + following[1], following.end()
    return trimmed(unicodedata.normalize("NFKC", written.translate(_LOOKALIKES))) + doubt, end
