"""The places of the links that a report lists.

A link in a footer may be on a million pages, and a crawl has to parse a page again to find its places. So a listing
has the places on each link's first pages, and only names the others. A view reads those when it shows them.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import groupby, islice
from typing import Any

import numpy as np

from antcrawl.app.reporting import suggest_fixes
from antcrawl.app.sites.fault_history import PAGES_KEPT
from antcrawl.app.sites.listing.schema import MOST_QUOTED, Array, add_indexes, folded, folders_above, key_of
from antcrawl.app.sites.listing.site_rows import SiteRows
from antcrawl.extract.resolver import serialize_fragment
from antcrawl.filters.unproven import Unproven
from antcrawl.index.addresses import page_name
from antcrawl.index.index import Index
from antcrawl.index.places import PlaceGatherer, places_of, source_at
from antcrawl.model.evidence import in_words
from antcrawl.model.faults import link_key
from antcrawl.model.finding import Source
from antcrawl.model.links import Links, Place, unpack_links
from antcrawl.model.plan import Plan
from antcrawl.model.report import Link, ReportData, Summary
from antcrawl.model.rows import Record
from antcrawl.model.urls import folder_of
from antcrawl.store.protocol import ReadableStore, Store

FEW_QUOTED = 10  # A hasty build quotes a link on so many pages, which fill its screen.
_HELD_IN = """SELECT 1 FROM urls CROSS JOIN sources ON link = ? AND page = id
    WHERE url >= ? AND url < ? || char(1114111) LIMIT 1"""
_QUOTED = "SELECT link, page, line, col, element, raw, text, part FROM sources WHERE element IS NOT NULL"


class FirstPlaces(PlaceGatherer):
    """Quotes each link on its first pages. What the last listing quoted from a page that is unchanged is reused."""

    def __init__(self, db: sqlite3.Connection, index: Index, site: SiteRows, is_hasty: bool) -> None:
        super().__init__(index.store, index.plan)
        self._listing, self._site, self._index = db, site, index
        self._most = FEW_QUOTED if is_hasty else MOST_QUOTED
        self._holders: defaultdict[str, list[int]] = defaultdict(list)  # by `Link.key`
        self._ids: dict[str, int] = {}  # of the quoted pages, by name
        self._due: set[tuple[str, str]] = set()  # These links are to be read from the pages with these names.
        self._earlier: defaultdict[tuple[int, int], list[list[Any]]] = defaultdict(list)
        for link, page, *place in db.execute(_QUOTED):
            if page not in site.changed:
                self._earlier[link, page].append(place)

    def expects_most_pages(self, listed: Collection[str]) -> bool:
        return False

    def quote_targets(self, pages: Mapping[str, tuple[Record, Links]], listed: Mapping[str, Link]) -> None:
        super().quote_targets({url: pages[url] for url in self._pages_due(targets_held(pages, listed))}, listed)

    def quote_fragments(self, pages: Collection[str], listed: Mapping[str, Mapping[str, Link]]) -> None:
        super().quote_fragments(self._pages_due(fragments_held(self._store, pages, listed)), listed)

    def _pages_due(self, held: Mapping[str, Iterable[Link]]) -> set[str]:
        """Note which links each page holds, and return the pages that have to be read."""
        self._due, due = set(), set()
        for url, links in held.items():
            page = self._site.id_of(url)
            for link in links:
                (holders := self._holders[link.key]).append(page)
                if len(holders) > self._most:
                    continue
                self._ids[name := page_name(self._plan, url)] = page
                if earlier := self._earlier.pop((key_of(link.key), page), None):
                    for place in earlier:
                        super().add(link, Source(name, *place))
                else:
                    self._due.add((link.key, name))
                    due.add(url)
        return due

    def add(self, link: Link, source: Source) -> None:
        if (link.key, source.page) in self._due:
            super().add(link, source)

    def save(self, links: list[Link]) -> None:
        """Write the places with their fixes. Each link's `sources` become those that the listing's report keeps."""
        db, writer = self._listing, PlaceWriter(self._listing, self._site.urls.__getitem__)
        db.execute("DELETE FROM sources WHERE element IS NOT NULL")
        db.execute("DELETE FROM folder_links")
        keys = {key_of(link.key) for link in links}
        for key in [key for (key,) in db.execute("SELECT link FROM holders") if key not in keys]:
            forget(db, key)
        db.execute("UPDATE holders SET texts = '', pages = x''")
        for link, fixed in zip(links, with_fixes(links, self._index), strict=True):
            pages = np.array(sorted(set(self._holders[link.key])), np.int32)
            writer.write(fixed, self._ids, pages)
            firsts = (next(places) for _, places in groupby(link.sources, lambda source: source.page))
            is_file = bool(self._plan.mounts)  # The filters judge a file's link by how it is written.
            link.sources = list(islice(firsts, PAGES_KEPT)) if is_file else writer.first_pages(pages, self._plan)
        add_indexes(db, "sources")


class PlaceWriter:
    """Writes a link's places, and the pages and folders that hold it."""

    def __init__(self, db: sqlite3.Connection, url_of: Callable[[int], str]) -> None:
        self._db, self._url_of = db, url_of
        self._folder_of = cache(lambda page: folder_of(url_of(page)))

    def write(self, link: Link, ids: Mapping[str, int], pages: Array, kept: Iterable[int] = ()) -> None:
        """`ids` has the pages of its `sources` by name. Of the sorted `pages`, those `kept` are quoted already."""
        db, key = self._db, key_of(link.key)
        query = "SELECT texts, pages, unread FROM holders WHERE link = ?"
        texts, earlier, were_unread = db.execute(query, [key]).fetchone() or ("", b"", b"")
        rows = [(ids[one.page], *_columns_of(one)) for one in link.sources]
        unread = np.setdiff1d(pages, np.array(list({*kept, *(row[0] for row in rows)}), np.int32), True)
        before = np.frombuffer(were_unread, np.int32)
        unnamed, named = (zip(np.setdiff1d(*pair, True).tolist()) for pair in ((before, unread), (unread, before)))
        db.executemany(f"DELETE FROM sources WHERE link = {key} AND page = ? AND element IS NULL", unnamed)
        db.executemany(f"INSERT INTO sources (link, page) VALUES ({key}, ?)", named)
        db.executemany(f"INSERT INTO sources VALUES ({key}, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
        texts = folded(["", *sorted({*texts.split("\n")[1:], *(source.text for source in link.sources)})])
        db.execute(
            "INSERT OR REPLACE INTO holders VALUES (?, ?, ?, ?)", (key, texts, pages.tobytes(), unread.tobytes())
        )
        self._write_folders(key, np.frombuffer(earlier, np.int32), pages)

    def _write_folders(self, key: int, before: Array, pages: Array) -> None:
        """Look only at the pages that came or went, since a footer's link may be on a million."""
        came, went = (
            {folder for own in set(map(self._folder_of, some.tolist())) for folder in folders_above(own)}
            for some in (np.setdiff1d(pages, before, True), np.setdiff1d(before, pages, True))
        )
        self._db.executemany(f"INSERT OR IGNORE INTO folder_links VALUES (?, {key})", zip(sorted(map(key_of, came))))
        if len(pages) > MOST_QUOTED:
            went = {folder for folder in went if not self._db.execute(_HELD_IN, (key, folder, folder)).fetchone()}
        elif went:
            went.difference_update(*map(folders_above, set(map(self._folder_of, pages.tolist()))))
        self._db.executemany(f"DELETE FROM folder_links WHERE folder = ? AND link = {key}", zip(map(key_of, went)))

    def first_pages(self, pages: Array, plan: Plan) -> list[Source]:
        """Give as many bare places as a comparison of runs needs."""
        names = sorted(page_name(plan, self._url_of(page)) for page in pages[:MOST_QUOTED].tolist())
        return [Source(name, None, None, "", "", "") for name in names[:PAGES_KEPT]]


def with_fixes(links: list[Link], index: Index) -> list[Link]:
    """Give copies of the links whose places have their fixes."""
    report = ReportData(Summary(), [replace(link, sources=list(link.sources)) for link in links])
    Unproven(index).mark(report)
    suggest_fixes(report, index, finds_edits=False)
    return report.links


def keep_quotes(db: sqlite3.Connection, key: int, pages: Array, changed: Collection[int]) -> set[int]:
    """Delete a link's places on the pages that have changed or lost it, and return the pages that still have some."""
    quoted = {page for (page,) in db.execute("SELECT page FROM sources WHERE link = ? AND element IS NOT NULL", [key])}
    kept = set(np.intersect1d(pages, list(quoted), True).tolist()).difference(changed)
    db.executemany(f"DELETE FROM sources WHERE link = {key} AND page = ?", zip(quoted - kept))
    return kept


def forget(db: sqlite3.Connection, key: int) -> None:
    for table in ("sources", "holders", "folder_links"):
        db.execute(f"DELETE FROM {table} WHERE link = ?", [key])


def targets_held(pages: Mapping[str, tuple[Record, Links]], listed: Mapping[str, Link]) -> dict[str, Iterable[Link]]:
    return {url: map(listed.__getitem__, listed.keys() & links.keys()) for url, (_, links) in pages.items()}


def fragments_held(
    store: ReadableStore, pages: Collection[str], listed: Mapping[str, Mapping[str, Link]]
) -> dict[str, Iterable[Link]]:
    rows = store.records(pages, ["links"])
    return {url: _fragments_among(unpack_links(row.links), listed) for url, row in rows.items() if row.links}


def _fragments_among(links: Links, listed: Mapping[str, Mapping[str, Link]]) -> Iterator[Link]:
    for at, fragments in links.fragments.items():
        if known := listed.get(links.targets[at]):
            yield from map(known.__getitem__, known.keys() & map(serialize_fragment, fragments))


def _columns_of(source: Source) -> tuple[object, ...]:
    fix = (source.fix.raw, source.fix.safe, in_words(source.fix.why, source.fix.doubt)) if source.fix else [None] * 3
    return source.line, source.column, source.element, source.raw, source.text, source.part, *fix


def describe_place(place: Place) -> dict[str, Any]:
    source = source_at("", place)
    return {name: getattr(source, name) for name in ("line", "column", "element", "raw", "text", "part")}


def with_places(store: Store, plan: Plan, rows: list[dict[str, Any]], most: int | None = None) -> list[dict[str, Any]]:
    """Replace each row that only names a link's page by a row for each of its first `most` places there."""

    def link_of(row: dict[str, Any]) -> str:
        return link_key(row["url"], row.get("fault"))

    wanted: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        if row.get("element") is None:
            wanted[row["page"]].add(link_of(row))
    found = defaultdict(list)
    for page, link, place in sorted(places_of(store, plan, wanted), key=lambda one: one[2].position or (0, 0)):
        found[page, link].append(describe_place(place))
    return [row | place for row in rows for place in found[row["page"], link_of(row)][:most] or [{}]]
