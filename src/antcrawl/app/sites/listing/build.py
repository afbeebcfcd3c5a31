"""Builds a listing. It runs in a process of its own, in the sites' folder, so that the server answers meanwhile.

After a recheck or a change to the config file, it updates a copy of the last listing. A full build is an update of an
empty one, so the two give the same. The report is kept as it is before any filter, so a change to
`ignore-link` only takes that through the rest of the pipeline again.

A large listing is built in two steps. The first is hasty, or a patch, and has every verdict and count. The second is an
ordinary update, which adds the rest.
"""

import dataclasses
import json
import shutil
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from antcrawl.app.reporting import conclude
from antcrawl.app.sites.config_file import config_mark, report_options
from antcrawl.app.sites.fault_history import RunComparison
from antcrawl.app.sites.listing import schema
from antcrawl.app.sites.listing.patch import NeedsWholeSiteError, Patch, can_patch
from antcrawl.app.sites.listing.places import FirstPlaces
from antcrawl.app.sites.listing.queries import LinkFilter, Queries
from antcrawl.app.sites.listing.site_rows import SiteRows
from antcrawl.app.sites.snapshot import Snapshot
from antcrawl.config.settings import Settings
from antcrawl.index.graph import StoredGraph
from antcrawl.index.index import Index
from antcrawl.model.packing import pack, unpack
from antcrawl.model.report import Link, Note, ReportData
from antcrawl.model.result import Reason
from antcrawl.ruleset.evaluation import evaluate
from antcrawl.ruleset.registry import describe_all
from antcrawl.store.protocol import Store
from antcrawl.support.errors import AntcrawlError
from antcrawl.support.text import plural

_SKIPS = {
    Reason.EXTERNAL: "to other sites",
    Reason.EXCLUDED: "that the settings exclude",
    Reason.PRIVATE_ADDRESS: "to private addresses",
    Reason.ACTION: "that could log out or delete something",
}
_NOTES_ON_LINKS = ("config", "unknown-rules", "base-url", "offline")  # These explain verdicts.
_NOTES_ON_AUDIT = ("no-sitemap", "not-indexable", "among-sources")  # These leave no link unchecked.
LARGE = 5_000  # URLs; a smaller listing is built whole in about a second
_LINKS = msgspec.msgpack.Decoder(list[Link])
_PRAGMAS = "PRAGMA journal_mode = OFF; PRAGMA cache_size = -32000;"


def build_listing(
    store: Store,
    path: Path,
    draft: Path,
    tell: Callable[[str], object],
    may_hurry: bool = False,
    is_copied: bool = False,
) -> None:
    """Write the listing that is to replace the one at `path`, if there is one.

    With `may_hurry`, a large one may lack what is slow to work out. It then says that it is not `is_whole`.
    `is_copied` says that the draft is already a copy of the last listing.
    """
    earlier = schema.read_meta(draft if is_copied else path)  # Another interface may have replaced it since.
    try:
        _Builder(store, path, tell, may_hurry).build(draft, earlier, is_copied)
    except NeedsWholeSiteError:
        _Builder(store, path, tell, False).build(draft, earlier)
    except sqlite3.DatabaseError:
        if earlier is None:
            raise
        _Builder(store, path, tell, may_hurry).build(draft, None)  # The last listing may be damaged.


class _Builder:
    def __init__(self, store: Store, path: Path, tell: Callable[[str], object], may_hurry: bool) -> None:
        self._started, self._snapshot = time.time(), Snapshot.of(store)
        self._store, self._index, self._path, self._tell = store, Index(store), path, tell
        status = self._snapshot.status
        self._is_hasty = may_hurry and status.fetched + status.pending + status.skipped >= LARGE
        self._config, self._notes = config_mark(Path()), []
        try:
            self._settings = Settings.of(report_options(Path()))
        except AntcrawlError as error:
            self._settings = Settings()
            self._notes.append(Note("config", f"no link is ignored until the config file is mended: {error}"))

    def build(self, draft: Path, earlier: dict[str, Any] | None, is_copied: bool = False) -> None:
        meta = earlier if earlier and earlier["updatable_in"] == self._snapshot.run_stamp else {}
        if not (meta and is_copied):
            draft.unlink(missing_ok=True)
        if meta and not is_copied:
            shutil.copyfile(self._path, draft)
        rules: dict[str, object] = {name: list(getattr(self._settings, name)) for name in ("warn", "ignore_warning")}
        rules |= {"audit": True} if self._settings.audit else {}
        judged = [self._snapshot.stamp, rules]
        with closing(sqlite3.connect(draft)) as db:
            db.executescript(_PRAGMAS + ("DELETE FROM meta" if meta else schema.TABLES))
            if meta.get("judged") == judged and (meta["is_whole"] or self._is_hasty):
                found = _load_report(db)
            elif (touched := self._touched_since(meta, rules)) is not None:
                self._tell("Judging what the recheck read")
                found = _load_report(db)
                found.links = Patch(db, self._index, Settings.of(rules), touched).apply(found.links)
                _save_report(db, found)
                meta = meta | {"judged": judged, "is_whole": False}
            else:
                is_hasty = self._is_hasty and not meta
                found, statuses = self._read_store(db, Settings.of(rules), is_hasty)
                meta = {"statuses": statuses, "judged": judged, "is_whole": not is_hasty}
            db.execute("INSERT INTO meta VALUES (?)", [json.dumps(meta | self._list_findings(db, found))])
            db.commit()

    def _touched_since(self, meta: dict[str, Any], rules: dict[str, object]) -> list[str] | None:
        """Give the rows that a recheck has changed, if the last listing needs only a patch for those."""
        recheck = self._snapshot.recheck
        if not (self._is_hasty and recheck and meta.get("judged") == [recheck.after, rules]):
            return None
        is_at_rest = recheck.state in ("finished", "stopped") and self._snapshot.status.state != "running"
        return recheck.touched if is_at_rest and can_patch(self._index, Settings.of(rules)) else None

    def _read_store(
        self, db: sqlite3.Connection, rules: Settings, is_hasty: bool
    ) -> tuple[ReportData, list[tuple[int, int]]]:
        """Write all that does not depend on what is ignored. Return the report, and the counts of the statuses."""
        index = self._index
        with StoredGraph() as graph:
            self._tell("Listing the URLs")
            site = SiteRows(db, index, graph)
            self._tell("Judging the links")
            sources = FirstPlaces(db, index, site, is_hasty)
            report = evaluate(index, rules, sources)
            sources.save(report.links)
            _save_report(db, report)
            self._tell("Tracing links back to their pages")
            site.finish(report.links, is_hasty)
        return report, sorted(site.statuses.items())

    def _list_findings(self, db: sqlite3.Connection, found: ReportData) -> dict[str, Any]:
        self._tell("Sorting")
        snapshot = self._snapshot
        is_steady = snapshot.status.state != "running" and snapshot.stamp == Snapshot.of(self._store).stamp
        found.notes += map(str, self._notes)
        found.coded_notes += self._notes
        listed = list(found.links)  # The ignored ones leave the report, and stay in the listing.
        runs = RunComparison(self._path, snapshot.active_at, self._index)
        compare = partial(runs.mark, has_ended=is_steady and snapshot.has_ended)
        report = conclude(found, self._index, self._settings, baseline=compare, fixes=None)
        _write_findings(db, listed, report)
        _write_folders(db)
        return _describe(db, report) | {
            "version": schema.VERSION,
            "stamp": snapshot.stamp,
            "config": self._config,
            "run": self._index.plan.run,
            "updatable_in": self._snapshot.run_stamp if is_steady else None,
            "ended": snapshot.active_at,
            "compared_with": runs.previous and runs.previous.at,
            "moved_to": runs.address if runs.has_moved else None,
            "built_at": self._started,
            "seconds": time.time() - self._started,
        }


def _save_report(db: sqlite3.Connection, report: ReportData) -> None:
    """Its links are packed apart, which is quicker. The rest may hold a file's name that only JSON can encode."""
    rest = json.dumps(msgspec.to_builtins(dataclasses.replace(report, links=[])))
    db.execute("DELETE FROM report")
    db.execute("INSERT INTO report VALUES (?, ?)", (rest, pack(report.links, quickly=True)))


def _load_report(db: sqlite3.Connection) -> ReportData:
    rest, links = db.execute("SELECT value, links FROM report").fetchone()
    return dataclasses.replace(msgspec.convert(json.loads(rest), ReportData), links=unpack(links, _LINKS))


def _write_findings(db: sqlite3.Connection, listed: list[Link], report: ReportData) -> None:
    db.execute("DELETE FROM links WHERE id < 0")
    for position, link in enumerate(sorted(listed, key=lambda link: (link.url, link.fault or "")), -len(listed)):
        key = schema.key_of(link.key)
        pages, texts = db.execute("SELECT length(pages) / 4, texts FROM holders WHERE link = ?", [key]).fetchone()
        db.execute(schema.ADD_LINK, schema.link_row(key, position, link, pages, texts, _details_of(link, report)))
    for position, link in enumerate(report.fixed):
        key, pages = schema.key_of(f"fixed\n{link.key}"), len({source.page for source in link.sources})
        db.execute(schema.ADD_LINK, schema.link_row(key, position, link, pages, "", _details_of(link, report)))
    db.execute("DELETE FROM causes")
    grouped = ((schema.key_of(link.key), _cause_of(link)) for link in report.links if link.group)
    db.executemany("INSERT INTO causes VALUES (?, ?, 0)", grouped)
    schema.add_indexes(db, "causes")
    first = "SELECT id FROM causes CROSS JOIN links ON id = link WHERE cause = one.cause ORDER BY pages DESC, position"
    firsts = f"SELECT ({first} LIMIT 1) FROM (SELECT DISTINCT cause FROM causes) AS one"
    db.execute(f"UPDATE causes SET is_first = 1 WHERE link IN ({firsts})")
    for table, found in (("findings", report.ungrouped().findings), ("ignored_findings", report.ignored_findings)):
        db.execute(f"DELETE FROM {table}")
        findings = ((one.rule, one.url, json.dumps(one.to_dict())) for one in found)
        db.executemany(f"INSERT INTO {table} VALUES (?, ?, ?)", findings)
    for table in ("urls", "onward", "links", "findings"):
        schema.add_indexes(db, table)
    db.execute("DROP TABLE IF EXISTS tallies")
    db.execute(f"CREATE TABLE tallies AS {schema.TALLY.format(1)}")
    broken = Queries(db).holders(f"kind = {schema.BROKEN}", [])
    schema.set_column(db, "pages", "broken", broken.tolist())
    schema.add_indexes(db, "pages")


def _details_of(link: Link, report: ReportData) -> str:
    warnings = [{"code": warning.code, "message": warning.message} for warning in link.warnings]
    details = {"warnings": warnings, "broken_since": link.broken_since, "fault": link.fault}
    group = {"group": dataclasses.asdict(link.group) | {"id": _cause_of(link)}} if link.group else {}
    excuse = report.excuses.get(link.key)
    return json.dumps(details | group | {"excuse": excuse and {"problem": excuse[0], "why": excuse[1]}})


def _cause_of(link: Link) -> str:
    """Name a link's group. As in the text report, new links stay apart from known ones."""
    return f"{~schema.key_of(repr((link.group and link.group.message, str(link.verdict), link.baseline))):x}"


def _write_folders(db: sqlite3.Connection) -> None:
    """Count each folder's pages and broken links, with those of the folders below it."""
    pages: Counter[str] = Counter()
    with_broken_links: Counter[str] = Counter()
    for own, count, faulty in db.execute("SELECT folder, count(*), sum(broken > 0) FROM pages GROUP BY folder"):
        for folder in schema.folders_above(own):
            pages[folder] += count
            with_broken_links[folder] += faulty
    query = f"SELECT folder, count(*) FROM folder_links CROSS JOIN links ON id = link WHERE kind = {schema.BROKEN}"
    broken = dict(db.execute(f"{query} GROUP BY folder"))
    rows = (
        (url, key := schema.key_of(url), schema.parent_folder(url), count, with_broken_links[url], broken.get(key, 0))
        for url, count in pages.items()
    )
    db.execute("DELETE FROM folders")
    db.executemany("INSERT INTO folders VALUES (?, ?, ?, ?, ?, ?)", rows)
    schema.add_indexes(db, "folders")


def _describe(db: sqlite3.Connection, report: ReportData) -> dict[str, Any]:
    counts, by_rule = (
        Queries(db).menus(LinkFilter())["verdicts"],
        Counter(one.rule for one in report.ungrouped().findings),
    )
    rules = (rule for rule in describe_all() if rule.code in by_rule) if by_rule else ()
    new = Counter(one.rule for one in report.ungrouped().findings if one.baseline == "new")
    return {
        "kinds": {name: counts[name] for name in (*schema.KINDS, "ignored")},
        "new": counts["new"],
        "pages": db.execute("SELECT count(*) FROM pages").fetchone()[0],
        "rules": [dataclasses.asdict(rule) | {"count": by_rule[rule.code], "new": new[rule.code]} for rule in rules],
        "rules_on": report.rules,
        "ignored_findings": Counter(one.rule for one in report.ignored_findings),
        "audit_gaps": [note[:2] for note in report.coded_notes if note.code in (*_NOTES_ON_AUDIT, "unjudged")],
        "notes": report.notes,
        "link_notes": [note for note in report.coded_notes if note.code in _NOTES_ON_LINKS],
        "error": report.error,
        "complete": report.summary.complete,
        "gaps": list(_gaps_in(report)),
    }


def _gaps_in(report: ReportData) -> Iterator[tuple[str, str]]:
    """Give the code and the fact of each thing that the run did not check."""
    yield from ((note.code, note.fact) for note in report.coded_notes if note.code not in _NOTES_ON_AUDIT)
    is_crawl = any(note.code == "crawl" for note in report.coded_notes)
    for reason, which in _SKIPS.items():
        if (count := report.summary.skipped_by_reason.get(reason)) and not (is_crawl and reason is Reason.EXTERNAL):
            yield reason.value, f"{plural(count, 'link')} {which} went unchecked"
