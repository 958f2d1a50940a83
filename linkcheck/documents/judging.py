"""The verdict on a link that stays on disk, and what it may have meant."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote, unquote

from linkcheck.documents.disk import Kind, file_url, joined
from linkcheck.documents.formats import HTML, MARKDOWN, XHTML
from linkcheck.documents.nearest import nearest
from linkcheck.documents.shelf import Shelf
from linkcheck.documents.targets import Target, Targets, is_markdown
from linkcheck.documents.walk import Document
from linkcheck.options import Options
from linkcheck.reasons import Finding, Reason
from linkcheck.store.documents import UNCHECKED

FOUND = Finding(Reason.OK, "The file exists.")
OUTSIDE = Finding(Reason.OUTSIDE_ROOT, "It leads out of the repository or folder, where we open nothing.")

_GITHUBS_OWN = re.compile(r"readme|readme-ov-file|l\d+(?:c\d+)?(?:-l\d+(?:c\d+)?)?")
_UNSAFE_IN_A_LINK = re.compile(r"""[\s"'#%()<>?\udc80-\udcff]""")


class Judged(NamedTuple):
    finding: Finding
    url: str | None = None
    final_url: str | None = None
    suggestion: str | None = None  # As it would be written in the document.
    warnings: Sequence[str] = ()
    address: str = UNCHECKED  # What its history is kept by: the file, or the anchor that is missing.


class LocalJudge:
    def __init__(self, shelf: Shelf, options: Options, documents: Sequence[Document]) -> None:
        self.shelf, self.targets = shelf, Targets(shelf.disk, options, documents)
        self._documents, self._forgives_case = documents, options.slugs == "github"
        self._lowered: dict[frozenset[str], frozenset[str]] = {}
        self._faults: dict[tuple[str, Target, str], tuple[Finding, str | None]] = {}
        self._stems: dict[tuple[str, str], frozenset[str]] = {}

    def anchors(self, target: Target, document: Document) -> frozenset[str] | None:
        """None where we cannot know. A page's link to Markdown gets its source, which has no anchors."""
        if target.file and (target.format in (HTML, XHTML) or (target.format == MARKDOWN and is_markdown(document))):
            return self.shelf.anchors(target.file, target.format or HTML)
        return None

    def works(self, target: Target, fragment: str, document: Document) -> bool:
        if not target.file:
            return False
        anchors = self.anchors(target, document) if fragment else None
        if anchors is None or fragment in anchors:
            return True
        if target.format == MARKDOWN and self._forgives_case:
            if anchors not in self._lowered:
                self._lowered[anchors] = frozenset(map(str.lower, anchors))
            name = unquote(fragment).partition(":~:")[0].lower().removeprefix("user-content-")
            if name in self._lowered[anchors] or _GITHUBS_OWN.fullmatch(name):
                return True
        from linkcheck.verdicts.caveats import lacks_anchor

        return not lacks_anchor(re.sub(r"[\t\r\n]", "", fragment), anchors)

    def judge(self, link: str, target: Target, document: Document) -> Judged:
        before, mark, fragment = link.partition("#")
        url = target.url + mark + fragment
        if target.is_outside:
            return Judged(OUTSIDE, url)
        if not target.file:
            key = (before, target, document.path.rpartition("/")[0])
            if key not in self._faults:
                self._faults[key] = self._missing(target), self._other_file(before, target, document)
            finding, other = self._faults[key]
            return Judged(finding, url, None, other and other + mark + fragment, (), target.url)
        final_url = url if target.file == target.path else file_url(target.file) + mark + fragment
        if self.works(target, fragment, document):
            return Judged(FOUND, url, final_url, None, (), target.url)
        name = unquote(fragment.partition(":~:")[0])
        meant = nearest(name, self.anchors(target, document))
        finding = Finding(Reason.MISSING_ANCHOR, f"{_shown(target.file)} has no anchor #{name[:200]}.")
        return Judged(
            finding, url, final_url, meant and f"{before}#{_as_link(meant)}", (), f"{target.url}#{quote(name)}"
        )

    def _missing(self, target: Target) -> Finding:
        if self.shelf.disk.kind(target.path.removesuffix("/")) is Kind.FOLDER:
            return Finding(Reason.MISSING_FILE, f"The folder {_shown(target.path)} has no index.html.")
        return Finding(Reason.MISSING_FILE, f"There is no file {_shown(target.path)}.")

    def _other_file(self, link: str, target: Target, document: Document) -> str | None:
        """The link with the nearest names that exist, or else to the only document of that name."""
        path, *rest = link.partition("?")
        if mended := self._nearest_path(target.path.removesuffix("/")):
            written, meant = path.removesuffix("/").split("/"), mended.split("/")
            for back, name in enumerate(reversed(target.path.removesuffix("/").split("/")), 1):
                if name != meant[-back]:
                    if back > len(written) or unquote(written[-back]) != name:
                        break
                    written[-back] = _as_link(meant[-back])
            else:
                return "".join(("/".join(written), "/" * path.endswith("/"), *rest))
        moved = self._by_name.get(posixpath.basename(target.path), ())
        if len(moved) == 1 and not re.match(r"/|[\w+.-]+:", path):
            return "".join((_as_link(posixpath.relpath(moved[0], posixpath.dirname(document.path))), *rest))
        return None

    def _nearest_path(self, path: str) -> str | None:
        disk = self.shelf.disk
        mended = disk.root_of(path) or path
        for name in filter(None, path[len(mended) :].split("/")):
            if disk.kind(mended) is not Kind.FOLDER or not disk.may_open(mended):
                return None
            if not (meant := name if name in disk.listing(mended) else self._nearest_name(mended, name)):
                return None
            mended = joined(mended, meant)
        return mended if mended != path else None

    def _nearest_name(self, folder: str, name: str) -> str | None:
        """An ending that two names share says nothing, so it is compared apart."""
        listing, (stem, ending) = self.shelf.disk.listing(folder), posixpath.splitext(name)
        for other in (ending.lower(), ending.upper(), ".md", ".html", ".htm", ".png", ".jpg", ".svg"):
            if stem + other in listing:
                return stem + other
        if (folder, ending) not in self._stems:
            parts = map(posixpath.splitext, listing)
            self._stems[folder, ending] = frozenset(each for each, its_ending in parts if its_ending == ending)
        meant = nearest(stem, self._stems[folder, ending])
        return meant and meant + ending

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = defaultdict(list)
        for document in self._documents:
            paths[posixpath.basename(document.path)].append(document.path)
        return paths


def _shown(path: str) -> str:
    return posixpath.basename(path.removesuffix("/"))[:200].encode(errors="replace").decode()


def _as_link(name: str) -> str:
    return _UNSAFE_IN_A_LINK.sub(lambda found: quote(found[0], errors="surrogateescape"), name)
