"""Reading archives back, with two readers that share no code."""

import io
from dataclasses import dataclass
from hashlib import sha1
from types import SimpleNamespace

import fastwarc
from warcio.archiveiterator import ArchiveIterator
from warcio.checker import Checker


@dataclass
class Record:
    fields: dict
    status_line: str | None
    headers: dict
    payload: bytes

    @property
    def kind(self):
        return self.fields["WARC-Type"]

    @property
    def uri(self):
        return self.fields.get("WARC-Target-URI")

    @property
    def status(self):
        return int(self.status_line.split()[1])


def name_of(link):
    return sha1(link.encode()).hexdigest() + ".warc.gz"


def read_warc(source):
    """The records of a file or of bytes, once warcio and FastWARC have checked their digests and agree on them."""
    if not isinstance(source, bytes):
        assert Checker(SimpleNamespace(inputs=[str(source)], verbose=False)).process_all() == 0  # `warcio check`
        source = source.read_bytes()
    records = []
    for record in ArchiveIterator(io.BytesIO(source), check_digests="raise", verify_http=True):
        http = record.http_headers
        assert record.rec_headers.protocol == "WARC/1.1"
        line, headers = (f"{http.protocol} {http.statusline}", http.headers) if http else (None, ())
        named = {name.lower(): value for name, value in headers}
        records.append(Record(dict(record.rec_headers.headers), line, named, record.raw_stream.read()))
    payloads = []
    for record in fastwarc.ArchiveIterator(io.BytesIO(source), parse_http=False):
        assert record.verify_block_digest()
        if record.is_http and record.headers["WARC-Target-URI"].startswith("http"):
            record.parse_http()
            assert record.verify_payload_digest()
        payloads.append(record.reader.read())
    assert payloads == [record.payload for record in records]
    return records
