"""Records that a worker made ahead, for an object whose address turns out to be spelled in another way."""

import io
import pickle
import random

import pytest

from linkcheck.archive.capture import Capture
from linkcheck.archive.recipes import Packer, Recipe
from linkcheck.net.spools import OfferedSpools
from linkcheck.verdicts.evidence import Reply
from tests.support.warcs import read_warc


@pytest.mark.parametrize("size", [0, 1, 4, 64_000])
@pytest.mark.parametrize("uri", ["https://a.invalid/", "https://a.invalid"])
def test_a_packed_reply_gives_its_whole_body_under_any_address(size, uri):
    body = random.Random(size).randbytes(size)
    reply = Reply(200, {}, head=[b"HTTP/1.1 200 OK\r\n", b"A: b\r\n", b"\r\n"], spool=io.BytesIO())
    reply.spool.write(body)
    offer = pickle.loads(pickle.dumps(OfferedSpools().offer(reply, Packer(Recipe("https://a.invalid/"), 60))))
    offer.reply.spool = io.BytesIO(offer.body)
    capture = Capture.of(offer.reply, 60)
    [record] = read_warc(b"".join(Recipe(uri).pieces(capture)))
    assert (record.uri, record.headers, record.payload, capture.size, offer.body) == (uri, {"a": "b"}, body, size, b"")
