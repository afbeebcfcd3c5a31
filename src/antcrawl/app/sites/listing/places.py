"""The places of the links that a report lists.

A link in a footer may be on a million pages, and a crawl has to parse a page again to find its places. So a listing
has the places on each link's first pages, and only names the others. A view reads those when it shows them.
"""

import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

from antcrawl.app.sites.listing.schema import MOST_QUOTED, add_indexes, folded, folders_above, key_of
from antcrawl.app.sites.listing.site_rows import SiteRows
from antcrawl.extract.resolver import serialize_fragment
from antcrawl.index.addresses import page_name
from antcrawl.index.index import Index
from antcrawl.index.places import PlaceGatherer, places_of, source_at
from antcrawl.model.evidence import in_words
from antcrawl.model.faults import link_key
from antcrawl.model.finding import Source
from antcrawl.model.links import Links, Place, unpack_links
from antcrawl.model.plan import Plan
from antcrawl.model.report import Link
from antcrawl.model.rows import Record
from antcrawl.model.urls import folder_of
from antcrawl.store.protocol import Store

_QUOTED = "SELECT link, page, line, col, element, raw, text, part FROM sources WHERE element IS NOT NULL"


class FirstPlaces(PlaceGatherer):
    """Quotes each link on its first pages. What the last listing quoted from a page that is unchanged is reused."""

    def __init__(self, db: sqlite3.Connection, index: Index, site: SiteRows) -> None:
        super().__init__(index.store, index.plan)
        self._listing, self._site = db, site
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
        held = {url: map(listed.__getitem__, listed.keys() & links.keys()) for url, (_, links) in pages.items()}
        super().quote_targets({url: pages[url] for url in self._pages_due(held)}, listed)

    def quote_fragments(self, pages: Collection[str], listed: Mapping[str, Mapping[str, Link]]) -> None:
        rows = self._store.records(pages, ["links"])
        held = {url: _fragments_among(unpack_links(row.links), listed) for url, row in rows.items() if row.links}
        super().quote_fragments(self._pages_due(held), listed)

    def _pages_due(self, held: Mapping[str, Iterable[Link]]) -> set[str]:
        """Note which links each page holds, and return the pages that have to be read."""
        self._due, due = set(), set()
        for url, links in held.items():
            page = self._site.id_of(url)
            for link in links:
                (holders := self._holders[link.key]).append(page)
                if len(holders) > MOST_QUOTED:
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

    def save(self, links: Iterable[Link]) -> None:
        """Write the places with their fixes, and the pages and folders that hold each link."""
        db = self._listing
        folder_keys = cache(lambda folder: [key_of(one) for one in folders_above(folder)])
        folder_by_id = list(map(folder_of, self._site.urls))
        were_unread = dict(db.execute("SELECT link, unread FROM holders WHERE length(unread)"))
        for table in ("sources WHERE element IS NOT NULL", "holders", "folder_links"):
            db.execute(f"DELETE FROM {table}")
        for link in links:
            key, unread = key_of(link.key), array("i", sorted(self._holders[link.key][MOST_QUOTED:]))
            rows = [(self._ids[one.page], *_columns_of(one)) for one in link.sources]
            db.executemany(f"INSERT INTO sources VALUES ({key}, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            self._name_pages(key, set(unread), were_unread.pop(key, b""))
            pages = array("i", sorted({*unread, *(self._ids[one.page] for one in link.sources)}))
            texts = folded(["", *sorted({source.text for source in link.sources})])
            db.execute("INSERT INTO holders VALUES (?, ?, ?, ?)", (key, texts, pages.tobytes(), unread.tobytes()))
            folders = {one for folder in set(map(folder_by_id.__getitem__, pages)) for one in folder_keys(folder)}
            db.executemany(f"INSERT INTO folder_links VALUES (?, {key})", zip(sorted(folders)))
        for key, earlier in were_unread.items():
            self._name_pages(key, set(), earlier)
        add_indexes(db, "sources")

    def _name_pages(self, key: int, unread: set[int], earlier: bytes) -> None:
        """Give a link a source without a place on each of the `unread` pages, in place of the `earlier` ones."""
        db, before = self._listing, set(array("i", earlier))
        db.executemany(f"DELETE FROM sources WHERE link = {key} AND page = ? AND element IS NULL", zip(before - unread))
        db.executemany(f"INSERT INTO sources (link, page) VALUES ({key}, ?)", zip(unread - before))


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
