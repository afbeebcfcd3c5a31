"""A kept body: one Zstandard frame, held in memory when small and in a spool file when large."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

import msgspec
import xxhash
import zstandard

PART_BYTES = 1 << 20  # stores keep a body in parts of this size
_LEVEL = 3
_small_compressor = zstandard.ZstdCompressor(level=_LEVEL)


class Body(msgspec.Struct, array_like=True, gc=False):
    digest: str
    data: bytes = b""
    spool: str | None = None

    def parts(self) -> Iterator[bytes]:
        if self.spool is None:
            for start in range(0, len(self.data), PART_BYTES):
                yield self.data[start : start + PART_BYTES]
            return
        with open(self.spool, "rb") as file:
            while part := file.read(PART_BYTES):
                yield part

    def discard(self) -> None:
        if self.spool is not None:
            os.unlink(self.spool)


def digest_of(data: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(data)


def body_from(data: bytes) -> Body:
    return Body(digest_of(data), _small_compressor.compress(data))


def decompress(parts: Iterable[bytes]) -> Iterator[bytes]:
    """The body in bounded pieces, however well it compressed."""
    # Not `read_to_iter`, which overruns its buffer when a part is larger than it asked for.
    reader = zstandard.ZstdDecompressor().stream_reader(_PartReader(iter(parts)))  # type: ignore[arg-type]
    while piece := reader.read(1 << 18):
        yield piece


class _PartReader:
    def __init__(self, parts: Iterator[bytes]) -> None:
        self._parts = parts

    def read(self, size: int) -> bytes:
        return next(self._parts, b"")


class BodyWriter:
    """Builds a `Body` from a stream, in bounded memory."""

    def __init__(self, spool_folder: str | None) -> None:
        self._spool_folder = spool_folder
        self._hash = xxhash.xxh3_128()
        self._compressor = zstandard.ZstdCompressor(level=_LEVEL).compressobj()
        self._held = bytearray()
        self._file: IO[bytes] | None = None

    def write(self, chunk: bytes) -> None:
        self._hash.update(chunk)
        self._held += self._compressor.compress(chunk)
        if len(self._held) > PART_BYTES:
            if self._file is None:
                if self._spool_folder:
                    os.makedirs(self._spool_folder, exist_ok=True)
                self._file = tempfile.NamedTemporaryFile(dir=self._spool_folder, delete=False)  # noqa: SIM115
            self._file.write(self._held)
            self._held.clear()

    def finish(self) -> Body:
        self._held += self._compressor.flush()
        if self._file is None:
            return Body(self._hash.hexdigest(), bytes(self._held))
        with self._file:
            self._file.write(self._held)
        return Body(self._hash.hexdigest(), spool=self._file.name)

    def abandon(self) -> None:
        if self._file is not None:
            self._file.close()
            os.unlink(self._file.name)
