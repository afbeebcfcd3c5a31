"""The faults that each of a site's runs found, in one SQLite file beside its record. A store holds only its last run.

A row is a span of runs in which one fault stood unchanged, so the file grows with what changes. The baseline filter
decides what is new and what is fixed, once for each run. A fault that a run neither saw nor showed to be fixed is
carried on, so two distant runs are compared by what the runs between them concluded.

Only the process that builds a listing writes the file.
"""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from antcrawl.app.sites.history import SiteRecord
from antcrawl.filters.baseline import Baseline, unreached_in
from antcrawl.filters.comparison import with_unseen
from antcrawl.index.index import Index
from antcrawl.model.finding import Finding, Severity, Source
from antcrawl.model.report import JSON_VERSION, Entry, Link, ReportData
from antcrawl.support.paging import Window

PAGES_KEPT = 100  # of a link; one in a footer may be on a million
MOST_BYTES = 64 << 20  # of the spans that have ended; past that, the oldest runs keep only their counts
_SEVERITIES = list(Severity)

# A run is known by the time `at` which it ended. `since` is the first run of its address. One that is not `is_listed`
# was counted before its faults were kept, and serves only as the next run's baseline.
# A span holds from the run `first` until before the run `ended`. One whose `state` is "fixed" holds in no run.
_TABLES = """
PRAGMA auto_vacuum = FULL;
CREATE TABLE IF NOT EXISTS runs (
    at REAL PRIMARY KEY, address TEXT, root TEXT, since REAL, previous REAL, is_listed INTEGER, rules TEXT
);
CREATE TABLE IF NOT EXISTS spans (
    key TEXT, first REAL, ended REAL, is_new INTEGER,
    is_link INTEGER, state TEXT, severity INTEGER, message TEXT, value BLOB
);
CREATE INDEX IF NOT EXISTS spans_by_key ON spans (key, first);
CREATE INDEX IF NOT EXISTS spans_by_end ON spans (is_link, ended, first, state, is_new, severity, key);
"""
_HOLDS = "first <= {0} AND ended > {0}"
_OTHER = "EXISTS (SELECT 1 FROM spans INDEXED BY spans_by_key WHERE key = one.key AND {})"
_AT_END, _BETWEEN = _HOLDS.format(":end"), "first > :start AND first <= :end"
_WAS_THERE = f"(:is_next OR first <= :start OR {_OTHER.format(_HOLDS.format(':start'))})"
_IS_NEW = f"""CASE WHEN :is_next THEN is_new AND first = :end WHEN first <= :start THEN 0
    ELSE {_OTHER.format(f"is_new AND {_BETWEEN}")}
    AND NOT {_OTHER.format(f"{_HOLDS.format(':start')} AND severity <= one.severity")} END"""
_LASTED = "NOT " + _OTHER.format("first > one.first AND first <= :end")
CHANGES = {
    "new": f"state = 'seen' AND {_AT_END} AND {_IS_NEW}",
    "fixed": f"state = 'fixed' AND {_BETWEEN} AND {_WAS_THERE} AND {_LASTED}",
    "known": f"state = 'seen' AND {_AT_END} AND NOT {_IS_NEW}",
    "unchecked": f"state = 'unchecked' AND {_AT_END} AND {_WAS_THERE}",
    "unreached": f"state = 'unreached' AND {_AT_END} AND first > :start AND {_WAS_THERE}",
    "ignored": f"state = 'ignored' AND {_AT_END} AND {_WAS_THERE}",
}


class KeptRun(NamedTuple):
    at: float
    address: str
    root: str
    since: float
    previous: float | None  # the run that it was compared with
    is_listed: bool
    rules: str  # As JSON, this has the codes that were `on`, and their `counts` under keys such as "error dns".


class _Span(NamedTuple):
    is_link: bool
    state: str
    severity: int
    message: str
    value: bytes  # the entry for a baseline, and its pages


class _OldRound(msgspec.Struct):
    """Release 0.1 kept the findings of the last two runs."""

    at: float
    findings: Baseline
    ended: float | None = None


_LINK, _FINDING = msgspec.json.Decoder(tuple[Link, list[str]]), msgspec.json.Decoder(tuple[Finding, list[str]])


class FaultHistory:
    """Its methods block."""

    def __init__(self, beside: Path) -> None:
        """`beside` is any of the site's own files, such as its listing."""
        self._path = beside.with_suffix(".faults")

    def runs(self) -> dict[float, KeptRun]:
        with self._open() as db:
            return {row[0]: KeptRun(*row) for row in db.execute("SELECT * FROM runs ORDER BY at")}

    def baseline(self, run: KeptRun) -> Baseline:
        baseline = Baseline([], run.root)
        with self._open() as db:
            for is_link, value in db.execute(f"SELECT is_link, value FROM spans WHERE {_AT_END}", {"end": run.at}):
                (baseline.links if is_link else baseline.findings).append(_entry_in(is_link, value))
        return baseline

    def write_baseline(self, at: float | None, target: Path) -> bool:
        """Write a run's faults for --baseline. Return False if there is no such run."""
        if run := self.runs().get(at or math.nan):
            fields = msgspec.structs.asdict(self.baseline(run))
            target.write_bytes(msgspec.json.encode({"version": JSON_VERSION, **fields}))
        return run is not None

    def changes(
        self, start: float | None, end: KeptRun, of_links: bool, shown: str | None, window: Window
    ) -> tuple[dict[str, int], str, list[dict[str, Any]]]:
        """Count each of the `CHANGES` from one run to a later one. List the one `shown`, or else the first with any."""
        values = {"start": start or 0.0, "end": end.at, "is_next": start == end.previous}
        spans = f"FROM spans AS one WHERE is_link = {int(of_links)} AND ended > :start AND"
        with self._open() as db:
            counts = {
                name: db.execute(f"SELECT count(*) {spans} {where}", values).fetchone()[0]
                for name, where in CHANGES.items()
            }
            shown = shown or next((name for name, count in counts.items() if count), "known")
            ids = f"SELECT rowid {spans} {CHANGES[shown]} ORDER BY severity, key {window.sql}"
            query = f"SELECT severity, message, value FROM spans WHERE rowid IN ({ids}) ORDER BY severity, key"
            return counts, shown, [_describe(of_links, *row) for row in db.execute(query, values)]

    def add(self, run: KeptRun, spans: dict[str, _Span], new: set[str], fixed: dict[str, _Span]) -> None:
        """Add a run after the last one. It has these spans, by their keys."""
        with self._open(create=True) as db:
            held = {
                key: (row_id, _Span(*span))
                for row_id, key, *span in db.execute(
                    f"SELECT rowid, key, {', '.join(_Span._fields)} FROM spans WHERE ended = ?", [math.inf]
                )
            }
            same = {key for key, (_, span) in held.items() if spans.get(key) == span and key not in new}
            ended = ((run.at, row_id) for key, (row_id, _) in held.items() if key not in same)
            db.executemany("UPDATE spans SET ended = ? WHERE rowid = ?", ended)
            rows = [(key, run.at, math.inf, key in new, *span) for key, span in spans.items() if key not in same]
            rows += [(key, run.at, run.at, False, *span) for key, span in fixed.items()]
            db.executemany("INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
            db.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?)", run)

    def forget_after(self, at: float) -> None:
        """Take back the later runs, which failed or are to be counted again."""
        with self._open() as db:
            if db.execute("DELETE FROM runs WHERE at > ?", [at]).rowcount:
                db.execute("DELETE FROM spans WHERE first > ?", [at])
                db.execute("UPDATE spans SET ended = ? WHERE ended > ?", [math.inf, at])

    def prune(self, oldest: float, needed: float) -> None:
        """Forget the runs before `oldest`, and as many more as `MOST_BYTES` asks, but none from `needed` on."""
        size_of_row = "length(value) + length(message) + 3 * length(key)"
        sizes = f"SELECT ended, sum({size_of_row}) FROM spans WHERE ended < ? GROUP BY 1 ORDER BY 1 DESC"
        with self._open() as db:
            total = 0
            for ended, size in db.execute(sizes, [math.inf]).fetchall():
                if (total := total + size) > MOST_BYTES:
                    oldest = max(oldest, math.nextafter(ended, math.inf))
                    break
            oldest = min(oldest, needed)
            if db.execute("DELETE FROM runs WHERE at < ?", [oldest]).rowcount:
                db.execute("DELETE FROM spans WHERE ended < ?", [oldest])
                # No run that is kept has seen these.
                stale = "state IN ('unchecked', 'unreached') AND first < ? AND ended = ?"
                db.execute(f"UPDATE spans SET ended = (SELECT max(at) FROM runs) WHERE {stale}", [oldest, math.inf])

    def take_over_old_rounds(self) -> None:
        old = self._path.with_suffix(".runs")
        try:
            rounds = msgspec.json.decode(old.read_bytes(), type=list[_OldRound])
        except (OSError, msgspec.DecodeError):
            return
        for one in rounds:
            at, found = one.ended or one.at, one.findings
            if at > max(self.runs(), default=0.0):
                entries: list[Entry] = [*found.links, *found.findings]
                spans = {_key_of(entry): _span_of(entry, "seen") for entry in entries}
                self.add(KeptRun(at, "", found.root, at, None, False, "{}"), spans, set(), {})
        for path in (old, old.with_suffix(".kept-runs")):
            path.unlink(missing_ok=True)

    @contextmanager
    def _open(self, create: bool = False) -> Iterator[sqlite3.Connection]:
        """Give a connection in a transaction. A file that is missing or is no database holds no run."""
        with closing(sqlite3.connect(self._path if create or self._path.exists() else ":memory:", 60)) as db:
            try:
                if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'spans_by_end'").fetchone():
                    db.executescript(_TABLES)
            except sqlite3.OperationalError:
                raise
            except sqlite3.DatabaseError:
                self._path.unlink(missing_ok=True)
            else:
                with db:
                    yield db
                return
        with self._open(create) as db:
            yield db


class RunComparison:
    """Compares the run that `ended` then with the last good one before it, unless that was of another address."""

    def __init__(self, beside: Path, ended: float, index: Index) -> None:
        self._history, self._ended = FaultHistory(beside), ended
        self._record, plan = SiteRecord.load(beside.with_suffix(".site")), index.plan
        self.address = plan.mounts[0].prefix if plan.mounts else next(iter(plan.starts), "")
        self._history.take_over_old_rounds()
        self._kept = self._history.runs()
        is_good = {run.at: run.outcome != "failed" for run in self._record.history}
        good = [run for at, run in self._kept.items() if at < ended and is_good.get(at, not run.is_listed)]
        last = self._last = good[-1] if good else None
        self.has_moved = bool(last and (last.address != self.address if last.address else last.root != index.root))
        self.previous = None if self.has_moved else last

    def mark(self, report: ReportData, index: Index, has_ended: bool) -> None:
        """Mark the report's findings as new or known. Keep those of a run that `has_ended`, unless it is on record."""
        baseline = self.previous and self._history.baseline(self.previous)
        if baseline:
            baseline.mark(report, index)
        last_result = max((run.at for run in self._record.results), default=0.0)
        is_recorded = any(run.at == self._ended for run in self._record.history)
        is_due = last_result == self._ended and self._ended not in self._kept if is_recorded else True
        if has_ended and is_due and last_result <= self._ended and not report.error:
            self._keep(report, index, baseline or Baseline([]), is_listed=not is_recorded)

    def _keep(self, report: ReportData, index: Index, baseline: Baseline, is_listed: bool) -> None:
        seen = {_key_of(entry): entry for entry in report.entries if entry.severity}
        ignored = {*report.silenced, *map(_key_of, report.ignored), *map(_key_of, report.ignored_findings)}
        earlier: list[Entry] = [*baseline.links, *baseline.findings]
        spans = {key: _span_of(entry, "ignored") for entry in earlier if (key := _key_of(entry)) in ignored}
        unreached = set(map(_key_of, unreached_in(report, index)))
        for entry in with_unseen(report).entries:
            if entry.severity:
                now = seen.get(key := _key_of(entry))
                spans[key] = _span_of(entry, "seen" if now else "unreached" if key in unreached else "unchecked", now)
        counts = Counter(f"{entry.severity} {_rule_of(entry)}" for entry in seen.values())
        rules = json.dumps({"on": report.rules, "counts": counts})
        previous, ended = self.previous, self._ended
        since = previous.since if previous else ended
        run = KeptRun(ended, self.address, report.root, since, previous and previous.at, is_listed, rules)
        new = {key for key, entry in seen.items() if entry.baseline == "new"}
        self._history.forget_after(self._last.at if self._last else 0.0)
        self._history.add(run, spans, new, {_key_of(one): _span_of(one, "fixed") for one in report.fixed_entries})
        self._history.prune(
            min((run.at for run in self._record.history), default=0), previous.at if previous else ended
        )


def _rule_of(entry: Entry) -> str:
    """Give the rule that a list files the entry under. A link with several faults counts once, for the gravest."""
    if isinstance(entry, Finding):
        return entry.rule
    return entry.warnings[0].code if entry.severity is Severity.WARNING else str(entry.reason)


def _key_of(entry: Entry) -> str:
    return entry.key if isinstance(entry, Link) else json.dumps(entry.identity)


def _span_of(entry: Entry, state: str, as_seen: Entry | None = None) -> _Span:
    """`as_seen` may be less than `entry`: a broken link that a run could not verify stays broken for the next."""
    pages = sorted({source.page for source in entry.sources})[:PAGES_KEPT]
    bare: Entry
    if isinstance(entry, Link):
        bare = replace(entry, sources=[], baseline=None, broken_since=None, group=None)
    else:
        bare = Finding(entry.rule, entry.subject, entry.severity, entry.url, entry.message, entry.arguments)
    shown = as_seen or entry
    severity = shown.severity or Severity.WARNING
    message = shown.warnings[0].message if isinstance(shown, Link) and severity is Severity.WARNING else shown.message
    value = msgspec.json.encode((bare, pages))
    return _Span(isinstance(entry, Link), state, _SEVERITIES.index(severity), message, value)


def _entry_in(is_link: bool, value: bytes) -> Any:
    entry, pages = (_LINK if is_link else _FINDING).decode(value)
    entry.sources = [Source(page, None, None, "", "", "") for page in pages]
    return entry


def _describe(is_link: bool, severity: int, message: str, value: bytes) -> dict[str, Any]:
    entry = _entry_in(is_link, value)
    facts = {"url": entry.url, "severity": _SEVERITIES[severity].value, "message": message}
    return facts | {"rule": _rule_of(entry), "pages": [source.page for source in entry.sources]}
