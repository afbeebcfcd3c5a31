"""The store in one SQLite file. A batch is one transaction."""

import json
import sqlite3
import time
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any, get_args

import msgspec

from antcrawl.model import need
from antcrawl.model.body import TEMPLATE_PREFIX, Body
from antcrawl.model.result import Reason, Refusal
from antcrawl.model.rows import UNREACHED, Batch, Counts, Discovery, Outcome, Record
from antcrawl.model.stored_request import decode_request, encode_request
from antcrawl.model.task import Task
from antcrawl.store.columns import REFRESH_LANE, decode_rank, decode_refusal, decode_result, encode_cause
from antcrawl.store.protocol import Part
from antcrawl.store.sqlite import file as sqlite_file
from antcrawl.store.sqlite.descriptors import Descriptor
from antcrawl.store.sqlite.file import PENDING
from antcrawl.store.sqlite.log_flusher import LogFlusher
from antcrawl.store.sqlite.writer_lock import WriterLock
from antcrawl.support.batches import batches
from antcrawl.support.errors import StoreError

_SCAN_ROWS = 500
_BUSY_BATCH = 50  # outcomes; smaller batches mean a crawl that has time to wait for the disk
_PARTS = get_args(Part)  # in the order of `Record`
_LOOKUP_ROWS = 900  # SQLite before 3.32 takes at most 999 placeholders
_encode = msgspec.msgpack.Encoder().encode

# The SQL keeps to SQLite 3.24, so it has CASE for iif() and FILTER. Placeholders are bare, because Python 3.12.0 to
# 3.12.3 warn of numbered ones, and named ones are slower to bind. So are None and booleans, for which Python looks for
# an adapter each time; 0 stands for NULL where that is the usual value.
_KEPT_ONCE_NEEDED = ", ".join(
    f"{column} = CASE WHEN want & 1 THEN {column} ELSE excluded.{column} END"
    for column in ("host", "lineage", "score", "refusal", "refusal_message", "refusal_cause")
)
_DISCOVER = f"""
INSERT INTO urls (url, host, want, depth, hops, lineage, priority, score, refusal, refusal_message, refusal_cause)
VALUES (?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), nullif(?, 0), nullif(?, 0))
ON CONFLICT (url) DO UPDATE SET
    want = want | excluded.want, depth = min(depth, excluded.depth), hops = min(hops, excluded.hops),
    got = CASE WHEN ? AND excluded.depth < depth THEN got & ~{need.ENTER} ELSE got END,
    priority = CASE WHEN want & 1 THEN max(priority, excluded.priority) ELSE excluded.priority END,
    {_KEPT_ONCE_NEEDED}
"""
_FINISH = f"""
UPDATE urls SET got = ? & ~(CASE WHEN ? AND depth < ? THEN {need.ENTER} ELSE 0 END),
    refusal = nullif(?, 0), refusal_message = nullif(?, 0), refusal_cause = nullif(?, 0),
    fetched_at = coalesce(?, fetched_at)
WHERE url = ?
"""
_UNREACHED = f"want = 0, depth = {UNREACHED}, hops = {UNREACHED}, refusal = NULL, refusal_message = NULL"
_SAVE = "INSERT OR REPLACE INTO results SELECT id, ?, ?, ?, ? FROM urls WHERE url = ?"
_SAVE_RESULT_ONLY = """
INSERT INTO results (id, result) SELECT id, ? FROM urls WHERE url = ?
ON CONFLICT (id) DO UPDATE SET result = excluded.result
"""
_SAVE_REQUEST = "INSERT OR REPLACE INTO requests SELECT id, ? FROM urls WHERE url = ?"
_ADD_ASKS = """
INSERT INTO asks SELECT id, ? FROM urls WHERE url = ? ON CONFLICT (id) DO UPDATE SET asks = asks || excluded.asks
"""
_REOPEN_IF_ASKED = f"""
UPDATE urls SET got = got & ~{need.ENTER}
WHERE url = ? AND refusal IS NULL AND (SELECT length(asks) FROM asks WHERE asks.id = urls.id) > ?
"""
_SAVE_SCRAPED = "INSERT OR REPLACE INTO scraped SELECT id, ? FROM urls WHERE url = ?"
_PREVIOUS = "SELECT id, result, scraped FROM results LEFT JOIN scraped USING (id) WHERE id IN"
_BACKLOG = f"SELECT host, count(*) FROM urls INDEXED BY queue WHERE {PENDING} GROUP BY host LIMIT ?"
_PEEK = f"""
SELECT url, want, got, depth, hops, lineage, priority, score, id, fetched_at, request, asks
FROM urls INDEXED BY queue LEFT JOIN requests USING (id) LEFT JOIN asks USING (id)
WHERE host = ? AND {PENDING} ORDER BY priority DESC, score DESC, id
"""


class SqliteStore:
    shared = False

    def __init__(self, path: Path | None, writing: bool = True, create: bool = True) -> None:
        """With no path, the store is temporary."""
        sqlite_file.check_library()
        self.label = str(path or "the temporary store")
        self._flusher: LogFlusher | None = None
        with ExitStack() as cleanup:
            if path is None:
                self._db = cleanup.enter_context(closing(sqlite_file.connect_temporary()))
            else:
                self._db = self._connect(path, writing, create, cleanup)
            with self._errors():
                self._cause = "refusal_cause" if sqlite_file.has_causes(self._db) else "NULL"
            self._cleanup = cleanup.pop_all()

    def _connect(self, path: Path, writing: bool, create: bool, cleanup: ExitStack) -> sqlite3.Connection:
        sqlite_file.check_identity(path, may_create=writing and create)
        if writing:
            cleanup.callback(WriterLock(path).release)
        try:
            descriptor = cleanup.enter_context(closing(Descriptor(path, create=writing and create)))
        except OSError as error:
            raise StoreError(f"cannot open the store {path}: {error.strerror}") from None
        with self._errors():
            connection = cleanup.enter_context(closing(sqlite_file.connect(path, writing)))
        if writing:
            descriptor.guard_log(True)
            cleanup.callback(descriptor.guard_log, False)
            self._flusher = cleanup.enter_context(closing(LogFlusher(path)))
        return connection

    def now(self) -> float:
        return time.time()

    def get_value(self, key: str) -> Any:
        rows = self._read("SELECT value FROM state WHERE key = ?", key)
        return json.loads(rows[0][0]) if rows else None

    def get_values(self, prefix: str) -> dict[str, Any]:
        rows = self._read("SELECT key, value FROM state WHERE key BETWEEN ? AND ?", prefix, prefix + "\U0010ffff")
        return {key: json.loads(value) for key, value in rows}

    def set_value(self, key: str, value: Any) -> None:
        self.commit(Batch(values={key: value}))

    def swap_value(self, key: str, expected: Any, value: Any) -> bool:
        with self._transaction() as db:
            if is_unchanged := bool(self.get_value(key) == expected):
                db.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value)))
        return is_unchanged

    def roots(self, skip: int = 0) -> list[str]:
        return [url for (url,) in self._read("SELECT url FROM roots ORDER BY id LIMIT -1 OFFSET ?", skip)]

    def lookup(self, urls: Collection[str]) -> dict[str, tuple[int, int]]:
        rows = self._read_among("SELECT url, want, depth FROM urls WHERE url IN", urls)
        return {url: (needs, depth) for url, needs, depth in rows}

    def commit(self, batch: Batch) -> None:
        matters = int(batch.depth_matters)
        with self._transaction() as db:
            requests, asks = self._requests_and_asks(batch)
            if batch.roots:
                db.executemany("INSERT OR IGNORE INTO roots (url) VALUES (?)", [(url,) for url in batch.roots])
            db.executemany(
                _DISCOVER,
                [
                    (
                        d.url,
                        d.host,
                        d.needs,
                        d.depth,
                        d.hops,
                        d.lineage,
                        REFRESH_LANE if d.lane else d.priority,
                        d.score,
                        *_columns(d.refusal),
                        matters,
                    )
                    for d in batch.discoveries
                ],
            )
            db.executemany(
                _FINISH,
                [
                    (o.done, matters, o.depth, *_columns(o.refusal), o.fetched and o.fetched.result.fetched_at, o.url)
                    for o in batch.outcomes
                ],
            )
            if requests:
                db.executemany(_SAVE_REQUEST, requests)
            if asks or (any(o.asks_read >= 0 for o in batch.outcomes) and self._read("SELECT 1 FROM asks LIMIT 1")):
                db.executemany(_ADD_ASKS, [("".join(lines), key) for key, lines in asks.items()])
                read = dict.fromkeys(asks, 0) | {o.url: o.asks_read for o in batch.outcomes if o.asks_read >= 0}
                db.executemany(_REOPEN_IF_ASKED, read.items())
            for outcome in batch.outcomes:
                self._save(outcome)
            for template in batch.templates:
                self._save_body(template)
            if batch.credits:
                credits = zip(batch.credits.values(), batch.credits, strict=True)
                db.executemany("UPDATE urls SET score = score + ? WHERE url = ?", credits)
            if batch.fingerprints:
                insert = "INSERT OR REPLACE INTO fingerprints SELECT ?, id, ? FROM urls WHERE url = ?"
                db.executemany(insert, batch.fingerprints)
            for key, value in batch.values.items():
                if value is None:
                    db.execute("DELETE FROM state WHERE key = ?", (key,))
                else:
                    db.execute("INSERT OR REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value)))
        if self._flusher and len(batch.outcomes) >= _BUSY_BATCH:
            self._flusher.start()

    def _requests_and_asks(self, batch: Batch) -> tuple[list[tuple[bytes, str]], dict[str, list[str]]]:
        """Give the request of each discovery that is the first to need its row fetched, and the later ones' asks."""
        requests: list[tuple[bytes, str]] = []
        asks: dict[str, list[str]] = {}
        keys = {found.url for found in batch.discoveries if found.request or found.ask}
        wanted = {key for key, (needs, _) in self.lookup(keys - batch.new).items() if needs & need.FETCH}
        for found in batch.discoveries if keys else ():
            if found.url in wanted and found.ask:
                asks.setdefault(found.url, []).append(found.ask)
            elif found.url not in wanted and found.needs & need.FETCH:
                wanted.add(found.url)
                if found.request:
                    requests.append((encode_request(found.request), found.url))
        return requests, asks

    def _save(self, outcome: Outcome) -> None:
        if outcome.scraped is not None:
            self._db.execute(_SAVE_SCRAPED, (outcome.scraped, outcome.url))
        fetched = outcome.fetched
        if fetched is None:
            return
        if fetched.unchanged:
            self._db.execute(_SAVE_RESULT_ONLY, (_encode(fetched.result), outcome.url))
            return
        self._db.execute(_SAVE, (_encode(fetched.result), fetched.links, fetched.anchors, fetched.places, outcome.url))
        if fetched.body:
            self._save_body(fetched.body)

    def _save_body(self, body: Body) -> None:
        if not self._db.execute("SELECT 1 FROM bodies WHERE digest = ?", (body.digest,)).fetchone():
            parts = ((body.digest, number, part) for number, part in enumerate(body.parts()))
            self._db.executemany("INSERT INTO bodies VALUES (?, ?, ?)", parts)

    def backlog(self, limit: int) -> dict[str, int]:
        return dict(self._read(_BACKLOG, limit))

    def peek(self, wanted: Mapping[str, int], skip: Container[str]) -> dict[str, list[Task]]:
        found: dict[str, list[Task]] = {}
        revisits: dict[int, Task] = {}
        with self._errors():
            for host, count in wanted.items():
                tasks = found[host] = []
                cursor = self._db.execute(_PEEK, (host,))
                for row in cursor:
                    if row[0] not in skip:
                        tasks.append(task := Task(row[0], host, *row[1:9]))
                        task.priority, task.lane = decode_rank(task.priority)
                        if row[10] is not None:
                            task.request = decode_request(row[10])
                        task.asks = row[11] or ""
                        if row[9] is not None:
                            revisits[row[8]] = task
                        if len(tasks) >= count:
                            break
                cursor.close()
        for row_id, result, scraped in self._read_among(_PREVIOUS, revisits):
            revisits[row_id].previous, revisits[row_id].previous_scraped = decode_result(result), scraped
        return found

    def records(self, urls: Collection[str], parts: Collection[Part] = ()) -> dict[str, Record]:
        if not urls:  # Most commits ask so twice.
            return {}
        return {row[1]: _record(row) for row in self._read_among(f"{_select(parts, self._cause)} WHERE url IN", urls)}

    def scan(self, parts: Collection[Part] = (), fetched_since: float | None = None) -> Iterator[Record]:
        # Short reads, so that a slow reader never keeps a running crawl from folding its log back.
        recent = "? IS NULL" if fetched_since is None else "fetched_at >= ?"
        query = f"{_select(parts, self._cause)} WHERE id > ? AND {recent} ORDER BY id LIMIT {_SCAN_ROWS}"
        last = 0
        while rows := self._read(query, last, fetched_since):
            last = rows[-1][0]
            yield from map(_record, rows)

    def refused(self, reason: Reason) -> Iterator[Discovery]:
        query = (
            "SELECT id, url, host, want, depth, hops, lineage FROM urls"
            f" WHERE id > ? AND refusal = ? AND NOT want & {need.FETCH} ORDER BY id LIMIT {_SCAN_ROWS}"
        )
        last = 0
        while rows := self._read(query, last, reason.value):
            last = rows[-1][0]
            yield from (Discovery(*row[1:]) for row in rows)

    def body(self, digest: str) -> Iterator[bytes]:
        part = 0
        while rows := self._read("SELECT data FROM bodies WHERE digest = ? AND part = ?", digest, part):
            yield rows[0][0]
            part += 1

    def body_digests(self) -> Iterator[str]:
        query = f"SELECT DISTINCT digest FROM bodies WHERE digest > ? AND digest < ? ORDER BY digest LIMIT {_SCAN_ROWS}"
        last = ""
        while rows := self._read(query, last, TEMPLATE_PREFIX):
            last = rows[-1][0]
            yield from (digest for (digest,) in rows)

    def drop_bodies(self, digests: Collection[str]) -> None:
        with self._transaction() as db:
            db.executemany("DELETE FROM bodies WHERE digest = ?", [(digest,) for digest in digests])

    def similar(self, keys: Collection[int]) -> list[tuple[int, int, str]]:
        return self._read_among("SELECT key, simhash, url FROM fingerprints JOIN urls USING (id) WHERE key IN", keys)

    def counts(self) -> Counts:
        fetched = "want & got & 1 AND refusal IS NULL"
        totals = (fetched, f"{fetched} AND want & {need.LINKS}", PENDING)
        columns = ", ".join(f"count(CASE WHEN {condition} THEN 1 END)" for condition in totals)
        return Counts(*self._read(f"SELECT {columns}, count(refusal) FROM urls")[0])

    def restart(self, keep_visits: bool) -> None:
        with self._transaction() as db:
            kept = "CASE WHEN ? AND refusal IS NULL THEN got & 1 ELSE 0 END"
            db.execute(f"UPDATE urls SET {_UNREACHED}, got = {kept}", (keep_visits,))
            db.execute("DELETE FROM roots")
            db.execute("DELETE FROM requests")
            db.execute("DELETE FROM asks")

    def drop_unreached(self) -> None:
        with self._transaction() as db:
            for table in ("results", "scraped", "urls"):
                db.execute(f"DELETE FROM {table} WHERE id IN (SELECT id FROM urls WHERE want = 0)")

    def reopen(self, scores: Mapping[str, float], *, keep: bool) -> None:
        lane = f", priority = {REFRESH_LANE}" if keep else ""
        change = f"UPDATE urls SET got = 0, score = ?, refusal = NULL, refusal_message = NULL{lane}"
        with self._transaction() as db:
            db.executemany(f"{change} WHERE url = ? AND want & 1", zip(scores.values(), scores, strict=True))

    def withdraw(self, urls: Collection[str], needs: int) -> None:
        change = f"want = want & ~{needs}, got = got & ~{needs} WHERE url = ? AND NOT ({PENDING})"
        with self._transaction() as db:
            change = f"{_UNREACHED}, got = 0 WHERE url = ?" if needs & need.FETCH else change
            db.executemany(f"UPDATE urls SET {change}", [(url,) for url in urls])

    def rescore(self, ranks: Iterable[tuple[str, int, float]]) -> None:
        with self._transaction() as db:
            rows = ((priority, score, url) for url, priority, score in ranks)
            priority = f"CASE WHEN priority < {REFRESH_LANE} THEN ? ELSE priority END"
            db.executemany(f"UPDATE urls SET priority = {priority}, score = ? WHERE url = ?", rows)

    def close(self) -> None:
        self._cleanup.close()

    def _read(self, query: str, *arguments: object) -> list[Any]:
        with self._errors():
            return self._db.execute(query, arguments).fetchall()

    def _read_among(self, query: str, values: Collection[Any]) -> list[Any]:
        rows = []
        for some in batches(values, _LOOKUP_ROWS):
            # Padding to a few sizes lets SQLite reuse its compiled statements.
            some += [-1] * (min(_LOOKUP_ROWS, 1 << (len(some) - 1).bit_length()) - len(some))
            rows += self._read(f"{query} ({'?,' * (len(some) - 1)}?)", *some)
        return rows

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._errors():
            self._db.execute("BEGIN IMMEDIATE")
            try:
                yield self._db
                self._db.execute("COMMIT")
            finally:
                if self._db.in_transaction:
                    self._db.execute("ROLLBACK")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(f"cannot use {self.label}: {sqlite_file.explain(error)}") from error


def _columns(refusal: Refusal | None) -> tuple[str, str, str] | tuple[int, int, int]:
    return (refusal.reason.value, refusal.message, encode_cause(refusal)) if refusal else (0, 0, 0)


def _select(parts: Collection[Part], cause: str) -> str:
    """Even a NULL takes time to read, so the columns end with the last part that is asked for."""
    count = max(map(_PARTS.index, parts), default=-1) + 1
    packed = "".join(f", {part if part in parts else 'NULL'}" for part in _PARTS[:count])
    columns = f"id, url, want, got, depth, priority, score, refusal, refusal_message, {cause}, result"
    tables = ["results", *["scraped"] * ("scraped" in parts), *["requests"] * ("request" in parts)]
    tables += ["asks"] * ("asks" in parts)
    return f"SELECT {columns}{packed} FROM urls" + "".join(f" LEFT JOIN {table} USING (id)" for table in tables)


def _record(row: Any) -> Record:
    _, url, needs, done, depth, rank, score, refusal, message, cause, result = row[:11]
    priority, lane = decode_rank(rank)
    refused = refusal and decode_refusal(refusal, message, cause)
    result = result and decode_result(result)
    return Record(url, needs, done, depth, priority, score, refused, result, lane, *row[11:])
