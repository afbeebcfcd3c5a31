"""Pages of one site are much alike, so a store file compresses them again with dictionaries learnt from its own.

A frame names its dictionary, and a frame that names none is as the engine made it. Nothing outside the store sees the
difference. Dictionaries are learnt anew now and then, because a crawl moves on to other sections and sites.
"""

import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator
from functools import lru_cache

import zstandard

from antcrawl.model.body import Body
from antcrawl.model.errors import StoreError

_MAX_BYTES = 512 << 10  # a larger value is its own best dictionary
_SAMPLES, _SAMPLE_BYTES = 100, 30_000
_LEARN_EVERY = 1_000
_DICTIONARY_BYTES = 64 << 10
_FIRST_ID = 32_768  # lower ones are reserved by the format


class _Shrinker:
    """For one kind of value."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._samples: deque[bytes] = deque(maxlen=_SAMPLES)
        self._until_learning = _SAMPLES
        self._compressor: zstandard.ZstdCompressor | None = None
        self._decompress = zstandard.ZstdDecompressor().decompress

    def shrink(self, value: bytes) -> bytes:
        is_frame = value.startswith(zstandard.FRAME_HEADER)
        if is_frame and not 0 < zstandard.frame_content_size(value) <= _MAX_BYTES:
            return value
        plain = self._decompress(value) if is_frame else value
        self._samples.append(plain[:_SAMPLE_BYTES])
        self._until_learning -= 1
        return min(value, self._compressor.compress(plain), key=len) if self._compressor else value

    def learn_if_due(self) -> None:
        """Call this between transactions: a dictionary must not be used unless it is sure to be kept."""
        if self._until_learning > 0:
            return
        self._until_learning = _LEARN_EVERY
        number = self._db.execute(f"SELECT coalesce(max(id) + 1, {_FIRST_ID}) FROM dictionaries").fetchone()[0]
        try:
            learnt = zstandard.train_dictionary(_DICTIONARY_BYTES, list(self._samples), k=1000, d=8, dict_id=number)
        except zstandard.ZstdError:  # too little to learn from
            return
        self._db.execute("INSERT INTO dictionaries VALUES (?, ?)", (number, zstandard.compress(learnt.as_bytes())))
        self._compressor = zstandard.ZstdCompressor(level=3, dict_data=learnt)


class Dictionaries:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self._decompressor = lru_cache(maxsize=32)(self._load)
        self._reframe = zstandard.ZstdCompressor(level=-20).compress
        self._bodies = _Shrinker(db)
        self._columns = [_Shrinker(db) for _ in range(4)]  # the result, links, anchors and places

    def learn_if_due(self) -> None:
        for shrinker in (self._bodies, *self._columns):
            shrinker.learn_if_due()

    def shrink_row(self, values: Iterable[bytes | None]) -> list[bytes | None]:
        return [value and column.shrink(value) for column, value in zip(self._columns, values, strict=True)]

    def shrink_body(self, body: Body) -> Iterator[bytes]:
        if 0 < len(body.data) <= _MAX_BYTES:
            yield self._bodies.shrink(body.data)
        else:
            yield from body.parts()

    def expand(self, value: bytes) -> bytes:
        """The value in a form that needs no dictionary."""
        if not value.startswith(zstandard.FRAME_HEADER):
            return value
        try:
            number = zstandard.get_frame_parameters(value).dict_id
            return self._decompressor(number).decompress(value) if number else value
        except (zstandard.ZstdError, sqlite3.Error) as error:
            raise StoreError(f"the store is damaged: {error}") from error

    def expand_body(self, first_part: bytes) -> bytes:
        plain = self.expand(first_part)
        return first_part if plain is first_part else self._reframe(plain)

    def _load(self, number: int) -> zstandard.ZstdDecompressor:
        row = self._db.execute("SELECT data FROM dictionaries WHERE id = ?", (number,)).fetchone()
        if row is None:
            raise zstandard.ZstdError(f"dictionary {number} is missing")
        return zstandard.ZstdDecompressor(dict_data=zstandard.ZstdCompressionDict(zstandard.decompress(row[0])))
