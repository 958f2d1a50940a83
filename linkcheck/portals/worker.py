"""The Dead or Alive worker: it leases resources, has them checked, and posts the results."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable

from linkcheck.errors import LinkcheckError, OutputError
from linkcheck.items import Link, Result
from linkcheck.portals.deadoralive import DeadOrAliveApi, Refused, ResourceId, is_alive, reason_of
from linkcheck.portals.site import SiteError
from linkcheck.reports.terminal import printable
from linkcheck.urls import mask_password

# The name that the old job's log lines carry.
logger = logging.getLogger("deadoralive")

MAX_OPEN_RESOURCES = 500  # Few enough to finish within the site's two-hour lease, even if all of them time out.
MAX_FAILURES_IN_A_ROW = 20  # After that, more work would only be leased to be lost.
ID_COLUMN = "resource_id"


class Worker:
    def __init__(self, api: DeadOrAliveApi, source: str, check: Callable[[list[Link]], Awaitable[None]]) -> None:
        """`check` starts on the links. Their results come to `report`."""
        self.problems: list[LinkcheckError] = []
        self._api = api
        self._source = source
        self._check = check
        self._counts: Counter[str] = Counter()
        self._seen: set[ResourceId] = set()
        self._checking: dict[int, tuple[ResourceId, str]] = {}  # By line.
        self._open = 0  # Leased, and not yet posted or given up.
        self._failures_in_a_row = 0
        self._failed_post: SiteError | None = None
        self._failed_lookup: SiteError | None = None
        self._progress = asyncio.Event()
        self._tasks = asyncio.TaskGroup()
        self._working = False

    async def work(self, *, once: bool) -> None:
        async with self._tasks:
            self._working = True
            try:
                await self._lease_all(once)
                await self._until(lambda: not self._open)
            finally:
                self._working = False
        self._note_failures()

    def report(self, results: list[Result]) -> None:
        for result in results if self._working else ():
            self._tasks.create_task(self._post(*self._checking.pop(result.line), result))

    @property
    def summary(self) -> str:
        counts = {"alive": 0, "dead": 0, **self._counts}
        parts = ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())
        return f"{len(self._seen):,} resource{'s' * (len(self._seen) != 1)}: {parts}."

    async def _lease_all(self, once: bool) -> None:
        while self._failures_in_a_row < MAX_FAILURES_IN_A_ROW:
            was_busy = bool(self._open)
            try:
                ids = await self._api.lease()
            except SiteError as error:
                self.problems.append(error)
                return
            new = [each for each in dict.fromkeys(ids) if each not in self._seen]
            await self._take(new)
            if once or not ids or not (new or was_busy):
                return
            # A site without leases repeats its ids until their results are in.
            await self._until(lambda: self._open < (MAX_OPEN_RESOURCES if new else 1))  # noqa: B023

    async def _take(self, ids: list[ResourceId]) -> None:
        first_line = len(self._seen) + 1
        self._seen.update(ids)
        self._open += len(ids)
        links = []
        urls = await asyncio.gather(*map(self._look_up, ids))
        for line, (resource, url) in enumerate(zip(ids, urls, strict=True), first_line):
            if url is not None:
                self._checking[line] = resource, url
                links.append(Link(self._source, line, url, {ID_COLUMN: resource}))
        if links:
            await self._check(links)

    async def _look_up(self, resource: ResourceId) -> str | None:
        try:
            return await self._api.url_of(resource)
        except Refused as error:
            # A private or a deleted resource is no fault. Any other refusal is one if all of them get it.
            self._failed_lookup = self._failed_lookup if error.may_be_the_resources else error
            why: SiteError = error
        except SiteError as error:
            self._failures_in_a_row += 1
            self.problems = self.problems or [error]
            why = error
        self._close(resource, "not looked up", logging.WARNING, f"its link could not be looked up: {why}")
        return None

    async def _post(self, resource: ResourceId, url: str, result: Result) -> None:
        alive, shown = is_alive(result), printable(mask_password(url), 300)
        if alive is None:
            outcome = "inconclusive" if result.reason.inconclusive else "skipped"
            said = f"{shown} is {outcome}, so nothing is posted: {result.message}"
            self._close(resource, f"{outcome} (not posted)", logging.INFO, said)
            return
        try:
            await self._api.post(resource, url, result)
        except SiteError as error:
            self._failed_post = error
            self._failures_in_a_row += 1
            self._close(resource, "failed to post", logging.ERROR, f"the result for {shown} was not posted: {error}")
        else:
            self._failures_in_a_row = 0
            outcome = "alive" if alive else "dead"
            self._close(resource, outcome, logging.INFO, f"{shown} is {outcome}: {reason_of(result)}")

    def _close(self, resource: ResourceId, outcome: str, level: int, text: str) -> None:
        logger.log(level, "%s", printable(f"Resource {resource}: {text}"))
        self._counts[outcome] += 1
        self._open -= 1
        self._progress.set()

    def _note_failures(self) -> None:
        if self._failed_post:
            count = self._counts["failed to post"]
            self.problems.append(OutputError(f"{count:,} of the results could not be posted: {self._failed_post}"))
        if self._failed_lookup and self._counts["not looked up"] == len(self._seen):
            self.problems.append(SiteError(f"no resource's link could be looked up: {self._failed_lookup}"))

    async def _until(self, condition: Callable[[], bool]) -> None:
        while not condition():
            self._progress.clear()
            await self._progress.wait()
