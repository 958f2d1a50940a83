"""The program that `spread` starts: a Transport in a process of its own, serving the socket on standard input."""

import asyncio
import gc
import os
import socket
from importlib.util import find_spec

from linkcheck.net.addresses import AddressRules
from linkcheck.net.channel import Channel, pickle_by_position
from linkcheck.net.fetch import Fetch
from linkcheck.net.limits import fit_to_open_files
from linkcheck.net.resolver import THREADS
from linkcheck.net.transport import CONNECTIONS, Transport
from linkcheck.verdicts.evidence import Reply

PING, FORGET = 0, -1  # In place of a request's number.

pickle_by_position(Fetch, AddressRules, Reply)


class Server:
    def __init__(self, transport: Transport) -> None:
        # Nothing here outlasts the crawl that asked for it, so there is nothing to close in good order.
        self.channel = Channel(self._receive, lambda: os._exit(0))
        self._transport = transport
        self._tasks: dict[int, asyncio.Task[None]] = {}

    def _receive(self, number: int, fetch: Fetch | None) -> None:
        if number == PING:
            self.channel.send(PING, None)
        elif number == FORGET:
            self._transport.resolver.forget()
        elif fetch:
            self._tasks[number] = asyncio.create_task(self._serve(number, fetch))
        elif task := self._tasks.pop(number, None):
            task.cancel()

    async def _serve(self, number: int, fetch: Fetch) -> None:
        try:
            self.channel.send(number, await self._transport.fetch(fetch))
        except Exception as error:
            self.channel.send(number, error)
        finally:
            self._tasks.pop(number, None)


def crawl_transport() -> Transport:
    return Transport(fit_to_open_files(CONNECTIONS), fit_to_open_files(THREADS))


async def serve() -> None:
    server, loop = Server(crawl_transport()), asyncio.get_running_loop()
    await loop.connect_accepted_socket(lambda: server.channel, socket.socket(fileno=os.dup(0)))
    await loop.create_future()


if __name__ == "__main__":
    gc.freeze()
    gc.set_threshold(50_000, 10, 10)
    if find_spec("uvloop"):
        from uvloop import run
    else:
        from asyncio import run  # type: ignore[assignment]
    run(serve())
