"""A stored response body: one Zstandard frame, held in memory when small and in a spool file when large.

A body that was compressed against a template (see `templates`) begins with a skippable frame that holds its key.
"""

import contextlib
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from types import SimpleNamespace
from typing import IO, Any

import msgspec
import xxhash
import zstandard

from antcrawl.support.errors import StoreError

PART_BYTES = 1 << 20  # stores keep a body in parts of this size
LEVEL = 3
TEMPLATE_PREFIX = "t"  # A template's key begins so, which sorts it after every digest.
_PIECE_BYTES = 1 << 18
_SPOOL_SUFFIX = ".antcrawl-body"
_SKIPPABLE = b"\x50\x2a\x4d\x18"


class Body(msgspec.Struct, array_like=True, gc=False):
    digest: str
    data: bytes = b""
    spool: str | None = None
    template: "Body | None" = None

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


class _Codecs(threading.local):
    """Making one costs more than using it on a page, and no two threads may share one."""

    def __init__(self) -> None:
        self.compressor = lru_cache(lambda level: zstandard.ZstdCompressor(level=level))
        self.decompressor = lru_cache(maxsize=32)(_decompressor)


def digest_of(data: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(data)


def body_from(data: bytes, level: int = LEVEL) -> Body:
    return Body(digest_of(data), _codecs.compressor(level).compress(data))


def template_mark(key: str) -> bytes:
    return _SKIPPABLE + len(key).to_bytes(4, "little") + key.encode()


def decompress(parts: Iterable[bytes], parts_of: Callable[[str], Iterable[bytes]] = lambda key: ()) -> Iterator[bytes]:
    """Yield the body in pieces of bounded size. `parts_of` loads its template, if any: pass `Store.body`."""
    rest = iter(parts)
    first, template = next(rest, b""), b""
    if first.startswith(_SKIPPABLE):
        end = 8 + int.from_bytes(first[4:8], "little")
        key, first = first[8:end].decode(), first[end:]
        if not (template := b"".join(parts_of(key))):  # its text may be empty, if the pages before it were
            raise StoreError(f"the store is damaged: it lacks the template {key}")
    if first and 0 < zstandard.frame_content_size(first) <= _PIECE_BYTES:
        yield _codecs.decompressor(template).decompress(first)
        return
    # Not `read_to_iter`, which overruns its buffer when a part is larger than it asked for.
    frame = chain([first], rest)
    source: Any = SimpleNamespace(read=lambda size: next(frame, b""))
    reader = _decompressor(template).stream_reader(source)
    while piece := reader.read(_PIECE_BYTES):
        yield piece


def _decompressor(template: bytes) -> zstandard.ZstdDecompressor:
    """Make a decompressor for the bodies that have this stored template, which is empty for none."""
    if not template:
        return zstandard.ZstdDecompressor()
    text = b"".join(decompress([template]))
    return zstandard.ZstdDecompressor(zstandard.ZstdCompressionDict(text, dict_type=zstandard.DICT_TYPE_RAWCONTENT))


_codecs = _Codecs()


def spool_folder_of(store: str) -> str:
    """Return the folder through which large bodies reach a store's file. Raises `StoreError` if its name is taken."""
    folder = f"{store}-spool"
    if os.path.islink(folder) or (os.path.exists(folder) and not os.path.isdir(folder)):
        kind = "symbolic link" if os.path.islink(folder) else "file"
        raise StoreError(f"cannot write the store {store}: it needs the name {folder}, so move that {kind} away")
    return folder


def clear_spool(folder: str) -> None:
    """Delete the bodies that a run has left there, and the folder too unless it holds anything else."""
    with contextlib.suppress(OSError):
        for name in os.listdir(folder):
            if name.endswith(_SPOOL_SUFFIX):
                os.unlink(os.path.join(folder, name))
        os.rmdir(folder)


class BodyWriter:
    """Builds a `Body` from a stream, in bounded memory."""

    def __init__(self, spool_folder: str | None) -> None:
        self._spool_folder = spool_folder
        self._hash = xxhash.xxh3_128()
        self._compressor = zstandard.ZstdCompressor(level=LEVEL).compressobj()
        self._held = bytearray()
        self._file: IO[bytes] | None = None

    def write(self, chunk: bytes) -> None:
        self._hash.update(chunk)
        self._held += self._compressor.compress(chunk)
        if len(self._held) > PART_BYTES:
            if self._file is None:
                if self._spool_folder:
                    os.makedirs(self._spool_folder, exist_ok=True)
                import tempfile

                self._file = tempfile.NamedTemporaryFile(suffix=_SPOOL_SUFFIX, dir=self._spool_folder, delete=False)  # noqa: SIM115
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
