"""Builds an index. It runs as a process of its own, so that the server answers meanwhile.

Usage: python -m antcrawl.web.index.build INDEX, with the store in ANTCRAWL_STORE. It prints each step as it begins.
"""

import json
import os
import sqlite3
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from antcrawl.app.fixing import suggest_fixes
from antcrawl.app.status import read_status
from antcrawl.config.settings import Settings
from antcrawl.model import need
from antcrawl.model.batches import batches
from antcrawl.model.errors import AntcrawlError, StoreError
from antcrawl.model.links import unpack_places, unpack_targets
from antcrawl.model.plan import Plan
from antcrawl.model.rows import Record
from antcrawl.model.urls import folder_of
from antcrawl.policy.scope import Scope
from antcrawl.report.data import Link
from antcrawl.report.destinations import Destination, Destinations
from antcrawl.report.model import Report
from antcrawl.report.places import records_with_places
from antcrawl.store.connect import connect_store
from antcrawl.store.link_graph import LinkScores, next_records
from antcrawl.store.protocol import Store, load_plan
from antcrawl.web.index import schema
from antcrawl.web.index.in_links import InLinks
from antcrawl.web.index.landings import Landings
from antcrawl.web.index.link_rows import LinkRows
from antcrawl.web.index.queries import LinkFilter, Queries
from antcrawl.web.index.report import report_of
from antcrawl.web.index.rounds import compare_with_previous
from antcrawl.web.index.search import folded, words_of
from antcrawl.web.index.stamp import stamp_of
from antcrawl.web.wording import coverage_of

_PAGES_QUOTED_AT_ONCE = 50


def build_index(store: Store, path: Path, tell: Callable[[str], object]) -> None:
    started, status = time.time(), read_status(store)
    stamp, plan = stamp_of(store, status), load_plan(store)
    if plan is None:
        raise StoreError(f"{store.label} holds no crawl yet")
    tell("Judging the links")
    report = report_of(store)
    suggest_fixes(report, store)
    finished = status.state == "finished" and stamp == stamp_of(store, read_status(store))
    compared_with = compare_with_previous(report, store, stamp, finished, path.with_suffix(".runs"))
    draft = path.with_suffix(f".{os.getpid()}.draft")
    try:
        with closing(sqlite3.connect(draft)) as db:
            db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -64000; {schema.TABLES}")
            meta = _Builder(db, store, plan, report).fill(tell)
            meta |= {"version": schema.VERSION, "stamp": stamp, "run": plan.run, "compared_with": compared_with}
            meta["coverage"] = coverage_of(report)
            meta |= {"built_at": started, "seconds": time.time() - started}
            db.execute("INSERT INTO meta VALUES (?)", (json.dumps(meta),))
            db.commit()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class _Builder:
    def __init__(self, db: sqlite3.Connection, store: Store, plan: Plan, report: Report) -> None:
        self._db, self._store, self._plan, self._report = db, store, plan, report
        self._ids: dict[str, int] = {}
        self._links = LinkRows(db, plan, report, self._ids)
        self._landings: dict[int, int] = {}
        self._textless: dict[int, int] = {}  # the ids of the links that have no text yet, by those of their URLs
        self._statuses: Counter[int] = Counter()
        self._pages: Counter[str] = Counter()  # by folder, with those below it
        self._ailing: Counter[str] = Counter()  # likewise, for pages with broken links
        self._originals: dict[str, int] = {}  # by digest

    def fill(self, tell: Callable[[str], object]) -> dict[str, Any]:
        tell("Listing the URLs")
        self._add_urls()
        self._links.add_listed()
        tell("Ranking the pages")
        scores = LinkScores(self._store)
        tell("Tracing links back to their pages")
        self._add_pages(scores)
        tell("Sorting")
        self._add_folders()
        self._db.executescript(f"{schema.INDEXES} CREATE TABLE tallies AS {schema.TALLY.format(1)}")
        return self._describe()

    def _add_urls(self) -> None:
        plan, ids, listed = self._plan, self._ids, self._links.listed_urls
        scope = Scope(Settings.of(plan.settings).scope, plan, self._store.roots())
        destinations, landings = Destinations(self._store, plan, scope), Landings(self._store)
        records = (row for row in self._store.scan() if row.needs)
        while rows := next_records(records):
            for row in rows:
                ids[row.url] = len(ids)
                if result := row.current:
                    self._statuses[(result.status or 0) // 100] += 1
            self._db.executemany("INSERT INTO urls VALUES (?, ?)", [(ids[row.url], row.url) for row in rows])
            linked = [row for row in rows if row.needs & need.LINKED]
            ends = destinations.of(linked)
            landings.add_redirects(linked, ends)
            landings.add_index_files(rows)
            links = map(self._plain_link, linked, ends)
            # A failure that the report leaves out is one that no page holds any more.
            others = (link for link in links if link.url not in listed and not link.is_finding)
            self._textless |= self._links.add_others(others)
        self._landings = landings.by_id(ids)

    def _plain_link(self, row: Record, end: Destination) -> Link:
        verdict, reason, message, _ = end.judgement
        result = end.last.current
        status = result.status if result and not self._plan.mount_of(end.url) else None
        return Link(row.url, verdict, reason, status, message, end.url if end.url != row.url else None)

    def _add_pages(self, scores: LinkScores) -> None:
        db, ids, landings = self._db, self._ids, self._landings
        in_links, arrivals = InLinks(db, "in_links", len(ids)), InLinks(db, "arrivals", len(ids))
        records = (row for row in self._store.scan(["links"]) if row.needs & need.READS and row.url in ids)
        while rows := next_records(records):
            first_held: dict[str, dict[int, int]] = {}
            for row in rows:
                if row.links and row.refusal is None:
                    own = ids[row.url]
                    targets = {ids.get(url, own) for url in unpack_targets(row.links).targets} - {own}
                    in_links.add(own, targets)
                    if row.result and row.result.is_page:
                        landed = {landings.get(one, one) for one in targets} if landings else targets
                        arrivals.add(own, landed - {landings.get(own, own)})
                    if new := self._textless.keys() & targets:
                        first_held[row.url] = {target: self._textless.pop(target) for target in new}
            self._add_texts(first_held)
            pages = filter(None, (self._page_row(row, scores) for row in rows))
            db.executemany(f"INSERT INTO pages VALUES ({', '.join('?' * 14)})", pages)
        for name, counted in (("named", in_links), ("reached", arrivals)):
            counted.flush()
            db.create_function(name, 1, counted.counts.tolist().__getitem__)
        db.execute("UPDATE links SET pages = named(url_id) WHERE id >= ?", (self._links.first_other,))
        db.execute("UPDATE pages SET in_links = reached(landing)")

    def _add_texts(self, first_held: dict[str, dict[int, int]]) -> None:
        """A link that works is found by its text on its first page. Reading every page's places takes too long."""
        texts: defaultdict[int, set[str]] = defaultdict(set)
        for some in batches(first_held, _PAGES_QUOTED_AT_ONCE):
            for url, row in records_with_places(self._store, self._plan, some).items():
                targets, link_ids = unpack_targets(row.links).targets if row.links else [], first_held[url]
                wanted = {at: link_ids[one] for at, one in enumerate(map(self._ids.get, targets)) if one in link_ids}
                for place in unpack_places(row.places, wanted) if row.places else ():
                    texts[wanted[place.target]].add(place.text)
        rows = ((folded(["", *found]), link_id) for link_id, found in texts.items())
        self._db.executemany("UPDATE links SET words = words || ? WHERE id = ?", rows)

    def _page_row(self, row: Record, scores: LinkScores) -> tuple[object, ...] | None:
        result = row.result if self._plan.mode == "crawl" and row.refusal is None else row.current
        if result is None or not result.is_page or not row.needs & need.LINKS:
            return None
        page = self._ids[row.url]
        original = self._ids.get(result.duplicate_of or "")
        if original is None and result.digest:
            original = self._originals.setdefault(result.digest, page)
        broken = self._links.broken_by_page[page]
        for folder in schema.folders_above(row.url):
            self._pages[folder] += 1
            self._ailing[folder] += broken > 0
        facts = (result.title, result.status, row.depth, result.size, result.elapsed, scores.of(row.url)[0], 0, broken)
        kin = (None if original == page else original, self._landings.get(page, page))
        return (page, row.url, folder_of(row.url), *facts, *kin, words_of(row.url, result.title))

    def _add_folders(self) -> None:
        number, broken = self._links.folder_id, self._links.broken_by_folder
        rows = (
            (url, number(url), schema.parent_folder(url), count, self._ailing[url], broken[url])
            for url, count in self._pages.items()
        )
        self._db.executemany("INSERT INTO folders VALUES (?, ?, ?, ?, ?, ?)", rows)

    def _describe(self) -> dict[str, Any]:
        counts = Queries(self._db).menus(LinkFilter())["verdicts"]
        return {
            "kinds": {name: counts[name] for name in (*schema.KINDS, "ignored")},
            "new": counts["new"],
            "statuses": sorted(self._statuses.items()),
            "pages": self._pages[""],
            "notes": self._report.notes,
            "error": self._report.error,
        }


def main() -> int:
    try:
        with closing(connect_store(os.environ["ANTCRAWL_STORE"])) as store:
            build_index(store, Path(sys.argv[1]), lambda step: print(step, flush=True))
    except (AntcrawlError, OSError, sqlite3.Error) as error:
        print(error, flush=True)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
