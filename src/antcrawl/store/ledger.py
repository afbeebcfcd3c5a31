"""A spider's published records, with the history of each, apart from the rows that the next round overwrites.

The entries are sorted by key, and kept in chunks among the bodies. One value lists the chunks, so replacing that value
publishes a round at once, with no transaction. A chunk is named by its content, so an unchanged one is not rewritten.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import msgspec

from antcrawl.model.body import body_from, decompress
from antcrawl.model.rows import Batch
from antcrawl.store.protocol import Store
from antcrawl.support.batches import batches
from antcrawl.support.errors import StoreError

_KEY = "ledger"
_ENTRIES_IN_A_CHUNK = 500
_QUICK_LEVEL = -1  # Every round reads all chunks, and writes most.


class Entry(msgspec.Struct, array_like=True, gc=False):
    key: bytes
    items: list[bytes]  # These are the records with that key, sorted. A removed entry keeps its last ones.
    label: str | None
    page: int  # This is a hash of the row that gave it.
    history: list[tuple[float, int]] = []  # Each change has its time and a digest of `items`, which is 0 for a removal.

    @property
    def exists(self) -> bool:
        return bool(self.history[-1][1])


class Download(NamedTuple):
    path: str
    digest: str


class Ledger(msgspec.Struct):
    chunks: list[str] = []
    retired: list[str] = []  # These chunks stay for one more round, since an export may be reading them.
    times: list[float] = []  # The rounds whose changes are still known were published then.
    horizon: float = 0.0  # The changes before this time are forgotten.
    began_at: float = 0.0  # This is when the first round was published.
    has_whole_round: bool = False
    is_of_present_round: bool = False  # No second round has begun, so it holds only earlier states of the first.
    files: list[str] = []  # These chunks have the path and the digest of each download.

    @classmethod
    def load(cls, store: Store) -> Self | None:
        saved = store.get_value(_KEY)
        return msgspec.convert(saved, cls) if saved else None

    def save(self, store: Store) -> None:
        store.set_value(_KEY, msgspec.to_builtins(self))

    def entries(self, store: Store) -> Iterator[Entry]:
        for chunk in _read(store, self.chunks):
            yield from msgspec.msgpack.decode(chunk, type=list[Entry])

    def downloads(self, store: Store) -> Iterator[Download]:
        for chunk in _read(store, self.files):
            yield from msgspec.msgpack.decode(chunk, type=list[Download])

    def bodies(self, store: Store) -> Iterator[str]:
        """Give the digests of all the bodies that it needs."""
        yield from (*self.chunks, *self.files, *self.retired)
        yield from (one.digest for one in self.downloads(store))

    def publish(
        self, store: Store, entries: Iterable[Entry], downloads: Iterable[Download], earlier: "Ledger | None"
    ) -> None:
        """Fill a new ledger, and put it in the place of the earlier one."""
        earlier = earlier or Ledger()
        stored = {*earlier.chunks, *earlier.files}
        self.chunks, self.files = list(_write(store, entries, stored)), list(_write(store, downloads, stored))
        used = {*self.chunks, *self.files}
        self.retired = sorted(stored - used)
        store.drop_bodies(set(earlier.retired) - stored - used)
        self.save(store)


def _read(store: Store, chunks: list[str]) -> Iterator[bytes]:
    for digest in chunks:
        if not (parts := list(store.body(digest))):
            raise StoreError(f"{store.label} has moved on by two rounds while it was read; try again")
        yield b"".join(decompress(parts))


def _write(store: Store, values: Iterable[Entry | Download], stored: set[str]) -> Iterator[str]:
    for some in batches(values, _ENTRIES_IN_A_CHUNK):
        body = body_from(msgspec.msgpack.encode(some), _QUICK_LEVEL)
        if body.digest not in stored:
            store.commit(Batch(templates=[body]))
        yield body.digest
