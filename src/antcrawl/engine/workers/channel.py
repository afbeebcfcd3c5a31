"""The pipe between the engine and a child: length-prefixed MessagePack, sent in bursts."""

import asyncio
from collections.abc import Callable
from typing import Any, cast

import msgspec

_encode = msgspec.msgpack.Encoder().encode
_BURST = 8  # messages; holding more would leave the other process idle while this one finishes its turn


class Channel(asyncio.Protocol):
    def __init__(self, on_message: Callable[[memoryview], None], on_closed: Callable[[], None]) -> None:
        self._on_message = on_message
        self._on_closed = on_closed
        self._transport: asyncio.Transport | None = None
        self._received = bytearray()
        self._outbox: list[bytes] = []

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        self._on_closed()

    def data_received(self, data: bytes) -> None:
        self._received += data
        start = 0
        with memoryview(self._received) as view:
            while (end := start + 4 + int.from_bytes(view[start : start + 4])) <= len(view):
                with view[start + 4 : end] as message:
                    self._on_message(message)
                start = end
        del self._received[:start]

    def send(self, message: Any) -> None:
        if not self._outbox:
            asyncio.get_running_loop().call_soon(self._flush)
        data = _encode(message)
        self._outbox += (len(data).to_bytes(4), data)
        if len(self._outbox) >= 2 * _BURST:
            self._flush()

    def close(self) -> None:
        if self._transport:
            self._transport.abort()

    def _flush(self) -> None:
        if self._outbox and self._transport and not self._transport.is_closing():
            self._transport.write(b"".join(self._outbox))
        self._outbox.clear()
