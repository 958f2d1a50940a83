"""Which records a reply becomes. Those of a small reply are made where it is downloaded, off the crawl's core."""

from collections.abc import Iterable
from dataclasses import replace
from io import BytesIO
from typing import NamedTuple

from linkcheck.archive import warc
from linkcheck.archive.capture import Capture
from linkcheck.verdicts.evidence import Reply


class Recipe(NamedTuple):
    uri: str
    compress: bool = True
    secret_headers: frozenset[str] | None = None  # With None, the request is not recorded.

    def pieces(self, capture: Capture) -> Iterable[bytes]:
        """Those of a large body are made as they are taken."""
        if packed := capture.reply.packed:
            if packed.recipe == self:
                return [packed.records]
            capture = replace(capture, body=BytesIO(warc.payload_of(packed.records, packed.size)))
        records = [warc.response(self.uri, capture)]
        if self.secret_headers is not None and records[0].fields["WARC-Type"] == "response":
            records.append(warc.request(self.uri, capture, records[0], self.secret_headers))
        pieces = warc.encode(records, compress=self.compress)
        return [b"".join(pieces)] if capture.is_small else pieces


class Packed(NamedTuple):
    """It leaves the worker in place of the body."""

    recipe: Recipe
    records: bytes
    size: int  # Of the body.


class Packer(NamedTuple):
    """For `Fetch.pack`."""

    recipe: Recipe
    max_time: float

    def __call__(self, reply: Reply) -> Packed:
        capture = Capture.of(reply, self.max_time)
        return Packed(self.recipe, b"".join(self.recipe.pieces(capture)), capture.size)
