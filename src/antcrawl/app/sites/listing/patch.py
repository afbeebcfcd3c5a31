"""Brings a large listing up to date after a recheck, by judging only what the recheck can have changed.

The rules run over an index that has just those rows, and their links replace the earlier ones. That gives every verdict
and count. What takes the whole site, such as ranks and the report's notes, is left to the update that follows.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache

import numpy as np

from antcrawl.app.sites.listing import places
from antcrawl.app.sites.listing.schema import Array, key_of, load_array, save_array
from antcrawl.app.sites.listing.site_rows import UrlRows
from antcrawl.config.settings import Settings
from antcrawl.index.addresses import page_name
from antcrawl.index.index import Index
from antcrawl.index.places import PlaceGatherer, places_of, source_at
from antcrawl.model import links as kinds
from antcrawl.model import need
from antcrawl.model.links import Links, unpack_targets
from antcrawl.model.report import Link
from antcrawl.model.rows import Record
from antcrawl.model.urls import without_case
from antcrawl.ruleset.evaluation import evaluate
from antcrawl.ruleset.registry import chosen_rules
from antcrawl.ruleset.rule import PageRule
from antcrawl.store.protocol import ReadableStore
from antcrawl.support.batches import batches

_MOST_PAGES = 10_000
_KEPT_COLUMNS = ("depth", "importance", "in_links", "original", "landing")


class NeedsWholeSiteError(Exception):
    """The recheck's effects reach too far. The listing is left in no usable state."""


def can_patch(index: Index, rules: Settings) -> bool:
    """Files, a sitemap and the rules about pages let one page decide the findings of any other."""
    if index.plan.mounts or index.settings.sitemap:
        return False
    return not any(issubclass(rule, PageRule) for rule in chosen_rules(index.settings, rules))


class _NarrowedIndex(Index):
    """It streams only some links and pages, and finds any other row when it is asked for one."""

    def __init__(self, store: ReadableStore, db: sqlite3.Connection, links: Collection[str], pages: list[str]) -> None:
        super().__init__(store)
        self._db, self._links, self._pages = db, links, pages

    def rows(self) -> Iterator[list[Record]]:
        return ([row for row in self.store.records(some).values() if row.needs] for some in batches(self._links))

    def rows_with_links(self, with_places: bool = False) -> Iterator[Record]:
        rows = (row for some in batches(self._pages) for row in self.store.records(some, ["links"]).values())
        return (row for row in rows if row.links and row.needs & need.READS and row.current)

    def in_any_case(self, urls: Collection[str]) -> list[str]:
        wanted = set(map(without_case, urls))
        return [url for (url,) in self._db.execute("SELECT url FROM urls") if without_case(url) in wanted]


class _Holders(PlaceGatherer):
    """Notes which pages hold each link, and quotes none."""

    def __init__(self, index: Index) -> None:
        super().__init__(index.store, index.plan)
        self.pages: defaultdict[str, set[str]] = defaultdict(set)  # by `Link.key`

    def expects_most_pages(self, listed: Collection[str]) -> bool:
        return False

    def quote_targets(self, pages: Mapping[str, tuple[Record, Links]], listed: Mapping[str, Link]) -> None:
        self._note(places.targets_held(pages, listed))

    def quote_fragments(self, pages: Collection[str], listed: Mapping[str, Mapping[str, Link]]) -> None:
        self._note(places.fragments_held(self._store, pages, listed))

    def _note(self, held: Mapping[str, Iterable[Link]]) -> None:
        for page, links in held.items():
            for link in links:
                self.pages[link.key].add(page)


class Patch:
    def __init__(self, db: sqlite3.Connection, index: Index, rules: Settings, touched: list[str]) -> None:
        self._db, self._index, self._rules = db, index, rules
        self._starts = load_array(db, "in_links_starts")
        self._sources = load_array(db, "in_links").astype(np.int32, copy=False)  # An empty array has lost its type.
        self._uses = load_array(db, "in_links_kinds").astype(np.uint8, copy=False)
        self._url_of, self._known_id = cache(self._find_url), cache(self._find_id)
        self._new_ids: dict[str, int] = {}
        self._first_new_id = len(self._starts) - 1
        found = index.store.records(touched, ["links"])
        self._read = {self._id_of(url): found[url] for url in touched if url in found}
        leading = index.store.records(self._redirects_to(found))
        self._changed = self._read | {self._id_of(url): row for url, row in leading.items()}

    def apply(self, earlier: list[Link]) -> list[Link]:
        """Rewrite the changed rows and places, and return the links that the report now lists."""
        self._replace_rows(recounted=self._relink())
        judged = {row.url for row in self._changed.values()}
        judged.update(url for row in self._read.values() for url, _ in _links_of(row))
        pages = self._pages_to_judge()
        index = _NarrowedIndex(self._index.store, self._db, judged, list(map(self._url_of, pages.tolist())))
        holders = _Holders(index)
        found = {link.key: link for link in evaluate(index, self._rules, holders).links}
        links = {link.key: link for link in earlier}
        shared = {rule.code for rule in chosen_rules(index.settings, self._rules) if rule.compares_links}
        for link in (*found.values(), *(link for link in earlier if link.url in judged)):
            if any(warning.code in shared for warning in link.warnings):
                raise NeedsWholeSiteError
        due = dict(self._merge(links, found, judged, pages, holders))
        for key in [key for key, now in due.items() if now is None]:
            del links[key]
            places.forget(self._db, key_of(key))
        links |= found
        listed = ((self._id_of(key),) for key in found if key in judged)
        self._db.executemany("DELETE FROM links WHERE id = ?", listed)
        self._requote([(links[key], now) for key, now in due.items() if now is not None], index)
        return list(links.values())

    def _merge(
        self, earlier: Mapping[str, Link], found: Mapping[str, Link], judged: set[str], pages: Array, holders: _Holders
    ) -> Iterator[tuple[str, Array | None]]:
        """Give the pages that now hold each link that may have changed, or None if it is listed no more."""
        is_judged, is_read = np.zeros((2, len(self._starts)), bool)
        is_judged[pages] = is_read[list(self._read)] = True
        held = dict(self._db.execute("SELECT link, pages FROM holders"))
        for key in {**earlier, **found}:
            before = np.frombuffer(held.get(key_of(key), b""), np.int32)
            if key in judged and key not in earlier:
                before = self._holders_of(self._id_of(key))
            # A row that was not judged is on none of the pages that were read, and still on the others that had it.
            is_stale = is_judged if key in judged or self._known_id(key) is None else is_read
            if key in found or key in judged or is_stale[before].any():
                seen = np.array([self._id_of(page) for page in holders.pages[key]], np.int32)
                now = np.sort(np.concatenate((np.setdiff1d(before[~is_stale[before]], seen, True), seen)))
                yield key, now if key in found or (len(now) and key not in judged) else None

    def _requote(self, due: list[tuple[Link, Array]], index: Index) -> None:
        """Give each link its pages, and its places on the first few. Its `sources` become those for the report."""
        db, plan, read = self._db, index.plan, set(self._read)
        kept: dict[str, set[int]] = {}
        wanted: defaultdict[str, set[str]] = defaultdict(set)
        for link, pages in due:
            kept[link.key] = places.keep_quotes(db, key_of(link.key), pages, read)
            for page in set(pages[: places.FEW_QUOTED].tolist()) - kept[link.key]:
                wanted[self._url_of(page)].add(link.key)
            link.sources = []
        links = {link.key: link for link, _ in due}
        for url, key, place in places_of(index.store, plan, wanted):
            links[key].sources.append(source_at(page_name(plan, url), place))
        writer = places.PlaceWriter(db, self._url_of)
        ids = {page_name(plan, url): self._id_of(url) for url in wanted}
        for (link, pages), fixed in zip(due, places.with_fixes(list(links.values()), index), strict=True):
            writer.write(fixed, ids, pages, kept[link.key])
            link.sources = writer.first_pages(pages, plan)

    def _pages_to_judge(self) -> Array:
        """Give the changed rows, one holder of each to show that it is held, and all that name a fragment of one."""
        pages = [np.array(list(self._changed), np.int32)]
        for target in self._changed:
            holders, uses = self._holders_of(target), self._uses[slice(*self._starts[target : target + 2])]
            pages += [holders[:1], holders[uses & kinds.FRAGMENT > 0]]
        if len(found := np.unique(np.concatenate(pages))) > _MOST_PAGES:
            raise NeedsWholeSiteError
        return found

    def _holders_of(self, target: int) -> Array:
        return self._sources[slice(*self._starts[target : target + 2])]

    def _redirects_to(self, urls: Collection[str]) -> set[str]:
        """Find the other rows whose verdicts depend on these."""
        query = "SELECT url FROM onward CROSS JOIN urls USING (id) WHERE target = ?"
        found, level = set(urls), set(urls)
        while level := {url for target in level for (url,) in self._db.execute(query, [target])} - found:
            found |= level
        return found.difference(urls)

    def _relink(self) -> set[int]:
        """Replace the links of the rows that were read again, and return the targets that gained or lost a holder."""
        starts = self._starts = np.pad(self._starts, (0, len(self._new_ids)), "edge")
        is_read = np.zeros(len(starts), bool)
        is_read[list(self._read)] = True
        at = np.flatnonzero(is_read[self._sources])
        columns = starts.searchsorted(at, "right") - 1, self._sources[at], self._uses[at]
        before = dict(zip(zip(*(column.tolist() for column in columns), strict=True), at.tolist(), strict=True))
        gone = {row.url for row in self._read.values() if not row.needs}
        now = {
            (target, source, use)
            for source, row in self._read.items()
            for url, use in _links_of(row)
            if url not in gone and (target := self._new_ids.get(url, self._known_id(url))) not in (None, source)
        }
        added, lost = sorted(now - before.keys()), before.keys() - now
        if added or lost:
            holes = np.array(sorted(map(before.__getitem__, lost)), np.int64)
            spots = np.array([starts[to] + self._holders_of(to).searchsorted(by) for to, by, _ in added], np.int64)
            spots -= holes.searchsorted(spots)
            self._sources = np.insert(np.delete(self._sources, holes), spots, [by for _, by, _ in added])
            self._uses = np.insert(np.delete(self._uses, holes), spots, [use for _, _, use in added])
            counts = np.diff(starts)
            for edges, step in ((added, 1), (lost, -1)):
                np.add.at(counts, np.array([edge[0] for edge in edges], np.int64), step)
            self._starts = np.concatenate(([0], counts.cumsum()))
            save_array(self._db, "in_links", self._sources)
            save_array(self._db, "in_links_kinds", self._uses)
        save_array(self._db, "in_links_starts", self._starts)
        return {edge[0] for edge in (*added, *lost)}

    def _replace_rows(self, recounted: set[int]) -> None:
        """Write the changed rows, and clear their marks so that the next update writes them again."""
        db, ids = self._db, ", ".join(map(str, self._changed))
        kept = db.execute(f"SELECT {', '.join(_KEPT_COLUMNS)}, id FROM pages WHERE id IN ({ids})").fetchall()
        UrlRows(db, self._index).replace(self._changed)
        db.executemany(f"UPDATE pages SET ({', '.join(_KEPT_COLUMNS)}) = (?, ?, ?, ?, ?) WHERE id = ?", kept)
        counts = ((len(self._holders_of(at)), at) for at in recounted.union(self._changed))
        db.executemany("UPDATE links SET pages = ? WHERE id = ?", counts)
        marks = load_array(db, "marks").copy()
        marks[[at for at in self._changed if at < len(marks)]] = 0
        save_array(db, "marks", marks)

    def _id_of(self, url: str) -> int:
        """A row that the listing lacks gets the next id. The next update gives it its place in the store's order."""
        if (known := self._new_ids.get(url, self._known_id(url))) is None:
            known = self._new_ids[url] = self._first_new_id + len(self._new_ids)
        return known

    def _find_id(self, url: str) -> int | None:
        return next((at for (at,) in self._db.execute("SELECT id FROM urls WHERE url = ?", [url])), None)

    def _find_url(self, at: int) -> str:
        if at in self._changed:
            return self._changed[at].url
        return str(self._db.execute("SELECT url FROM urls WHERE id = ?", [at]).fetchone()[0])


def _links_of(row: Record) -> Iterable[tuple[str, int]]:
    """Give the targets of a page's links, each with its kind."""
    if not (row.links and row.needs & need.READS) or row.refusal or (row.result and row.result.location):
        return ()
    links = unpack_targets(row.links)
    return [link for link in zip(links.targets, links.kinds, strict=True) if link[1] != kinds.UNUSED]
