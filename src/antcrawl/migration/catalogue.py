"""The new site's pages in a temporary database, to be found by path, title, name or text."""

from array import array
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any
from weakref import finalize

import msgspec
import numpy as np

from antcrawl.index.spool import temporary_database
from antcrawl.migration.pages import Page, Reading, hashes_of, slug_of
from antcrawl.migration.paths import site_of
from antcrawl.migration.side import Side
from antcrawl.model.finding import MIN_SHARED
from antcrawl.model.urls import WEB_SCHEMES
from antcrawl.support.batches import batches

_SCHEMA = """
PRAGMA cache_size = -24000;
CREATE TABLE pages (id INTEGER PRIMARY KEY, path UNIQUE, content_id, name, slug, page);
CREATE TABLE texts (id INTEGER PRIMARY KEY, text);
CREATE TABLE reached (path PRIMARY KEY, is_unchanged) WITHOUT ROWID;
"""
_SELECT = "SELECT id, page, text FROM pages LEFT JOIN texts USING (id) WHERE"
_INDEXED_HASHES = 16
_MOST_SHARING = 64  # A hash that more pages have names none of them.
_MOST_BY_TEXT, _MOST_BY_NAME = 24, 8
_BY_KEYS = " UNION ALL ".join(
    f"SELECT id FROM (SELECT id FROM pages WHERE {column} = ? LIMIT {_MOST_BY_NAME})"
    for column in ("content_id", "name", "slug")
)
_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(Page).decode


class Catalogue:
    def __init__(self, side: Side, reading: Reading, tick: Callable[[], None]) -> None:
        """`tick` is called for each page that is read."""
        self.side, self._reading, self._tick = side, reading, tick
        self._db = temporary_database(_SCHEMA)
        finalize(self, self._db.close)
        self.canonical_sites: set[str] = set()
        for pages in batches(reading.pages(side)):
            rows = [(page.path, page.content_id, page.name, slug_of(page.path), _encode(page)) for page in pages]
            self._db.executemany("INSERT OR IGNORE INTO pages VALUES (NULL, ?, ?, ?, ?, ?)", rows)
            for page in pages:
                tick()
                if page.canonical and page.canonical.startswith(WEB_SCHEMES):
                    self.canonical_sites.add(site_of(page.canonical))
        self._db.execute("CREATE INDEX by_content ON pages (content_id)")
        repeated = "SELECT content_id, count(*) FROM pages WHERE path NOT LIKE '%?%' GROUP BY 1 HAVING count(*) >= ?"
        self.repeated: dict[int, int] = dict(self._db.execute(repeated, (MIN_SHARED,)))  # URLs by their one content
        self.count, self.distinct = self._db.execute(
            "SELECT count(*), count(DISTINCT content_id) FROM pages"
        ).fetchone()

    def at(self, path: str) -> Page | None:
        return next(self._pages("path = ?", path), None)

    def text_of(self, page: Page) -> bytes:
        """Give a page's own text, which is read from its body only once."""
        if page.text is None:
            text = self._reading.own_text(self.side, page)
            self._db.execute("INSERT OR IGNORE INTO texts SELECT id, ? FROM pages WHERE path = ?", (text, page.path))
        return page.text or b""

    def count_of(self, content_id: int) -> int:
        """Count the URLs that have this content, up to a few."""
        query = "SELECT count(*) FROM (SELECT 1 FROM pages WHERE content_id = ? LIMIT 3)"
        return int(self._db.execute(query, (content_id,)).fetchone()[0])

    def mark_reached(self, path: str, is_unchanged: bool) -> None:
        """Note that an old URL leads to a page. One that is unchanged is left out of the search by text."""
        self._db.execute(
            f"INSERT OR {'REPLACE' if is_unchanged else 'IGNORE'} INTO reached VALUES (?, ?)", (path, is_unchanged)
        )

    def unreached(self) -> Iterator[Page]:
        return self._pages("path NOT IN (SELECT path FROM reached)")

    def candidates(self, old: Page) -> list[Page]:
        """Find the few pages that may have an old page's content."""
        ids = self._by_text(old.text or b"")
        slug = slug_of(old.path)
        keys = old.content_id or None, (old.name if old.is_known else slug) or None, slug or None
        ids.update(number for (number,) in self._db.execute(_BY_KEYS, keys))
        return list(self._pages(f"id IN ({', '.join('?' * len(ids))})", *ids))

    def _by_text(self, text: bytes) -> set[int]:
        """Give the ids of the pages that share at least half as many hashes with the text as any does."""
        hashes, ids = self._text_index
        wanted = np.array(hashes_of(text)[: 2 * _INDEXED_HASHES], np.uint32)
        spans = zip(hashes.searchsorted(wanted).tolist(), hashes.searchsorted(wanted, "right").tolist(), strict=True)
        if not (found := [ids[start:end] for start, end in spans if 0 < end - start <= _MOST_SHARING]):
            return set()
        numbers, counts = np.unique(np.concatenate(found), return_counts=True)
        best = np.flatnonzero(2 * counts >= counts.max())
        return set(numbers[best[np.argsort(-counts[best], kind="stable")[:_MOST_BY_TEXT]]].tolist())

    @cached_property
    def _text_index(self) -> tuple[Any, Any]:
        """Each page's first hashes, sorted, and beside them the pages' ids."""
        self._db.execute("CREATE INDEX by_name ON pages (name)")
        self._db.execute("CREATE INDEX by_slug ON pages (slug)")
        keys, last = array("Q"), 0
        changed = (
            f"{_SELECT} id > ? AND path NOT IN (SELECT path FROM reached WHERE is_unchanged) ORDER BY id LIMIT 500"
        )
        while rows := self._db.execute(changed, (last,)).fetchall():
            for last, data, text in rows:
                hashes = hashes_of(text or self.text_of(_decode(data)))
                keys.extend([one << 32 | last for one in hashes[:_INDEXED_HASHES]])
                self._tick()
        index = np.frombuffer(keys, np.uint64) if keys else np.zeros(0, np.uint64)
        index.sort()
        return (index >> np.uint64(32)).astype(np.uint32), index.astype(np.uint32)

    def _pages(self, condition: str, *values: object) -> Iterator[Page]:
        for _, data, text in self._db.execute(f"{_SELECT} {condition}", values):
            page = _decode(data)
            page.text = page.text if text is None else text
            yield page
