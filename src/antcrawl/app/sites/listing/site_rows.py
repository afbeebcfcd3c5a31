"""Writes a listing's URLs, its pages, and the links that the report does not list.

A URL's id is its position in the store's scan, so it stays when rows are added. Each has a mark that changes with its
row, and an update writes only the rows whose marks differ.
"""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import msgspec
import numpy as np

from antcrawl.app.sites.listing.schema import (
    ADD_LINK,
    Array,
    folded,
    key_of,
    link_row,
    load_array,
    save_array,
    set_column,
    words_of,
)
from antcrawl.index.destinations import Destination
from antcrawl.index.graph import StoredGraph, pagerank
from antcrawl.index.index import Index
from antcrawl.index.pages import IndexedPage, NotKeptError
from antcrawl.index.places import places_of
from antcrawl.model import links as kinds
from antcrawl.model import need
from antcrawl.model.faults import from_old_url
from antcrawl.model.links import unpack_targets
from antcrawl.model.report import Link
from antcrawl.model.result import Result
from antcrawl.model.rows import Record
from antcrawl.model.urls import folder_of
from antcrawl.support.batches import batches

_INDEX_FILES = ("/index.html", "/index.htm", "/index.php")
_TABLES = ("urls", "links", "pages", "onward")
_TARGETS_AT_ONCE = 4_096
_ID_BITS = 27  # Two ids and a link's kind are sorted as one number.
_ADD_PAGE = "INSERT INTO pages VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0.0, 0, 0, NULL, ?, ?, ?)"
_encode = msgspec.msgpack.Encoder(enc_hook=int).encode  # MongoDB gives large numbers as a subclass of int.


class UrlRows:
    """Writes what a listing has of single rows."""

    def __init__(self, db: sqlite3.Connection, index: Index) -> None:
        self._db, self._index = db, index

    def replace(self, rows: dict[int, Record]) -> None:
        db = self._db
        for table in _TABLES:
            db.execute(f"DELETE FROM {table} WHERE id IN ({', '.join(map(str, rows))})")
        db.executemany("INSERT INTO urls VALUES (?, ?)", ((at, row.url) for at, row in rows.items() if row.needs))
        results = ((at, result) for at, row in rows.items() if (result := row.current))
        onward = ((at, url.partition("#")[0]) for at, one in results if (url := one.location or one.forwards_to))
        db.executemany("INSERT INTO onward VALUES (?, ?)", onward)
        linked = {at: row for at, row in rows.items() if row.needs & need.LINKED and not from_old_url(row.url)[1]}
        links = zip(linked, map(self._plain_link, self._index.destinations.of(linked.values())), strict=True)
        # A failure is either listed by the report, or one that no page holds any more.
        db.executemany(ADD_LINK, [link_row(at, at, link) for at, link in links if not link.is_finding])
        db.executemany(_ADD_PAGE, filter(None, map(self._page_row, rows, rows.values())))

    def _plain_link(self, end: Destination) -> Link:
        (verdict, reason, message, _), url, result = end.judgement, end.first.url, end.last.current
        status = result.status if result and not self._index.plan.mount_of(end.url) else None
        return Link(url, verdict, reason, status, message, end.url if end.url != url else None)

    def _page_row(self, page: int, row: Record) -> tuple[object, ...] | None:
        if (result := self._page_result(row)) is None:
            return None
        depth = row.depth if self._index.profile.defers_links else None  # Otherwise the links tell it.
        facts = (result.title, result.status, depth, result.size, result.elapsed)
        why_not: str | None
        try:
            why_not = IndexedPage(self._index.store, self._index.plan, row, result).why_not_indexable
        except NotKeptError:  # A check by an earlier release did not note it.
            why_not = "unknown"
        words = words_of(row.url, result.title)
        return (page, row.url, folder_of(row.url), *facts, page, words, why_not or "indexable")

    def _page_result(self, row: Record) -> Result | None:
        """Give the row's result if it is listed as a page."""
        result = row.result if self._index.profile.keeps_copies and row.refusal is None else row.current
        return result if result and result.is_page and row.needs & need.LINKS else None


class SiteRows(UrlRows):
    """Writes the rows as it scans the store, which making it does. Call `finish` once the report is known."""

    def __init__(self, db: sqlite3.Connection, index: Index, graph: StoredGraph) -> None:
        super().__init__(db, index)
        self.ids: dict[str, int] = {}
        self.urls: list[str] = []  # by id
        self.changed: set[int] = set()  # since the last listing
        self.statuses: Counter[int] = Counter()
        self._graph = graph
        self._marks: list[int] = []
        self._keys: list[int] = []  # These stand for the URLs, or are 0 for rows that the run has not reached.
        self._earlier_marks = load_array(db, "marks").tolist()
        self._were_listed = set(load_array(db, "listed").tolist())
        self._redirects: dict[int, str] = {}  # This has where each one ends.
        self._index_files: dict[str, str] = {}  # This has the folder that each one stands for.
        self._documents: list[int] = []  # These may hold links, but are no pages.
        self._contents: list[tuple[int, str | None, str | None]] = []
        for rows in batches(index.store.scan()):
            self._add(rows)
        graph.finish(self._unchanged_links())
        for table in _TABLES:  # An older copy of the store may have been put back.
            db.execute(f"DELETE FROM {table} WHERE id >= ?", [len(self.urls)])

    def id_of(self, url: str) -> int:
        """Give a URL's id, or a new one if a running crawl has added it since the scan."""
        if url not in self.ids:
            self.ids[url] = len(self.urls)
            self.urls.append(url)
            self._db.execute("INSERT OR REPLACE INTO urls VALUES (?, ?)", (self.ids[url], url))
        return self.ids[url]

    def _add(self, rows: list[Record]) -> None:
        redirects = (row for row in rows if (result := row.current) and result.location is not None)
        ends = {end.first.url: end for end in self._index.destinations.of(redirects)}
        stale = {}
        for at, row in enumerate(rows, len(self.urls)):
            self.urls.append(row.url)
            self._keys.append(key_of(row.url) if row.needs else 0)
            self._marks.append(mark := key_of(_encode((row, ends.get(row.url)))))
            if at >= len(self._earlier_marks) or mark != self._earlier_marks[at]:
                self.changed.add(at)
            if at in self.changed or at in self._were_listed:
                stale[at] = row
            if row.needs:  # Else it is left over from an earlier run.
                self._note(at, row, ends.get(row.url))
        read = [row.url for at, row in stale.items() if at in self.changed and row.needs & need.READS]
        with_links = self._index.store.records(read, ["links"])
        self._graph.add([with_links.get(row.url, row) for row in rows])
        self.replace(stale)
        self._note_index_files([row for row in rows if row.needs and row.url.endswith(_INDEX_FILES)])

    def _unchanged_links(self) -> Iterator[Array]:
        """Give the links of the rows that have not changed. The last listing has them, but for those to new rows."""
        db, keys = self._db, np.array(self._keys, np.int64)
        earlier = load_array(db, "keys")
        save_array(db, "keys", keys)
        if not len(earlier):
            return
        is_same, is_unchanged = np.zeros((2, len(keys) + len(earlier)), bool)
        is_same[: len(keys)] = keys == np.pad(earlier, (0, len(keys)))[: len(keys)]
        is_unchanged[list(set(self.ids.values()).difference(self.changed, self._redirects))] = True
        starts = load_array(db, "in_links_starts")
        for first in range(0, len(earlier), _TARGETS_AT_ONCE):
            bounds = starts[first : first + _TARGETS_AT_ONCE + 1]
            sources, uses = (load_array(db, name, *bounds[[0, -1]].tolist()) for name in ("in_links", "in_links_kinds"))
            targets = np.repeat(np.arange(first, first + len(bounds) - 1), np.diff(bounds))
            yield np.array((sources, targets, uses), np.int32).compress(is_unchanged[sources] & is_same[targets], 1)
        new = {url for url, at in self.ids.items() if not is_same[at]}
        for row in self._index.store.scan(["links"]) if new else ():
            at = self.ids.get(row.url, -1)
            if is_unchanged[at] and row.links and row.needs & need.READS and not row.refusal:
                links = unpack_targets(row.links)
                for url in new.intersection(links.targets):
                    yield np.array([[at], [self.ids[url]], [links.kinds[links.targets.index(url)]]], np.int32)

    def _note(self, at: int, row: Record, end: Destination | None) -> None:
        self.ids[row.url] = at
        if result := row.current:
            self.statuses[(result.status or 0) // 100] += 1
        if row.result and row.result.location:
            self._redirects[at] = end.url if end else row.url
        elif row.needs & need.READS and not (row.result and row.result.is_page):
            self._documents.append(at)
        if page := self._page_result(row):
            self._contents.append((at, page.duplicate_of, page.digest))

    def _note_index_files(self, files: list[Record]) -> None:
        """Take `guide/index.html` for `guide/` if the two gave the same answer."""
        folders = {row.url: row.url.rpartition("/")[0] + "/" for row in files}
        found = self._index.store.records(set(folders.values())) if files else {}
        for row in files:
            if (answer := _answer_of(row)) and answer == _answer_of(found.get(folders[row.url])):
                self._index_files[row.url] = folders[row.url]

    def finish(self, listed_links: Iterable[Link], is_hasty: bool) -> None:
        """Take out the links that the report lists, and fill in the columns that depend on other rows.

        With `is_hasty`, it leaves out the slow ones: depths, ranks, and the texts of the links that work.
        """
        db, graph = self._db, self._graph
        listed = sorted(self.ids[link.key] for link in listed_links if link.key in self.ids)
        db.executemany("DELETE FROM links WHERE id = ?", zip(listed))
        save_array(db, "listed", np.array(listed, np.int64))
        save_array(db, "marks", np.array(self._marks, np.int64))
        starts, holders = self._save_reversed("in_links", self._links_not_from(self._redirects))
        counts, first_holders = np.diff(starts), np.full(len(self.urls), -1)
        first_holders[counts > 0] = holders[starts[:-1][counts > 0]]
        del holders
        set_column(db, "links", "pages", counts.tolist())
        landings = self._landings()
        starts, _ = self._save_reversed("arrivals", self._arrivals(landings))
        set_column(db, "pages", "in_links", np.diff(starts)[landings].tolist())
        set_column(db, "pages", "landing", landings.tolist())
        set_column(db, "pages", "original", self._originals())
        if is_hasty:
            return
        self._set_texts(first_holders, set(listed))
        if not self._index.profile.defers_links:
            depths = [self._index.clicks.shown_for(row) for row in self._index.store.scan()]
            set_column(db, "pages", "depth", depths)
        importance = np.zeros(len(self.urls), np.float32)  # Further digits depend on the order of the links.
        importance[np.flatnonzero(graph.page_numbers >= 0)] = pagerank(graph, holds_edges=True)
        set_column(db, "pages", "importance", importance.tolist())

    def _links_not_from(self, rows: Iterable[int]) -> Iterator[Array]:
        counts = np.ones(len(self.urls), bool)
        counts[list(rows)] = False
        return (links.compress(counts[links[0]] & (links[2] != kinds.UNUSED), 1) for links in self._graph.links())

    def _arrivals(self, landings: Array) -> Iterator[tuple[Array, Array, int]]:
        for sources, targets, _ in self._links_not_from([*self._redirects, *self._documents]):
            kept = (ends := landings[targets]) != landings[sources]
            yield sources[kept], ends[kept], 0

    def _save_reversed(self, name: str, links: Iterable[Array | tuple[Array, Array, int]]) -> tuple[Array, Array]:
        """Save the pages that hold each URL, and return where each URL's pages start, and all those pages."""
        buffer = bytearray()
        for sources, targets, uses in links:
            buffer += ((targets.astype(np.int64) << _ID_BITS | sources) << 8 | uses).tobytes()
        packed = np.frombuffer(buffer, np.int64)
        packed.sort()
        if len(repeated := np.flatnonzero(packed[1:] == packed[:-1])):
            packed = np.delete(packed, repeated)
        if name == "in_links":
            save_array(self._db, "in_links_kinds", packed.astype(np.uint8))
        packed >>= 8
        starts = packed.searchsorted(np.arange(len(self.urls) + 1, dtype=np.int64) << _ID_BITS)
        packed &= (1 << _ID_BITS) - 1
        save_array(self._db, name, pages := packed.astype(np.int32))
        save_array(self._db, f"{name}_starts", starts)
        return starts, pages

    def _landings(self) -> Array:
        """Give the page that each link lands on: past its redirects, and with an index file taken for its folder."""
        landings, files = np.arange(len(self.urls), dtype=np.int32), self._index_files
        for at, end in (*((self.ids[url], url) for url in files), *self._redirects.items()):
            landings[at] = self.ids.get(files.get(end, end), at)
        return landings

    def _originals(self) -> list[int | None]:
        """Give the page that each duplicate repeats."""
        originals: list[int | None] = [None] * len(self.urls)
        by_digest: dict[str, int] = {}
        for page, duplicate_of, digest in self._contents:
            original = self.ids.get(duplicate_of or "")
            if original is None and digest:
                original = by_digest.setdefault(digest, page)
            originals[page] = None if original == page else original
        return originals

    def _set_texts(self, first_holders: Array, listed: set[int]) -> None:
        """Let a search find each link that works by its texts on its first page. Reading every page takes too long."""
        earlier = dict(enumerate(load_array(self._db, "first_holders").tolist()))
        save_array(self._db, "first_holders", first_holders)
        rewritten, texts = self.changed | self._were_listed, dict[str, set[str]]()
        by_page: defaultdict[str, set[str]] = defaultdict(set)
        for link, page in enumerate(first_holders.tolist()):
            is_due = link in rewritten or page in self.changed or page != earlier.get(link)
            if is_due and link not in listed and (url := self.urls[link]) in self.ids:
                texts[url] = set()
                if page >= 0:
                    by_page[self.urls[page]].add(url)
        for _, url, place in places_of(self._index.store, self._index.plan, by_page):
            texts[url].add(place.text)
        rows = ((folded(["", *sorted(found)]), self.ids[url]) for url, found in texts.items())
        self._db.executemany("UPDATE links SET words = substr(words, 1, stem) || ? WHERE id = ?", rows)


def _answer_of(row: Record | None) -> tuple[object, ...] | None:
    result = row.current if row else None
    return (result.digest, result.size, result.title) if result and result.is_page else None
