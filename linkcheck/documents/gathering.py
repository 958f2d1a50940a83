"""The links of many documents, as a run's inputs. Those that need no request are judged on the way."""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING

from linkcheck.documents.contents import Address, Contents, Mention, Unreadable
from linkcheck.documents.disk import Disk, file_url
from linkcheck.documents.judging import OUTSIDE, Judged, LocalJudge
from linkcheck.documents.shelf import Shelf
from linkcheck.documents.targets import Target
from linkcheck.documents.walk import Document
from linkcheck.documents.web_links import found_link
from linkcheck.items import FOUND_COLUMN, Link
from linkcheck.options import Options
from linkcheck.reasons import Caveat, Finding, Reason
from linkcheck.store.documents import Place
from linkcheck.verdicts.inputs import EXCLUDED_BY_PATTERN, read_input

if TYPE_CHECKING:
    from linkcheck.documents.changes import Earlier

# Past this many rows, a further place with the same verdict is copied from the first within the store. That is several
# times quicker, and puts it at the end.
ROWS_IN_ORDER = 1000

_MISSING = (Reason.MISSING_FILE, Reason.MISSING_ANCHOR)
_PLACEHOLDER = re.compile(r"\{[{%]|\$\{|<[%?]|^\{|^https?://[^/]*[{$]|^https?://[^?#]*\{")
_FOR_A_TEMPLATE = Judged(Finding(Reason.NO_LINK, "Part of it is yet to be filled in, as in a template."))
_UNDEFINED = Judged(
    Finding(Reason.NO_LINK, "The reference has no definition, so it is shown as plain text."),
    warnings=(Caveat.UNDEFINED_REFERENCE,),
)

Row = tuple[str, Mention | Address, Judged | Address]  # Source and place; then the verdict, or what to fetch.


class DocumentLinks:
    """They can be read more than once. `judged` then has the verdicts by their links' `targets`, each in order."""

    def __init__(self, documents: Sequence[Document], options: Options) -> None:
        self.judged: defaultdict[str, deque[tuple[Judged, list[Place]]]] = defaultdict(deque)
        self._documents, self._options = documents, options

    def __iter__(self) -> Iterator[Link]:
        self.judged.clear()
        further: dict[tuple[str, Finding], list[Place]] = {}
        for number, (source, place, outcome) in enumerate(self._rows()):
            if isinstance(outcome, Address):
                yield found_link(source, outcome)
                continue
            written, line, column = place[:3]
            finding, url, final_url, suggestion, _, address = outcome
            if number > ROWS_IN_ORDER and (address, finding) in further and "@" not in f"{written}{url}":
                further[address, finding].append(
                    (source, line, column, written, url or 0, final_url or 0, suggestion or 0)
                )
            else:
                further[address, finding] = []
                self.judged[address].append((outcome, further[address, finding]))
                yield Link(source, line, written, {FOUND_COLUMN: column}, (address,))

    def _rows(self) -> Iterator[Row]:
        options, documents = self._options, self._documents
        disk = Disk({each.start.root for each in documents}, (each.path for each in documents if each.start.is_file))
        with ExitStack() as stack:
            changes = None
            if options.since:
                from linkcheck.documents.changes import Changes

                changes = stack.enter_context(closing(Changes(options, documents)))
            unchanged = set(filter(changes.is_unchanged, documents)) if changes else set()
            wanted = [each for each in documents if self._is_wanted(each, is_unchanged=each in unchanged)]
            shelf = stack.enter_context(closing(Shelf(disk, options, [(each.path, each.format) for each in wanted])))
            rows = _Rows(LocalJudge(shelf, options, documents), options)
            for document in wanted:
                try:
                    if not disk.may_open(document.path):
                        yield _about(document, OUTSIDE)
                        continue
                    contents = shelf.contents(document.path, document.format)
                except Unreadable as why:
                    if document not in unchanged:
                        yield _about(document, Finding(Reason.UNREADABLE_DOCUMENT, f"This document {why}."))
                    continue
                earlier = changes.earlier(document, contents) if changes else None
                yield from sorted(rows.of(document, contents, earlier), key=lambda row: row[1][1:3])

    def _is_wanted(self, document: Document, *, is_unchanged: bool) -> bool:
        """A format with only web links may hold nothing to check. A binary one may still prove damaged."""
        if document.format.has_relative_links or self._options.site_url:
            return True
        return not is_unchanged and (document.format.takes_bytes or not self._options.internal)


class _Rows:
    """A link that is not good gets a row for each place. A good one gets one, at its target's first place."""

    def __init__(self, judge: LocalJudge, options: Options) -> None:
        self._judge, self._options = judge, options
        self._for_file_urls = [re.compile(pattern) for pattern in options.exclude if "file:" in pattern]
        # Pages in one folder share most of their links, so these last until the folder changes.
        self._surroundings: object = None
        self._targets: dict[str, Target | str] = {}
        self._done: set[str] = set()  # Links that need no further row.

    def of(self, document: Document, contents: Contents, earlier: "Earlier | None") -> Iterator[Row]:
        judge, options = self._judge, self._options
        surroundings = (posixpath.dirname(document.path), document.format, document.start, contents.base)
        if surroundings != self._surroundings:
            self._surroundings, self._targets, self._done = surroundings, {}, set()
        targets, done, is_plain = self._targets, self._done, not options.exclude
        passed_over = ("https://", "http://") if options.internal and not options.site_url else ()
        itself = judge.targets.of("", document, contents.base)
        own_anchors = (contents.anchors if contents.base is None else None) or ()
        for mention in contents.links:
            if (link := mention[0]) in done or link.startswith(passed_over):
                continue
            before, mark, fragment = link.partition("#")
            if is_own := before[:1] in ("", "?"):
                target = judge.targets.of(before, document, contents.base) if before else itself
            elif not (target := targets.get(before, "")):
                target = targets[before] = judge.targets.of(before, document, contents.base)
            if isinstance(target, str):
                if not options.internal:
                    yield from self._on_the_web(document, Address(*mention[:3], target + mark + fragment), earlier)
                elif not is_own:
                    done.add(link)
            elif (
                target.has_row
                and (is_plain or not self._excludes(link, target))
                and ((is_own and fragment in own_anchors) or judge.works(target, fragment, document))
            ):
                if not is_own:
                    done.add(link)
            else:
                yield from self._on_disk(document, mention, link, target, earlier)
        for address in contents.addresses:
            if isinstance(target := judge.targets.of_address(address.url.partition("#")[0], document), Target):
                yield from self._on_disk(document, address, address.url, target, earlier)
            elif not options.internal:
                yield from self._on_the_web(document, address, earlier)
        for mention in contents.undefined:
            if not (earlier and mention[0] in earlier.links):
                yield document.source, mention, _UNDEFINED

    def _on_disk(
        self, document: Document, place: Mention | Address, link: str, target: Target, earlier: "Earlier | None"
    ) -> Iterator[Row]:
        judged = self._judge.judge(link, target, document)
        if self._excludes(link, target):
            judged = Judged(EXCLUDED_BY_PATTERN, judged.url)
        elif judged.finding.reason is not Reason.OK and ("{" in link or "<" in link) and _PLACEHOLDER.search(link):
            judged = _FOR_A_TEMPLATE
        reason = judged.finding.reason
        if earlier and place[0] in earlier.links:
            if reason not in _MISSING or not earlier.worked(link):
                return
        elif reason is Reason.OK:
            if target.has_row:
                return
            target.has_row = True
        if reason is not Reason.OUTSIDE_ROOT or not self._options.internal:
            yield document.source, place, judged

    def _excludes(self, link: str, target: Target) -> bool:
        """The folders above the root are no part of a link, and a word that matched one would exclude them all."""
        if not self._options.exclude:
            return False
        url = target.url + "".join(link.partition("#")[1:])
        root = self._judge.shelf.disk.root_of(target.path)
        from_root = url[len(file_url(root)) :] if root else link
        return self._options.excludes(link, from_root) or any(each.search(url) for each in self._for_file_urls)

    def _on_the_web(self, document: Document, address: Address, earlier: "Earlier | None") -> Iterator[Row]:
        if earlier and address.written in earlier.links:
            return
        if self._options.excludes(address.written, address.url):
            yield document.source, address, Judged(EXCLUDED_BY_PATTERN, address.url)
        elif _PLACEHOLDER.search(address.url):
            yield document.source, address, _FOR_A_TEMPLATE
        elif not address.url.startswith(("https://", "http://")) and isinstance(
            why := read_input(address.url), Finding
        ):
            yield document.source, address, Judged(why)
        else:
            yield document.source, address, address


def _about(document: Document, finding: Finding) -> Row:
    return document.source, (document.source, 1, 1, False), Judged(finding, file_url(document.path))
