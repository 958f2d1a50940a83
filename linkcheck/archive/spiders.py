"""`scrapy crawl archive`: a check that stores an object for each link."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial

import orjson

from linkcheck.archive.capture import Capture
from linkcheck.archive.names import NOTE, OBJECT, NamedLinks, target_uri
from linkcheck.archive.recorder import last_captures
from linkcheck.archive.storage import open_destination
from linkcheck.archive.writer import ArchiveWriter
from linkcheck.engine.frontier import OpenTarget
from linkcheck.engine.link_check import Check, Outcome
from linkcheck.items import Result
from linkcheck.lists import Lists
from linkcheck.options import Options
from linkcheck.reasons import Finding, Reason, Verdict
from linkcheck.runs import open_run
from linkcheck.spiders.check import CheckSpider
from linkcheck.store.database import Store
from linkcheck.store.frontier import occurrences_of
from linkcheck.store.runs import Run
from linkcheck.store.targets import Answer
from linkcheck.verdicts.evidence import Reply

UPLOADS_AT_ONCE = 16
FILES_AT_ONCE = 4
_CUT = {"length": "The body was cut at the size limit.", "time": "The body was cut at the time limit."}


class ArchiveSpider(CheckSpider):
    """Its run's links must have passed through `NamedLinks`."""

    name = "archive"

    def prepare(self, store: Store, options: Options) -> Run:
        self._storage = open_destination(options.to)
        return super().prepare(store, options)

    def open(self, store: Store, options: Options) -> Run:
        lists = Lists(options)
        return open_run(store, options, NamedLinks(lists, options.name_format, self._storage), trusted=lists.trusted)

    async def answer(self, opened: OpenTarget, check: Check, outcome: Outcome) -> Answer:
        """Rows go on to be committed only when their objects are there, so a kill at any moment loses nothing."""
        answer, capture = await super().answer(opened, check, outcome), last_captures.pop(check, None)
        result = answer.result
        try:
            whole = capture if isinstance(outcome, Reply) else None
            result.extra[NOTE] = whole and _tell_of_body(result, whole)
            if whole and (whole.broke_off or result.reason is Reason.REDIRECT_LOOP):
                whole = None
            for name, uri in self._objects_of(opened, check).items():
                await self._writer.write(partial(self._store, name, _object_of(uri, whole, result), whole))
        finally:
            if capture:
                capture.body.close()
        return answer

    def rows(self, opened: OpenTarget, answer: Answer, check: Check | None) -> Iterator[Result]:
        on_body = answer.result.extra.pop(NOTE, None)
        for row in super().rows(opened, answer, check):
            if check is None:
                row.extra |= {OBJECT: None, NOTE: None}
            elif on_body:
                row.extra[NOTE] = " ".join(filter(None, (row.extra[NOTE], on_body)))
            yield row

    @cached_property
    def _writer(self) -> ArchiveWriter:
        return ArchiveWriter(self.crawl, FILES_AT_ONCE if self._storage.is_folder else UPLOADS_AT_ONCE)

    def _objects_of(self, opened: OpenTarget, check: Check) -> dict[str, str]:
        """Names with their addresses. Spellings of a link share one download, and each has its own object."""
        return {
            orjson.loads(given.extra or "")[OBJECT]: target_uri(given.spelling or opened.target.address, check.link)
            for given in occurrences_of(self.crawl.store, opened.of.run.id, opened.target)
        }

    def _store(self, name: str, pieces: Iterable[bytes], capture: Capture | None) -> None:
        with self._storage.creating(name, capture.size if capture else 0) as file:
            for piece in pieces:
                file.write(piece)


def _object_of(uri: str, capture: Capture | None, result: Result) -> Iterable[bytes]:
    from linkcheck.archive import recipes, warc  # Every crawl imports this module, and isal is an extra.

    if capture is None:
        return warc.encode([warc.failure(uri, result.message, attempted=result.verdict is not Verdict.SKIPPED)])
    return recipes.Recipe(uri).pieces(capture)


def _tell_of_body(result: Result, capture: Capture) -> str | None:
    """Brings the result in line with the whole body, and returns a note on that."""
    if capture.broke_off:
        if result.verdict is Verdict.OK:
            why = f"The reply broke off after {capture.size:,} bytes ({capture.reply.fault})."
            result.overrule(Finding(Reason.CONNECTION_DROPPED, why))
            result.reply = None
        return "The object is a 599 record."
    if capture.truncated:
        return _CUT[capture.truncated]
    if result.size is None:
        result.size = capture.size
    return None
