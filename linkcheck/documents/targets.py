"""Where a document's link leads: to which file, or to which web address."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote, unquote

from linkcheck.documents.disk import Disk, Kind, file_url, full_path, joined, within
from linkcheck.documents.formats import MARKDOWN, NOTEBOOK, Format, format_of
from linkcheck.documents.walk import Document
from linkcheck.documents.web_links import absolute, as_browsers_read
from linkcheck.options import Options
from linkcheck.urls import local_path, parse_url

_SERVED_FOR_FOLDER = ("index.html", "index.htm")
_SHOWN_FOR_FOLDER = ("README.md", "readme.md", "Readme.md", "README.markdown")
_BUILT_FOR_FOLDER = ("index.md", "index.mdx", "_index.md", "README.md")
_CLEAN_ENDINGS = (".html", ".htm", ".md", ".mdx", ".markdown")
# From a README, these climb out of the files to the repository's other pages on GitHub.
_FORGE_PAGE = re.compile(
    r"(?:\.\./)+(?:issues|pulls?|wiki|releases|actions|discussions|tags|commits?|compare|security|blob|tree|graphs)\b"
)


@dataclass(eq=False)
class Target:
    path: str
    file: str | None = None  # What a visitor is shown; None if there is nothing.
    is_outside: bool = False
    has_row: bool = False

    @cached_property
    def url(self) -> str:
        return file_url(self.path)

    @cached_property
    def format(self) -> Format | None:
        return format_of(self.file) if self.file else None


def is_markdown(document: Document) -> bool:
    return document.format in (MARKDOWN, NOTEBOOK)


class Targets:
    def __init__(self, disk: Disk, options: Options, documents: Sequence[Document]) -> None:
        self._disk, self._clean_urls = disk, options.clean_urls
        self._site = parse_url(options.site_url) if options.site_url else None
        starts = list(dict.fromkeys(document.start for document in documents))
        folders = [start.folder for start in starts if not start.is_file][:1] or [start.folder for start in starts]
        self._published = full_path(os.path.commonpath(folders)) if self._site and folders else ""
        self._known: dict[tuple[str, bool], Target] = {}
        self._same: dict[tuple[str, str | None], Target] = {}

    def itself(self, document: Document) -> Target:
        return self._at(document.path, is_markdown(document))

    def of(self, link: str, document: Document, base: str | None) -> Target | str:
        """`link` has no fragment. A string is its absolute address, which is not on disk."""
        link, base = as_browsers_read(link), base and as_browsers_read(base)
        if url := absolute(link, base and absolute(base, None)):
            return self.of_address(url, document)
        markdown, path = is_markdown(document), link.partition("?")[0]
        if base and path[:1] not in ("/", "\\"):
            base = re.split("[?#]", base)[0]
            path = base[: base.rfind("/") + 1] + path if path else base
        if not path:
            return self.itself(document)
        path = path if markdown else path.replace("\\", "/")
        local = _decoded(path)
        on_disk = _normal(joined(posixpath.dirname(document.path), local))
        if self._site and within(self._published, document.path):
            is_source = markdown and self._disk.root_of(on_disk)  # A link between sources, as GitHub would follow it.
            if path[0] == "/" or not (within(self._published, on_disk) or is_source):
                own = self._site.wire + quote(os.fsencode(document.path[len(self._published) :].lstrip("/")))
                return self.of_address(absolute(path + "".join(link.partition("?")[1:]), own) or link, document)
        if path[0] == "/":
            return self._first([joined(top, _normal(local).lstrip("/")) for top in self._tops(document)], markdown)
        if not self._disk.root_of(on_disk):
            return self._above_root(local, on_disk, document)
        paths = [on_disk]
        if markdown and self._clean_urls:  # Once it is published as page/, its links count from there.
            paths.append(_normal(joined(posixpath.splitext(document.path)[0], local)))
        return self._first(paths, markdown)

    def of_address(self, url: str, document: Document) -> Target | str:
        if url[:5].lower() == "file:":
            try:
                path = _normal(local_path("file:///" + url[5:].replace("\\", "/").lstrip("/")) or "/")
            except ValueError:
                return url
            return self._at(path[1:] if re.match(r"/[A-Za-z]:/", path) else path, True)
        if self._site and self._site.host in url.lower():
            try:
                web = parse_url(url)
            except ValueError:
                return url
            is_same_site = web.origin.partition(":")[2] == self._site.origin.partition(":")[2]
            if is_same_site and f"{web.path}/".startswith(self._site.path):
                inside = _normal("/" + _decoded(web.path[len(self._site.path) :]))
                return self._at(joined(self._published, inside.lstrip("/")), False)
        return url

    def _tops(self, document: Document) -> Iterator[str]:
        """The folders that a leading slash may stand for, the likeliest first."""
        start, markdown = document.start, is_markdown(document)
        if markdown:
            yield start.root
        if not start.is_file:
            yield start.folder
        is_site = not start.is_file and self._has_index(start.folder)
        folder = start.folder if is_site else posixpath.dirname(document.path)
        while self._disk.root_of(folder):
            if self._has_index(folder) or (markdown and start.is_file):
                yield folder
            if folder == (folder := posixpath.dirname(folder)):
                break
        yield start.root

    def _has_index(self, folder: str) -> bool:
        return not self._disk.listing(folder).keys().isdisjoint(_SERVED_FOR_FOLDER)

    def _above_root(self, local: str, on_disk: str, document: Document) -> Target:
        """A browser stops `..` at a site's top. A repository may be a stranger's, so there we do not even look."""
        start, markdown = document.start, is_markdown(document)
        from_top = _normal(joined("/" + posixpath.dirname(document.path)[len(start.folder) :].lstrip("/"), local))
        stopped = self._at(joined(start.folder, from_top.lstrip("/")), markdown)
        if stopped.file and not markdown:
            return stopped
        if start.repository or start.is_file or (markdown and _FORGE_PAGE.match(local)) or os.path.exists(on_disk):
            return self._at(on_disk, markdown)
        return stopped if not stopped.file else self._at(on_disk, markdown)

    def _first(self, paths: list[str], markdown: bool) -> Target:
        targets = (self._at(path, markdown) for path in paths)
        return next((target for target in targets if target.file), None) or self._at(paths[0], markdown)

    def _at(self, path: str, markdown: bool) -> Target:
        if not (target := self._known.get((path, markdown))):
            target = Target(path, self._shown_at(path, markdown), not self._disk.root_of(path))
            target = self._known[path, markdown] = self._same.setdefault((path, target.file), target)
        return target

    def _shown_at(self, path: str, markdown: bool) -> str | None:
        bare = path.removesuffix("/") or "/"
        kind = self._disk.kind(bare)
        if kind is Kind.FILE:
            return bare if bare == path or markdown else None
        others = []
        if kind is Kind.FOLDER:
            indexes = (*_SHOWN_FOR_FOLDER * markdown, *_SERVED_FOR_FOLDER, *_BUILT_FOR_FOLDER * self._clean_urls)
            others = [joined(bare, name) for name in indexes]
        if self._clean_urls:
            others += [bare.removesuffix(".html") + ending for ending in _CLEAN_ENDINGS]
        shown = next((other for other in others if self._disk.kind(other) is Kind.FILE), None)
        return shown or (bare if markdown and kind else None)  # GitHub lists a folder's files.


def _decoded(path: str) -> str:
    return unquote(path, errors="surrogateescape") if "%" in path else path


def _normal(path: str) -> str:
    """With its last slash."""
    normal = posixpath.normpath(path)
    return joined(normal, "") if path.endswith(("/", "/.", "/..")) else normal
