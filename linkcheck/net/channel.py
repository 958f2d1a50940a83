"""Messages between a crawl and one of its workers."""

import asyncio
import copyreg
import pickle
import struct
from collections.abc import Callable
from dataclasses import fields
from operator import attrgetter
from typing import Any

GATHER_SECONDS = 0.004  # Waking another process costs more than a message does.
_LENGTH = struct.Struct("!Q")


def pickle_by_position(*classes: type[Any]) -> None:
    """By default a dataclass with slots is pickled name by name, which costs more than the rest of the message."""
    for cls in classes:
        values = attrgetter(*(field.name for field in fields(cls)))
        copyreg.pickle(cls, lambda instance, cls=cls, values=values: (cls, values(instance)))  # type: ignore[misc]


class Channel(asyncio.Protocol):
    """Sends the messages of a moment as a single pickle."""

    def __init__(self, on_message: Callable[..., None], on_close: Callable[[], None]) -> None:
        self._on_message = on_message
        self._on_close = on_close
        self._transport: asyncio.WriteTransport | None = None
        self._outgoing: list[tuple[Any, ...]] = []
        self._incoming = bytearray()

    def send(self, *message: Any) -> None:
        if not self._outgoing:
            asyncio.get_running_loop().call_later(GATHER_SECONDS, self._flush)
        self._outgoing.append(message)

    def close(self) -> None:
        if self._transport:
            self._transport.abort()

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        self._on_close()

    def data_received(self, data: bytes) -> None:
        buffer = self._incoming
        buffer += data
        while len(buffer) >= _LENGTH.size and len(buffer) >= (end := _LENGTH.size + _LENGTH.unpack_from(buffer)[0]):
            with memoryview(buffer) as view:
                messages = pickle.loads(view[_LENGTH.size : end])
            del buffer[:end]
            for message in messages:
                self._on_message(*message)

    def _flush(self) -> None:
        messages, self._outgoing = self._outgoing, []
        if self._transport and not self._transport.is_closing():
            data = pickle.dumps(messages, pickle.HIGHEST_PROTOCOL)
            self._transport.writelines([_LENGTH.pack(len(data)), data])
