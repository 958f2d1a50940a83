"""`scrapy crawl archive`: a check that stores an object for each link."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Any

import orjson
from scrapy.http import Response
from twisted.python.failure import Failure

from linkcheck.archive.capture import Capture
from linkcheck.archive.names import NOTE, OBJECT, NamedLinks, target_uri
from linkcheck.archive.places import open_destination
from linkcheck.archive.scribe import Scribe
from linkcheck.download.check import META_KEY, Check
from linkcheck.download.gate import Interrupted
from linkcheck.items import Result
from linkcheck.options import Options
from linkcheck.reasons import Finding, Reason, Verdict
from linkcheck.runs import open_run
from linkcheck.sources import Lists
from linkcheck.spiders.check import CheckSpider
from linkcheck.spiders.window import Lane
from linkcheck.store.queue import Pending
from linkcheck.store.runs import Run

UPLOADS_AT_ONCE = 16
FILES_AT_ONCE = 4
_CUT = {"length": "The body was cut at the size limit.", "time": "The body was cut at the time limit."}


class ArchiveSpider(CheckSpider):
    """Its run's links must have passed through `NamedLinks`."""

    name = "archive"

    def prepare(self, run: Run | None, arguments: dict[str, Any]) -> None:
        if run:
            self._place = open_destination(run.options.to)
        super().prepare(run, arguments)
        self._scribe = Scribe(self.crawler, FILES_AT_ONCE if self._place.is_folder else UPLOADS_AT_ONCE)

    def open(self, options: Options) -> Run:
        lists, self._place = Lists(options), open_destination(options.to)
        links = NamedLinks(lists, options.name_format, self._place)
        return open_run(self.store, options, links, trusted=lists.trusted)

    async def start(self) -> AsyncIterator[Any]:
        async for result in super().start():
            if not result.replayed:  # Its link was never started.
                result.extra |= {OBJECT: None, NOTE: None}
            yield result

    async def parse(self, response: Response, lane: Lane, link: Pending) -> AsyncIterator[Result]:
        check = response.meta[META_KEY]
        async for result in self._once_stored(super().parse(response, lane, link), check, check.capture, link):
            yield result

    async def failed(self, failure: Failure) -> AsyncIterator[Result]:
        request = failure.request  # type: ignore[attr-defined]
        check, link = request.meta[META_KEY], request.cb_kwargs["link"]
        async for result in self._once_stored(super().failed(failure), check, None, link):
            yield result

    async def _once_stored(
        self, results: AsyncIterator[Result], check: Check, capture: Capture | None, link: Pending
    ) -> AsyncIterator[Result]:
        """A result goes on to be committed only when its object is there, so a kill at any moment loses nothing."""
        stored = False
        try:
            async for result in results:
                if capture:
                    _tell_of_body(result, capture)
                if not stored:
                    failed = not capture or capture.broke_off or result.reason is Reason.REDIRECT_LOOP
                    uri, name = target_uri(link.target, check.link), orjson.loads(link.first.extra or "")[OBJECT]
                    await self._scribe.write(partial(self._store, name, uri, None if failed else capture, result))
                    stored = True
                yield result
        except Interrupted:
            return
        finally:
            if check.capture:
                check.capture.body.close()

    def _store(self, name: str, uri: str, capture: Capture | None, result: Result) -> None:
        from linkcheck.archive import records  # Every crawl imports this module, and warcio is an extra.

        with self._place.creating(name, capture.size if capture else 0) as file:
            if capture:
                record = records.response(uri, capture)
            else:
                record = records.failure(uri, result.message, attempted=result.verdict is not Verdict.SKIPPED)
            records.write(file, [record])


def _tell_of_body(result: Result, capture: Capture) -> None:
    notes = [result.extra.get(NOTE)]
    if capture.broke_off:
        why = f"The reply broke off after {capture.size:,} bytes ({capture.reply.fault})."
        notes.append("The object is a 599 record.")
        if result.verdict is Verdict.OK:
            result.overrule(Finding(Reason.CONNECTION_DROPPED, why))
            result.page = None
    elif capture.truncated:
        notes.append(_CUT[capture.truncated])
    elif result.size is None:
        result.size = capture.size
    result.extra[NOTE] = " ".join(filter(None, notes)) or None
