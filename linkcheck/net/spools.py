"""Brings a spooled body from a worker process to the crawl's. An open file cannot be pickled, so it goes in pieces."""

from collections.abc import Callable
from itertools import count
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from linkcheck.net.fetch import SMALL_BYTES, Fetch
from linkcheck.processes.parent import Child
from linkcheck.verdicts.evidence import Reply

PIECE_BYTES = 1_000_000
PACK_KEY = "linkcheck_pack"  # In a request's meta, for `Fetch.pack`.


class Offer(NamedTuple):
    reply: Reply  # Without its spool.
    body: bytes  # Empty unless it is small, and was not packed.
    number: int | None  # What to ask for a larger one by.


class OfferedSpools:
    """The worker's side."""

    def __init__(self) -> None:
        self._waiting: dict[int, IO[bytes]] = {}
        self._numbers = count()

    def offer(self, reply: Reply, pack: Callable[[Reply], Any] | None = None) -> Offer:
        whole = reply.spooled or reply
        assert whole.spool
        is_small = whole.spool.tell() <= SMALL_BYTES
        if is_small and pack:
            whole.packed = pack(whole)
        spool, whole.spool = whole.spool, None
        spool.seek(0)
        if is_small:
            with spool:
                return Offer(reply, b"" if pack else spool.read(), None)
        self._waiting[number := next(self._numbers)] = spool
        return Offer(reply, b"", number)

    def read(self, number: int) -> bytes:
        return self._waiting[number].read(PIECE_BYTES)

    def close(self, number: int) -> None:
        self._waiting.pop(number).close()


async def fetch_spooled(worker: Child, fetch: Fetch) -> Reply:
    """The crawl's side. The reply is as if it had been fetched in this process."""
    offer: Offer = await worker.call("fetch_and_offer", fetch)
    spool = SpooledTemporaryFile(SMALL_BYTES)  # noqa: SIM115
    spool.write(offer.body)
    if offer.number is not None:
        try:
            while spool.write(await worker.call("read_spool", offer.number)) == PIECE_BYTES:
                pass
        except BaseException:
            spool.close()
            raise
        finally:
            worker.tell("close_spool", offer.number)
    (offer.reply.spooled or offer.reply).spool = spool
    return offer.reply
