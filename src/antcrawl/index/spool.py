"""Keeps a large report's places and findings in temporary files, since each of a million pages may have one."""

import heapq
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from operator import attrgetter
from typing import Any, TypeVar, cast
from weakref import finalize

import msgspec

from antcrawl.model.finding import Finding, Source, source_order
from antcrawl.model.packing import pack, unpack
from antcrawl.model.report import Link
from antcrawl.support.batches import batches
from antcrawl.support.errors import StoreError

_MAX_HELD = 25_000
_MAX_HELD_FINDINGS = 10_000
_FINDINGS_IN_A_BLOCK = 25  # A reader holds one block of each sorted run.
_FEW = 5  # This many places take about as much memory as their link.
_PLACES = """CREATE TABLE places (link, rank, page, line, col, number, source,
    PRIMARY KEY (link, rank, page, line, col, number)) WITHOUT ROWID"""
_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(Source).decode
_FINDINGS = msgspec.msgpack.Decoder(list[Finding])
_BY_IDENTITY = attrgetter("identity")

_T = TypeVar("_T")
_Key = Callable[[Finding], Any]


class _Spilled(Sequence[_T]):
    """Stands in for a list on the command line. It can only be read, and quickly only from its start."""

    count_on_disk = 0

    def __len__(self) -> int:
        return self.count_on_disk

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return list(islice(self, *index.indices(len(self))))
        return next(islice(self, range(len(self))[index], None))


class FindingSpool(_Spilled[Finding]):
    """Gathers findings, and gives them back sorted. Unless `may_spill`, they all stay in memory.

    On disk they are sorted runs in one file, which each reader merges. A change to one that was read there is lost.
    """

    def __init__(self, may_spill: bool, key: _Key = _BY_IDENTITY, room: int = 1) -> None:
        self.may_spill, self._key, self._room = may_spill, key, room
        self._held: list[Finding] = []
        self._weight = 0  # This counts the places of those.
        self._runs: list[tuple[int, int]] = []  # Each is where its blocks start and end.

    def add(self, finding: Finding) -> None:
        self._held.append(finding)
        self._weight += len(finding.sources) or 1
        if self.may_spill and self._weight >= _MAX_HELD_FINDINGS * self._room:
            self._spill()

    def hand_over(self) -> list[Finding]:
        if not self._runs:
            return sorted(self._held, key=self._key)
        self._spill()
        return cast(list[Finding], self)

    def _spill(self) -> None:
        import tempfile  # A small check never spools, and is spared the import.

        with temporary_file_errors():
            if not self._runs:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115
                finalize(self, self._file.close)
            start = self._file.tell()
            for block in map(pack, batches(sorted(self._held, key=self._key), _FINDINGS_IN_A_BLOCK)):
                self._file.write(len(block).to_bytes(4) + block)
            self._file.flush()
        self._runs.append((start, self._file.tell()))
        self.count_on_disk, self._weight = self.count_on_disk + len(self._held), 0
        self._held.clear()

    def __iter__(self) -> Iterator[Finding]:
        return iter(heapq.merge(*(self._read(*run) for run in self._runs), key=self._key))

    def _read(self, at: int, end: int) -> Iterator[Finding]:
        while at < end:
            self._file.seek(at)
            block = self._file.read(int.from_bytes(self._file.read(4)))
            at += 4 + len(block)
            yield from unpack(block, _FINDINGS)


def sorted_like(model: Sequence[Finding], findings: Iterable[Finding], key: _Key = _BY_IDENTITY) -> list[Finding]:
    """Sort findings, on disk if `model` is there. Filters and formats use this where they would make a list."""
    spool = FindingSpool(isinstance(model, _Spilled), key)
    for finding in findings:
        spool.add(finding)
    return spool.hand_over()


class SourceSpool:
    """Gathers places, and gives each link its own in order. Unless `may_spill`, they all stay in memory."""

    def __init__(self, may_spill: bool, room: int = 1) -> None:
        """With more `room`, so many times as many are held before they spill."""
        self.may_spill, self.room = may_spill, room
        self._held: list[tuple[Link, Source]] = []
        self._counts: Counter[int] = Counter()  # These count the places on disk, by the id of their link.
        self._spilled = 0
        self._db: sqlite3.Connection | None = None

    def add(self, link: Link, source: Source) -> None:
        self._held.append((link, source))
        if self.may_spill and len(self._held) >= _MAX_HELD * self.room:
            self._spill()

    def take(self) -> list[tuple[Link, Source]]:
        """Give away the places that are held, for another spool to keep."""
        taken, self._held = self._held, []
        return taken

    def hand_over(self, links: list[Link]) -> None:
        if self._db:
            self._spill()
            for link in links:
                if count := self._counts.get(id(link)):
                    spilled = _SpilledSources(self, id(link), count)
                    link.sources = cast(list[Source], spilled) if count > _FEW else list(spilled)
            return
        for link, source in self._held:
            link.sources.append(source)
        for link in links:
            link.sources.sort(key=source_order)

    def read(self, link: int) -> Iterator[Source]:
        assert self._db
        with temporary_file_errors():
            query = "SELECT source FROM places WHERE link = ? ORDER BY rank, page, line, col, number"
            yield from (_decode(source) for (source,) in self._db.execute(query, (link,)))

    def _spill(self) -> None:
        rows = (
            (id(link), *source_order(source), number, _encode(source))
            for number, (link, source) in enumerate(self._held, self._spilled)
        )
        with temporary_file_errors():
            if self._db is None:
                self._db = temporary_database(_PLACES)
                finalize(self, self._db.close)
            self._db.executemany("INSERT INTO places VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
        self._counts.update(id(link) for link, _ in self._held)
        self._spilled += len(self._held)
        self._held.clear()


class _SpilledSources(_Spilled[Source]):
    def __init__(self, spool: SourceSpool, link: int, count: int) -> None:
        self._spool, self._link, self.count_on_disk = spool, link, count
        self.first: list[Source] = []  # These stand in for as many on disk.

    def __iter__(self) -> Iterator[Source]:
        return chain(self.first, islice(self._spool.read(self._link), len(self.first), None))


def replace_first(link: Link, sources: list[Source]) -> None:
    """Put these in place of as many of the link's first sources, wherever those are kept."""
    kept: Sequence[Source] = link.sources
    if isinstance(kept, _SpilledSources):
        kept.first = sources
    else:
        link.sources[: len(sources)] = sources


class PageNumbers:
    """Numbers pages in the order in which they are first named."""

    def __init__(self) -> None:
        self._held: dict[str, int] = {}
        self._db: sqlite3.Connection | None = None

    def of(self, page: str) -> int:
        if page in self._held or len(self._held) < _MAX_HELD:
            return self._held.setdefault(page, len(self._held))
        with temporary_file_errors():
            self._db = self._db or temporary_database("CREATE TABLE pages (page UNIQUE)")
            if row := self._db.execute("SELECT rowid FROM pages WHERE page = ?", (page,)).fetchone():
                return len(self._held) + int(row[0]) - 1
            return len(self._held) + (self._db.execute("INSERT INTO pages VALUES (?)", (page,)).lastrowid or 0) - 1

    def drain(self) -> Iterator[str]:
        """The pages by number. Nothing can be numbered afterwards."""
        yield from self._held
        if self._db:
            with temporary_file_errors(), closing(self._db):
                yield from (page for (page,) in self._db.execute("SELECT page FROM pages ORDER BY rowid"))


def temporary_database(schema: str) -> sqlite3.Connection:
    db = sqlite3.connect("", check_same_thread=False)
    db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -4000; {schema}")
    return db


@contextmanager
def temporary_file_errors() -> Iterator[None]:
    try:
        yield
    except (sqlite3.Error, OSError) as error:
        raise StoreError(f"cannot write a temporary file: {error}") from error
