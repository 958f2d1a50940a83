"""Downloading and reading a reply. As a program, it does so for the crawl that started it."""

import asyncio
import gc
import sys
from importlib import import_module
from importlib.util import find_spec

from linkcheck.net.body import sample_of_spool
from linkcheck.net.fetch import Fetch
from linkcheck.net.guard import AddressRules
from linkcheck.net.limits import fit_to_open_files
from linkcheck.net.reader import PageReader
from linkcheck.net.resolver import THREADS
from linkcheck.net.spools import Offer, OfferedSpools
from linkcheck.net.transport import CONNECTIONS, Transport
from linkcheck.processes.channel import pickle_by_position
from linkcheck.processes.child import Server
from linkcheck.processes.spawn import collect_garbage_rarely, yield_to_parent
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.sampling import gives_cause_for_doubt

pickle_by_position(Fetch, AddressRules, Reply)


class Worker:
    def __init__(self) -> None:
        self.reader = PageReader()
        self._transport = Transport(fit_to_open_files(CONNECTIONS), fit_to_open_files(THREADS))
        self._spools = OfferedSpools()
        self.read_spool, self.close_spool = self._spools.read, self._spools.close

    async def fetch(self, fetch: Fetch) -> Reply:
        reply = await self._transport.fetch(fetch)
        if fetch.question:
            if reply.spool:
                reply = sample_of_spool(reply, fetch)
            reply.reading = await self.reader.read(fetch.question, reply)
            if not fetch.keep_body:
                reply.drop_body()
        return reply

    async def fetch_and_offer(self, fetch: Fetch) -> Offer:
        return self._spools.offer(await self.fetch(fetch), fetch.pack)

    def forget_names(self) -> None:
        self._transport.resolver.forget()

    def hang_up(self, hosts: list[str]) -> None:
        self._transport.sockets.hang_up(hosts)

    def ping(self) -> None:
        """How long its answer takes shows how busy the worker is."""

    def abort(self) -> None:
        self._transport.abort()
        self.reader.close()

    async def close(self) -> None:
        self.reader.close()
        await self._transport.close()


async def _serve() -> None:
    _server = Server(Worker())
    await asyncio.Future()


if __name__ == "__main__":
    collect_garbage_rarely()
    yield_to_parent()
    for module in sys.argv[1:]:
        import_module(module)
    gives_cause_for_doubt(b"<p>" + b"Some words. " * 500)  # Loads the rules' word lists before the first page comes.
    gc.freeze()
    if find_spec("uvloop"):
        from uvloop import new_event_loop
    else:  # Windows' default loop cannot watch libcurl's sockets.
        from asyncio import SelectorEventLoop as new_event_loop  # type: ignore[assignment]
    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        runner.run(_serve())
