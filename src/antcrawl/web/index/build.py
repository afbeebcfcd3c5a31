"""Builds an index. It runs as a process of its own, so that the server answers meanwhile.

Usage: python -m antcrawl.web.index.build INDEX, with the store in ANTCRAWL_STORE. It prints each step as it begins.
"""

import itertools
import json
import os
import sqlite3
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

from antcrawl.app.fixing import suggest_fixes
from antcrawl.app.status import read_status
from antcrawl.config.settings import Settings
from antcrawl.model import need
from antcrawl.model.errors import AntcrawlError, StoreError
from antcrawl.model.links import unpack_targets
from antcrawl.model.plan import Plan
from antcrawl.model.result import Verdict
from antcrawl.model.rows import Record
from antcrawl.model.urls import WEB_SCHEMES, folder_of
from antcrawl.policy.scope import Scope
from antcrawl.report.data import Link
from antcrawl.report.destinations import Destination, Destinations
from antcrawl.report.formats.wording import kind_of
from antcrawl.report.model import Report
from antcrawl.report.sources import page_name
from antcrawl.store.connect import connect_store
from antcrawl.store.link_graph import LinkScores, next_records
from antcrawl.store.protocol import Store, load_plan
from antcrawl.web.index import schema
from antcrawl.web.index.in_links import InLinks
from antcrawl.web.index.queries import VERDICT_FILTERS
from antcrawl.web.index.report import report_of
from antcrawl.web.index.rounds import compare_with_previous
from antcrawl.web.index.schema import parent_folder
from antcrawl.web.index.stamp import stamp_of

_FACETS = 40
_ADD_LINK = f"INSERT INTO links VALUES ({', '.join('?' * 14)})"


def build_index(store: Store, path: Path, tell: Callable[[str], object]) -> None:
    started, status = time.time(), read_status(store)
    stamp, plan = stamp_of(store, status), load_plan(store)
    if plan is None:
        raise StoreError(f"{store.label} holds no crawl yet")
    tell("Judging the links")
    report = report_of(store, plan)
    suggest_fixes(report, store)
    finished = status.state == "finished" and stamp == stamp_of(store, read_status(store))
    compared_with = compare_with_previous(report, store, stamp, finished, path.with_suffix(".runs"))
    draft = path.with_suffix(f".{os.getpid()}.draft")
    try:
        with closing(sqlite3.connect(draft)) as db:
            db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -64000; {schema.TABLES}")
            meta = _Builder(db, store, plan, report).fill(tell)
            meta |= {"version": schema.VERSION, "stamp": stamp, "run": plan.run, "compared_with": compared_with}
            meta |= {"built_at": started, "seconds": time.time() - started}
            db.execute("INSERT INTO meta VALUES (?)", (json.dumps(meta),))
            db.commit()
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


class _Builder:
    def __init__(self, db: sqlite3.Connection, store: Store, plan: Plan, report: Report) -> None:
        self._db, self._store, self._plan, self._report = db, store, plan, report
        self._findings = [*report.links, *report.fixed]
        self._findings.sort(key=_kind)
        self._ids: dict[str, int] = {}
        self._statuses: Counter[int] = Counter()
        self._broken: Counter[int] = Counter()  # by page
        self._folders: dict[str, list[int]] = {}  # counts of the pages directly in each: all, and with broken links
        self._originals: dict[str, int] = {}  # by digest

    def fill(self, tell: Callable[[str], object]) -> dict[str, Any]:
        tell("Listing the URLs")
        self._add_urls()
        self._add_findings()
        tell("Ranking the pages")
        scores = LinkScores(self._store)
        tell("Tracing links back to their pages")
        self._add_pages(scores)
        tell("Sorting")
        self._add_folders()
        self._db.executescript(schema.INDEXES)
        return self._describe()

    def _add_urls(self) -> None:
        plan, ids = self._plan, self._ids
        scope = Scope(Settings.of(plan.settings).scope, plan, self._store.roots())
        destinations = Destinations(self._store, plan, scope)
        listed = {link.url for link in self._findings if link.baseline != "fixed"}
        link_ids = itertools.count(len(self._findings))
        records = (row for row in self._store.scan() if row.needs)
        while rows := next_records(records):
            for row in rows:
                ids[row.url] = len(ids)
                if result := row.current:
                    self._statuses[(result.status or 0) // 100] += 1
            self._db.executemany("INSERT INTO urls VALUES (?, ?)", [(ids[row.url], row.url) for row in rows])
            linked = [row for row in rows if row.needs & need.LINKED and row.url not in listed]
            links = map(self._plain_link, linked, destinations.of(linked))
            self._db.executemany(_ADD_LINK, [self._link_row(next(link_ids), link) for link in links])

    def _plain_link(self, row: Record, end: Destination) -> Link:
        verdict, reason, message, _ = end.judgement
        result = end.last.current
        status = result.status if result and not self._plan.mount_of(end.url) else None
        return Link(row.url, verdict, reason, status, message, end.url if end.url != row.url else None)

    def _link_row(self, link_id: int, link: Link) -> tuple[object, ...]:
        url, kind = link.url, _kind(link)
        host = url.split("/", 3)[2] if url.startswith(WEB_SCHEMES) else ""
        warnings = json.dumps([{"code": one.code, "message": one.message} for one in link.warnings])
        reason = link.warnings[0].code if kind == schema.WARNING else link.reason
        verdicts = (kind, link.verdict, reason, link.status, link.message, link.redirected_to, warnings)
        pages = len({source.page for source in link.sources})
        url_id = self._ids.get(url, self._ids.get(url.partition("#")[0]))
        return (link_id, url, url_id, host, *verdicts, link.broken_since, link.baseline, pages)

    def _add_findings(self) -> None:
        plan, db = self._plan, self._db
        by_name = {page_name(plan, url): at for url, at in self._ids.items()} if plan.mounts else self._ids
        for link_id, link in enumerate(self._findings):
            db.execute(_ADD_LINK, self._link_row(link_id, link))
            sources = [
                (link_id, by_name[one.page], one.line, one.column, one.element, one.raw, one.text, one.part)
                + ((one.fix.raw, one.fix.safe) if one.fix else (None, None))
                for one in link.sources
                if one.page in by_name
            ]
            pages = {by_name[one.page] for one in link.sources if one.page in by_name}
            db.executemany("INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", sources)
            if _kind(link) > schema.WARNING:
                continue
            db.executemany("INSERT INTO holds VALUES (?, ?)", [(page, link_id) for page in pages])
            if link.verdict is Verdict.BROKEN:
                self._broken.update(pages)

    def _add_pages(self, scores: LinkScores) -> None:
        ids, in_links = self._ids, InLinks(self._db, len(self._ids))
        records = (row for row in self._store.scan(["links"]) if row.needs & need.READS and row.url in ids)
        while rows := next_records(records):
            for row in rows:
                if row.links and row.refusal is None:
                    targets = map(ids.get, unpack_targets(row.links).targets)
                    own = ids[row.url]
                    in_links.add(own, [target for target in targets if target is not None and target != own])
            pages = filter(None, (self._page_row(row, scores) for row in rows))
            self._db.executemany(f"INSERT INTO pages VALUES ({', '.join('?' * 12)})", pages)
        in_links.flush()
        counts = in_links.counts.tolist()
        self._db.create_function("in_count", 1, counts.__getitem__)
        self._db.execute("UPDATE links SET pages = in_count(url_id) WHERE id >= ?", (len(self._findings),))

    def _page_row(self, row: Record, scores: LinkScores) -> tuple[object, ...] | None:
        result = row.result if self._plan.mode == "crawl" and row.refusal is None else row.current
        if result is None or not result.is_page or not row.needs & need.LINKS:
            return None
        page, folder = self._ids[row.url], folder_of(row.url)
        original = self._ids.get(result.duplicate_of or "")
        if original is None and result.digest:
            original = self._originals.setdefault(result.digest, page)
        broken = self._broken[page]
        totals = self._folders.setdefault(folder, [0, 0])
        totals[0] += 1
        totals[1] += broken > 0
        facts = (result.title, result.status, row.depth, result.size, result.elapsed, *scores.of(row.url), broken)
        return (page, row.url, folder, *facts, None if original == page else original)

    def _add_folders(self) -> None:
        """Add each folder's counts to all the folders above it. The top one, "", holds the hosts."""
        pages, ailing = Counter[str](), Counter[str]()
        for start, totals in self._folders.items():
            folder: str | None = start
            while folder is not None:
                pages[folder] += totals[0]
                ailing[folder] += totals[1]
                folder = parent_folder(folder)
        rows = ((folder, parent_folder(folder), count, ailing[folder]) for folder, count in pages.items())
        self._db.executemany("INSERT INTO folders VALUES (?, ?, ?, ?)", rows)

    def _describe(self) -> dict[str, Any]:
        def tally(column: str, having: str) -> dict[Any, int]:
            # Values that occur among the findings come first, since those are what people filter by.
            order = f"min(kind) <= {schema.WARNING} DESC, 2 DESC, 1"
            query = f"SELECT {column}, count(*) FROM links GROUP BY 1 HAVING {having} ORDER BY {order} LIMIT {_FACETS}"
            return dict(self._db.execute(query))

        kinds = tally("kind", "1")
        (ignored,) = self._db.execute(f"SELECT count(*) FROM links WHERE {VERDICT_FILTERS['ignored']}").fetchone()
        return {
            "kinds": {name: kinds.get(at, 0) for at, name in enumerate(schema.KINDS)} | {"ignored": ignored},
            "new": len(self._report.new),
            "reasons": tally("reason", "reason IS NOT NULL"),
            "hosts": tally("host", "host != ''"),
            "statuses": sorted(self._statuses.items()),
            "pages": sum(totals[0] for totals in self._folders.values()),
            "notes": self._report.notes,
            "error": self._report.error,
        }


def _kind(link: Link) -> int:
    return schema.FIXED if link.baseline == "fixed" else schema.KINDS.index(kind_of(link))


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
