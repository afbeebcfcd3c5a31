"""Compact, plain encodings for what crosses pipes and rests in stores: MessagePack in a Zstandard frame."""

import threading
from typing import TypeVar

import msgspec
import zstandard

T = TypeVar("T")


class _Codecs(threading.local):
    def __init__(self) -> None:
        self.compress = zstandard.ZstdCompressor(level=1).compress
        self.decompress = zstandard.ZstdDecompressor().decompress


_codecs = _Codecs()
_encode = msgspec.msgpack.Encoder().encode


def pack(value: object) -> bytes:
    return _codecs.compress(_encode(value))


def unpack(packed: bytes, decoder: "msgspec.msgpack.Decoder[T]") -> T:
    return decoder.decode(_codecs.decompress(packed))


def clean_text(text: str) -> str:
    """Replace lone surrogates, which undecodable header bytes and file names leave and no encoder takes."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()
