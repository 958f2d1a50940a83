"""Messages between a parent and its child: lists of tuples, pickled, each list behind its length."""

import asyncio
import copyreg
import pickle
import socket
import struct
from collections.abc import Callable, Iterator
from dataclasses import fields
from operator import attrgetter
from typing import Any

GATHER_SECONDS = 0.004  # Waking another process costs more than a message does.
FEW_CALLS = 16  # With no more under way, the other side may be idle for want of the next message.
_LENGTH = struct.Struct("!Q")

Message = tuple[Any, ...]


def pickle_by_position(*classes: type[Any]) -> None:
    """By default a dataclass with slots is pickled name by name, which costs more than the rest of the message."""
    for cls in classes:
        values = attrgetter(*(field.name for field in fields(cls)))
        copyreg.pickle(cls, lambda instance, cls=cls, values=values: (cls, values(instance)))  # type: ignore[misc]


def _pack(messages: list[Message]) -> bytes:
    data = pickle.dumps(messages, pickle.HIGHEST_PROTOCOL)
    return _LENGTH.pack(len(data)) + data


def _unpack(buffer: bytearray) -> Iterator[Message]:
    """Takes the whole messages off the front of the buffer."""
    while len(buffer) >= _LENGTH.size and len(buffer) >= (end := _LENGTH.size + _LENGTH.unpack_from(buffer)[0]):
        with memoryview(buffer) as view:
            messages = pickle.loads(view[_LENGTH.size : end])
        del buffer[:end]
        yield from messages


class Channel(asyncio.Protocol):
    """For a side that runs an event loop. The messages of one moment are sent together."""

    def __init__(self, end: socket.socket, on_message: Callable[..., None], on_close: Callable[[], None]) -> None:
        self._on_message = on_message
        self._on_close = on_close
        self._socket = end
        self._transport: asyncio.WriteTransport | None = None
        self._outgoing: list[Message] = []
        self._incoming = bytearray()
        self._loop = asyncio.get_event_loop()
        self._connecting = self._loop.create_task(self._loop.connect_accepted_socket(lambda: self, end))

    def send(self, *message: Any, at_once: bool = False) -> None:
        self._outgoing.append(message)
        if at_once:
            self._flush()
        elif len(self._outgoing) == 1:
            self._loop.call_later(GATHER_SECONDS, self._flush)

    def close(self) -> None:
        if self._transport:
            self._transport.abort()
        elif self._connecting.cancel():
            self._connecting.add_done_callback(lambda _: self._socket.close())

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        self._flush()

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        self._on_close()

    def data_received(self, data: bytes) -> None:
        self._incoming += data
        for message in _unpack(self._incoming):
            self._on_message(*message)

    def _flush(self) -> None:
        if self._outgoing and self._transport and not self._transport.is_closing():
            messages, self._outgoing = self._outgoing, []
            self._transport.write(_pack(messages))


class BlockingChannel:
    """For a side that has no event loop."""

    def __init__(self, end: socket.socket) -> None:
        self._socket = end
        self._incoming = bytearray()

    def send(self, *message: Any) -> None:
        self._socket.settimeout(None)
        self._socket.sendall(_pack([message]))

    def receive(self, timeout: float | None = None) -> list[Message]:
        """The next messages, which may be none. Raises ConnectionError once the other side is gone."""
        self._socket.settimeout(timeout)
        try:
            data = self._socket.recv(1 << 20)
        except TimeoutError:
            return []
        if not data:
            raise ConnectionResetError
        self._incoming += data
        return list(_unpack(self._incoming))
