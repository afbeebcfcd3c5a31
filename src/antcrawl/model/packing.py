"""The encoding of values that are sent between processes or stored: MessagePack in a Zstandard frame."""

import threading
from typing import TypeVar

import msgspec
import zstandard

T = TypeVar("T")

_WORTH_COMPRESSING, _WORTH_COMPRESSING_QUICKLY = 200, 1_000  # Below these sizes, it saves about a fifth at most.


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.compress_quickly = zstandard.ZstdCompressor(level=-4).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()
_encode = msgspec.msgpack.Encoder().encode


def pack(value: object, quickly: bool = False) -> bytes:
    """Encode and compress a value.

    `value` must encode as an array. A short one is left uncompressed, which `unpack` sees by its first byte.
    """
    encoded = _encode(value)
    if len(encoded) < (_WORTH_COMPRESSING_QUICKLY if quickly else _WORTH_COMPRESSING):
        return encoded
    packed = _codecs.compress_quickly(encoded) if quickly else _codecs.compress(encoded)
    return bytes(memoryview(packed))  # The compressor's own result keeps as much memory as its input.


def unpack(packed: bytes, decoder: "msgspec.msgpack.Decoder[T]") -> T:
    return decoder.decode(_codecs.decompress(packed) if packed.startswith(zstandard.FRAME_HEADER) else packed)


def clean_text(text: str) -> str:
    """Replace lone surrogates, which come from undecodable headers and file names and cannot be encoded."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
