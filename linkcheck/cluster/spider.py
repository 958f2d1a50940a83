"""The spider on the calling machine. It fetches nothing: the workers' results go through its pipelines and feeds."""

import asyncio
import logging
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any

from scrapy.exceptions import CloseSpider

from linkcheck.cluster.part import Outcome, Part, crawl_part, pack, unpack
from linkcheck.cluster.split import LINKS_PER_HOST, LINKS_PER_PART, Share, Splitter
from linkcheck.errors import LinkcheckError, OptionError
from linkcheck.items import Result
from linkcheck.launch import PART_SETTING
from linkcheck.options import Options
from linkcheck.spiders.check import CheckSpider
from linkcheck.store.database import Store
from linkcheck.store.notes import set_note
from linkcheck.store.parts import Position
from linkcheck.store.runs import Run
from linkcheck.version import VERSION

logger = logging.getLogger(__name__)

CONNECT_SECONDS = 15
LOOK_FOR_WORKERS_EVERY = 1
RETRIES = 2  # Of a part whose crawl was killed. Dask has its own count for workers that die.


class ClusterSpider(CheckSpider):
    name = "cluster"
    fetches = False
    _client: Any = None

    def prepare(self, store: Store, options: Options) -> Run:
        self.settings["ITEM_PIPELINES"].clear()  # The user's own have run on the workers.
        self._under_way: dict[asyncio.Task[Outcome], list[Position]] = {}
        return super().prepare(store, options)

    def add_run(self, run: Run) -> None:
        self.crawl.frontier.add(run, None)

    async def start(self) -> AsyncIterator[Any]:
        async for replayed in super().start():
            yield replayed
        run = self.crawl.run
        if run is None or run.done == run.total:
            return
        try:
            async for result in self._gather(run):
                yield result
            await self.wait_for_results()
        except LinkcheckError as problem:
            self.problems.append(problem)
            raise CloseSpider("failed", error=True) from None

    async def closed(self, reason: str) -> None:
        if self._client:
            for task in self._under_way:
                task.cancel()
            await asyncio.gather(*self._under_way, return_exceptions=True)
            await self._client.close()

    async def _gather(self, run: Run) -> AsyncIterator[Result]:
        await self._connect(run.options.cluster or "")
        settings = self.crawler.settings
        per_part = max(1, settings.getint("LINKCHECK_PART_LINKS", LINKS_PER_PART))
        per_host = max(1, settings.getint("LINKCHECK_PART_LINKS_PER_HOST", LINKS_PER_HOST))
        splitter = Splitter(self.crawl.store, run.id, per_part, per_host)
        splitter.fit_to(await self._wait_for_slots())
        while True:
            slots = max(1, await self._slots())
            while len(self._under_way) < slots and (share := splitter.take()):
                self._under_way[asyncio.ensure_future(self._send(run, share))] = share.unfinished
                await asyncio.sleep(0)
            if not self._under_way:
                return
            done, _ = await asyncio.wait(
                self._under_way, timeout=LOOK_FOR_WORKERS_EVERY, return_when=asyncio.FIRST_COMPLETED
            )
            for task in done:
                splitter.give_back(self._under_way.pop(task))
                async for result in self._results(run, task.result()):
                    yield result

    async def _results(self, run: Run, outcome: Outcome) -> AsyncIterator[Result]:
        for topic, text in outcome.notes:  # They speak of "this machine".
            await self.crawl.writer.write(set_note, run.id, f"worker {topic}", f"On a worker: {text}")
        async for result in self.in_measure(outcome.results):
            result.run = run.id
            yield result
        await self.crawl.commits.flush()  # Workers must not outrun the store.
        if not outcome.complete:
            raise LinkcheckError(f"a part was not finished: {outcome.problem}")
        if outcome.problem and outcome.problem not in map(str, self.problems):
            self.problems.append(LinkcheckError(outcome.problem))

    async def _send(self, run: Run, share: Share) -> Outcome:
        # What concerns the whole run happens here, and its secrets stay here.
        options = replace(
            run.options, cluster=None, resume=False, notify=(), callback=None, callback_secret=None, file=(), urls=()
        )
        spider, settings = self.crawler.settings[PART_SETTING]
        part = pack(Part(options, run.trusted, spider, settings, share.links))
        share.links.clear()
        try:
            packed = await self._client.submit(crawl_part, VERSION, part, pure=False, retries=RETRIES)
            return unpack(packed)  # type: ignore[no-any-return]
        except ModuleNotFoundError as error:
            raise LinkcheckError(f"{error}; install linkcheck for the scheduler and every worker") from error
        except Exception as error:
            raise _cluster_failed(error) from error

    async def _connect(self, address: str) -> None:
        from distributed import Client

        if self.crawler.settings["LOG_LEVEL"] != "DEBUG":
            for name in ("distributed", "distributed.client"):  # Dask gives each a level of its own.
                logging.getLogger(name).setLevel(logging.CRITICAL)  # Its errors come to us as exceptions too.
        wait = self.crawler.settings.getfloat("LINKCHECK_CLUSTER_CONNECT_WAIT", CONNECT_SECONDS)
        try:
            self._client = await Client(address, asynchronous=True, set_as_default=False, timeout=wait)  # type: ignore[no-untyped-call]
        except (ValueError, TypeError) as error:
            raise OptionError(f"option 'cluster': expected an address such as tcp://host:8786 ({error})") from error
        except Exception as error:
            raise LinkcheckError(f"cannot reach a Dask scheduler at {address}: {error}") from error

    async def _slots(self) -> int:
        try:
            return sum((await self._client.nthreads()).values())
        except Exception as error:
            raise _cluster_failed(error) from error

    async def _wait_for_slots(self) -> int:
        if not await self._slots():
            logger.warning("the cluster has no workers yet; waiting for one")
        while not (slots := await self._slots()):
            await asyncio.sleep(LOOK_FOR_WORKERS_EVERY)
        return slots


def _cluster_failed(error: Exception) -> LinkcheckError:
    return LinkcheckError(f"the cluster failed: {' '.join(str(error).split())[:300] or type(error).__name__}")
