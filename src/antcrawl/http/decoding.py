"""Undoes Content-Encoding in bounded pieces, and notices a stream that was cut off."""

import zlib
from collections.abc import Iterator
from typing import Protocol

import brotli  # type: ignore[import-untyped]
import zstandard

from antcrawl.model.fetch_error import FetchError
from antcrawl.model.result import Reason

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
_PIECE = 1 << 18
_MAX_LAYERS = 3


class _Layer(Protocol):
    def feed(self, data: bytes) -> Iterator[bytes]: ...
    def finished(self) -> bool: ...


class _Zlib:
    """gzip, and deflate with or without its wrapper: the first two bytes tell which."""

    def __init__(self) -> None:
        self._stream: zlib._Decompress | None = None
        self._start = b""
        self._members = 0

    def feed(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._stream is None:
                data, self._start = self._start + data, b""
                if len(data) < 2:
                    self._start = data
                    return
                is_gzip = data.startswith(b"\x1f\x8b")
                if self._members and not is_gzip:
                    self._start = b"\0\0"  # browsers ignore what follows the stream
                    return
                wrapped = is_gzip or (data[0] & 0x0F == 8 and int.from_bytes(data[:2]) % 31 == 0)
                self._stream = zlib.decompressobj(47 if wrapped else -15)
            piece = self._stream.decompress(data, _PIECE)
            yield piece
            while len(piece) == _PIECE and not self._stream.eof:
                piece = self._stream.decompress(self._stream.unconsumed_tail, _PIECE)
                yield piece
            data = self._stream.unused_data
            if self._stream.eof:
                self._stream = None
                self._members += 1

    def finished(self) -> bool:
        return self._stream is None and self._members > 0


class _Brotli:
    def __init__(self) -> None:
        self._stream = brotli.Decompressor()

    def feed(self, data: bytes) -> Iterator[bytes]:
        piece = self._stream.process(data, output_buffer_limit=_PIECE)
        while piece or not self._stream.can_accept_more_data():
            yield piece
            piece = b"" if self.finished() else self._stream.process(b"", output_buffer_limit=_PIECE)

    def finished(self) -> bool:
        return bool(self._stream.is_finished())


class _Zstd:
    _SLICE = 128  # the library has no output limit, but this much input cannot give over 4 MB

    def __init__(self) -> None:
        self._context = zstandard.ZstdDecompressor(max_window_size=1 << 25)
        self._stream = self._context.decompressobj()

    def feed(self, data: bytes) -> Iterator[bytes]:
        for start in range(0, len(data), self._SLICE):
            rest = data[start : start + self._SLICE]
            while rest:
                if self._stream.eof:
                    self._stream = self._context.decompressobj()
                yield self._stream.decompress(rest)
                rest = self._stream.unused_data

    def finished(self) -> bool:
        return self._stream.eof


_LAYERS: dict[str, type[_Layer]] = {"gzip": _Zlib, "x-gzip": _Zlib, "deflate": _Zlib, "br": _Brotli, "zstd": _Zstd}


class Decoder:
    """An encoding that browsers do not know, such as "none" or "utf-8", is ignored as they ignore it."""

    def __init__(self, content_encoding: str) -> None:
        names = [name.strip() for name in reversed(content_encoding.lower().split(","))]
        self._layers = [_LAYERS[name]() for name in names if name in _LAYERS]
        self._name = content_encoding[:40]
        self._fed = False

    @property
    def active(self) -> bool:
        return bool(self._layers)

    def feed(self, data: bytes) -> Iterator[bytes]:
        if len(self._layers) > _MAX_LAYERS:
            raise FetchError(Reason.PROTOCOL, "the body is compressed too many times over")
        self._fed = True
        try:
            yield from self._through(0, data)
        except (zlib.error, brotli.error, zstandard.ZstdError):
            raise FetchError(Reason.PROTOCOL, f"the body is not valid {self._name}") from None

    def finish(self) -> None:
        if self._fed and not all(layer.finished() for layer in self._layers):
            raise FetchError(Reason.PROTOCOL, f"the {self._name} body was cut off", transient=True)

    def _through(self, depth: int, data: bytes) -> Iterator[bytes]:
        if depth == len(self._layers):
            yield data
            return
        for piece in self._layers[depth].feed(data):
            if piece:
                yield from self._through(depth + 1, piece)
