"""The `Store` protocol on MongoDB."""

from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec
from pymongo import DeleteMany, ReplaceOne, UpdateMany, UpdateOne

from antcrawl.model import need
from antcrawl.model.result import Reason, Result
from antcrawl.model.rows import UNREACHED, Batch, Counts, Discovery, Record
from antcrawl.model.stored_request import decode_request
from antcrawl.model.task import Task
from antcrawl.store.columns import REFRESH_LANE, decode_rank, decode_result
from antcrawl.store.mongo import schema
from antcrawl.store.mongo.commit import CommitSteps
from antcrawl.store.mongo.connection import Connection, Document
from antcrawl.store.mongo.schema import BLOBS, BULK_ROWS, CONTROL, QUEUE_ORDER, URLS, advance, has_bits, key_of
from antcrawl.store.mongo.values import read_value, read_values, swap_value
from antcrawl.store.protocol import Part
from antcrawl.store.shards import Layout
from antcrawl.support.batches import batches
from antcrawl.support.errors import StoreError

_SCAN_ROWS, _HOSTS_AT_ONCE = 500, 50
_PEEK_SLACK = 16
_TASK_FIELDS = ("want", "got", "depth", "hops", "lineage", "priority", "score", "sequence")
_UNREACHED = {"want": 0, "depth": UNREACHED, "hops": UNREACHED, "refusal": "", "pending": False}
_RECORD_FIELDS = ("url", "want", "got", "depth", "priority", "score", "refusal", "cause", "result", "sequence")


@dataclass
class Lease:
    """What a worker may see and write. The cluster replaces these values; the store's thread reads them."""

    shards: frozenset[int] = frozenset()
    epoch: int = 0
    session: int = 0
    stale: dict[str, int] = field(default_factory=dict)  # URLs taken under a lost lease, with its epoch
    has_lapsed: Callable[[int], bool] = lambda session: False
    on_rows: Callable[[Collection[str]], None] = lambda hosts: None  # told the hosts of the rows that `peek` found


class MongoStore:
    shared = True

    def __init__(self, url: str, writing: bool = True, create: bool = True) -> None:
        self.database = Connection(url)
        self.label = self.database.label
        self.lease: Lease | None = None  # without one, every row is in view
        try:
            if not schema.check_format(self.database, writing and create):
                raise StoreError(f"{self.label} holds no crawl yet")
            self.layout = self.read_layout()
        except BaseException:
            self.close()
            raise

    def now(self) -> float:
        return self.database.now()

    def get_value(self, key: str) -> Any:
        return read_value(self.database, key)

    def get_values(self, prefix: str) -> dict[str, Any]:
        return read_values(self.database, prefix)

    def set_value(self, key: str, value: Any) -> None:
        self.commit(Batch(values={key: value}))

    def swap_value(self, key: str, expected: Any, value: Any) -> bool:
        return swap_value(self.database, key, expected, value)

    def roots(self, skip: int = 0) -> list[str]:
        return [root["url"] for root in self.database.find(schema.ROOTS, {"_id": {"$gte": skip}}, sort=[("_id", 1)])]

    def lookup(self, urls: Collection[str]) -> dict[str, tuple[int, int]]:
        rows = schema.rows_of(self.database, urls, ["want", "depth"], hint="seen")
        return {url: (row["want"], row["depth"]) for url, row in rows}

    def commit(self, batch: Batch) -> None:
        for step in self.commit_steps(batch):
            step()

    def commit_steps(self, batch: Batch) -> list[Callable[[], None]]:
        if (lease := self.lease) is None:
            return CommitSteps(self.database, batch, self.layout).steps()
        epoch = lease.epoch  # read it first: the cluster fills `stale` before it advances the epoch
        epoch = min([epoch, *(lease.stale.pop(outcome.url, epoch) for outcome in batch.outcomes)])
        return CommitSteps(self.database, batch, self.layout, epoch, lease.session).steps()

    def backlog(self, limit: int) -> dict[str, int]:
        rows = self._over_pending(self.lease.shards if self.lease else None, _tally("$host", limit))
        return {row["_id"]: row["rows"] for row in rows}

    def census(self, shards: Collection[int], limit: int) -> tuple[dict[str, int], dict[int, int]]:
        """The pending rows of these shards: by host, for up to `limit` hosts, and by shard."""
        facets = {"hosts": _tally("$host", limit), "shards": _tally("$shard", self.layout.size)}
        found = self._over_pending(shards, [{"$project": {"_id": 0, "host": 1, "shard": 1}}, {"$facet": facets}])
        hosts, by_shard = ({row["_id"]: row["rows"] for facet in found for row in facet[name]} for name in facets)
        return hosts, by_shard

    def peek(self, wanted: Mapping[str, int], skip: Container[str]) -> dict[str, list[Task]]:
        found: dict[str, list[Task]] = {host: [] for host in wanted}
        limits = {host: count + _PEEK_SLACK for host, count in wanted.items()}
        while limits:
            # Any number of a host's best rows may be in `skip`, so the query is repeated for a host that falls short.
            heads, asked, limits = self._queue_heads(limits), limits, {}
            for host, rows in heads.items():
                free = [row for row in rows if row["url"] not in skip and not self._is_held(row)]
                if len(free) < wanted[host] and len(rows) == asked[host]:
                    limits[host] = asked[host] * 4
                else:
                    found[host] = [_task(row) for row in free[: wanted[host]]]
        if self.lease:
            self.lease.on_rows([host for host, tasks in found.items() if tasks])
        return found

    def records(self, urls: Collection[str], parts: Collection[Part] = ()) -> dict[str, Record]:
        return {url: self._record(row) for url, row in schema.rows_of(self.database, urls, [*_RECORD_FIELDS, *parts])}

    def scan(self, parts: Collection[Part] = (), fetched_since: float | None = None) -> Iterator[Record]:
        recent = {} if fetched_since is None else {"fetched_at": {"$gte": fetched_since}}
        return map(self._record, self._scan(recent, [*_RECORD_FIELDS, *parts]))

    def refused(self, reason: Reason) -> Iterator[Discovery]:
        fields = ["url", "host", "want", "depth", "hops", "lineage"]
        query = {"refusal": {"$regex": f"^{reason.value} "}, "want": {"$bitsAllClear": need.FETCH}}
        return (Discovery(*(row[name] for name in fields)) for row in self._scan(query, [*fields, "sequence"]))

    def body(self, digest: str) -> Iterator[bytes]:
        head = self.database.get(BLOBS, digest) or {}
        if "data" in head:
            yield head["data"]
        for name in head.get("parts", ()):
            yield from self.body(name)

    def body_digests(self) -> Iterator[str]:
        return self._blob_keys("^[0-9a-f]+$")

    def drop_bodies(self, digests: Collection[str]) -> None:
        for some in batches(digests, BULK_ROWS):
            heads = self.database.find(BLOBS, {"_id": {"$in": some}, "parts": {"$exists": True}})
            names = (some, *(head["parts"] for head in heads))
            self.database.write(BLOBS, [DeleteMany({"_id": {"$in": keys}}) for keys in names], ordered=True)

    def similar(self, keys: Collection[int]) -> list[tuple[int, int, str]]:
        return [
            (entry["key"], entry["simhash"], entry["url"])
            for some in batches(keys, BULK_ROWS)
            for entry in self.database.find(schema.FINGERPRINTS, {"key": {"$in": some}})
        ]

    def counts(self) -> Counts:
        refused = {"$ne": ["$refusal", ""]}
        fetched = [has_bits("$got", need.FETCH), has_bits("$want", need.FETCH), {"$not": [refused]}]
        tests = {
            "fetched": {"$and": fetched},
            "fetched_in_scope": {"$and": [*fetched, has_bits("$want", need.LINKS)]},
            "pending": schema.IS_PENDING,
            "refused": refused,
        }
        sums = {name: {"$sum": {"$cond": [test, 1, 0]}} for name, test in tests.items()}
        totals = self.database.aggregate(URLS, [{"$group": {"_id": None, **sums}}], long=True, hint="tally")
        return Counts(**{name: total[name] for total in totals for name in tests})

    def restart(self, keep_visits: bool) -> None:
        kept = {"$cond": [{"$ne": ["$refusal", ""]}, 0, {"$bitAnd": ["$got", need.FETCH]}]} if keep_visits else 0
        fields = {**_UNREACHED, "got": kept}
        self.database.write(URLS, [UpdateMany({}, [{"$set": fields}, {"$unset": ["request", "asks"]}])], long=True)
        self.database.write(schema.ROOTS, [DeleteMany({})])

    def drop_unreached(self) -> None:
        self.database.write(URLS, [DeleteMany({"want": 0})], long=True)
        # A large part is a blob that its row names, and stays behind when the row gets another.
        if unused := set(self._blob_keys(f"^({'|'.join(schema.PARTS)})-[0-9a-f]+$")):
            has_blob = {"$or": [{part: {"$type": "string"}} for part in schema.PARTS]}
            for row in self._scan(has_blob, ["sequence", *schema.PARTS]):
                unused.difference_update(map(row.get, schema.PARTS))
            self.drop_bodies(unused)

    def reopen(self, scores: Mapping[str, float], *, keep: bool) -> None:
        wanted = {"want": {"$bitsAllSet": need.FETCH}}
        reset = {"got": 0, "refusal": "", "pending": True} | ({"priority": REFRESH_LANE} if keep else {})
        self._update(
            UpdateOne({"_id": key_of(url), **wanted}, {"$set": {"score": score, **reset}})
            for url, score in scores.items()
        )
        advance(self.database, "changes")

    def withdraw(self, urls: Collection[str], needs: int) -> None:
        if needs & need.FETCH:
            self._update(UpdateOne({"_id": key_of(url)}, {"$set": {**_UNREACHED, "got": 0}}) for url in urls)
        else:
            change = {"$bit": {"want": {"and": ~needs}, "got": {"and": ~needs}}}
            self._update(UpdateOne({"_id": key_of(url), "pending": {"$ne": True}}, change) for url in urls)

    def rescore(self, ranks: Iterable[tuple[str, int, float]]) -> None:
        def change(priority: int, score: float) -> list[Document]:
            kept = {"$cond": [{"$lt": ["$priority", REFRESH_LANE]}, priority, "$priority"]}
            return [{"$set": {"priority": kept, "score": score}}]

        self._update(UpdateOne({"_id": key_of(url)}, change(priority, score)) for url, priority, score in ranks)

    def close(self) -> None:
        self.database.close()

    def read_layout(self) -> Layout:
        return msgspec.convert(self.database.get(CONTROL, "layout") or {}, Layout)

    def set_layout(self, layout: Layout) -> None:
        """Moves every row to its new shard. No worker may be running."""
        saved = self.database.get(CONTROL, "layout") or {"prefixes": []}
        if saved["prefixes"] != layout.prefixes or saved.get("moving"):
            self.database.write(
                CONTROL, [UpdateOne({"_id": "layout"}, {"$set": {**saved, "moving": True}}, upsert=True)]
            )
            self._update(
                UpdateOne({"_id": row["_id"]}, {"$set": {"shard": shard}})
                for row in self._scan({}, ["url", "host", "shard", "sequence"])
                if (shard := layout.shard_of(row["url"], row["host"])) != row["shard"]
            )
        self.database.write(CONTROL, [ReplaceOne({"_id": "layout"}, msgspec.to_builtins(layout), upsert=True)])
        self.layout = layout

    def _over_pending(self, shards: Collection[int] | None, stages: list[Document]) -> list[Document]:
        if shards is not None and not shards:
            return []
        everything = shards is None or len(shards) == self.layout.size
        match = {"pending": True} if everything else {"pending": True, "shard": {"$in": list(shards or ())}}
        return self.database.aggregate(URLS, [{"$match": match}, *stages], long=True, hint="backlog")

    def _queue_heads(self, limits: Mapping[str, int]) -> dict[str, list[Document]]:
        heads: dict[str, list[Document]] = {host: [] for host in limits}
        fields = dict.fromkeys(("url", "host", "result", "hold", "request", "asks", "scraped", *_TASK_FIELDS), 1) | {
            "_id": 0
        }
        pipelines: list[list[Document]] = [
            [{"$match": match}, {"$sort": QUEUE_ORDER}, {"$limit": limit}, {"$project": fields}]
            for host, limit in limits.items()
            if (match := self._queue_of(host))
        ]
        for first, *others in batches(pipelines, _HOSTS_AT_ONCE):
            unions = [{"$unionWith": {"coll": URLS, "pipeline": pipeline}} for pipeline in others]
            for row in self.database.aggregate(URLS, [*first, *unions], batchSize=BULK_ROWS):
                heads[row["host"]].append(row)
        for rows in heads.values():  # a union promises no order
            rows.sort(key=lambda row: (-row["priority"], -row["score"], row["sequence"]))
        return heads

    def _queue_of(self, host: str) -> Document | None:
        """The filter for a host's pending rows in view; None if it can have none."""
        match: Document = {"pending": True, "host": host}
        if self.lease is None:
            return match
        possible = self.layout.shards_of_host(host)
        owned = self.lease.shards.intersection(possible)
        if len(owned) < len(possible):
            # As an expression, so that the planner is not tempted by the index that cannot give the order.
            match["$expr"] = {"$in": ["$shard", list(owned)]}
        return match if owned else None

    def _is_held(self, row: Document) -> bool:
        lease = self.lease
        return "hold" in row and lease is not None and not lease.has_lapsed(row["hold"])

    def _scan(self, query: Document, fields: list[str]) -> Iterator[Document]:
        """Short reads, so that neither a slow reader nor an election loses a cursor."""
        last = 0
        options: Document = {"sort": [("sequence", 1)], "limit": _SCAN_ROWS, "batch_size": _SCAN_ROWS}
        while rows := self.database.find(URLS, {"sequence": {"$gt": last}, **query}, fields, **options):
            last = rows[-1]["sequence"]
            yield from rows

    def _blob_keys(self, pattern: str) -> Iterator[str]:
        last = ""
        options: Document = {"sort": [("_id", 1)], "limit": BULK_ROWS, "batch_size": BULK_ROWS}
        while blobs := self.database.find(BLOBS, {"_id": {"$gt": last, "$regex": pattern}}, ["_id"], **options):
            last = blobs[-1]["_id"]
            yield from (blob["_id"] for blob in blobs)

    def _update(self, updates: Iterable[UpdateOne]) -> None:
        for some in batches(updates, BULK_ROWS):
            self.database.write(URLS, some)

    def _record(self, row: Document) -> Record:
        priority, lane = decode_rank(row["priority"])
        parts: list[Any] = [
            b"".join(self.body(part)) if isinstance(part, str) else part for part in map(row.get, schema.PARTS)
        ]
        ranks = (row["want"], row["got"], row["depth"], priority, row["score"])
        parts.append(row.get("asks"))
        return Record(row["url"], *ranks, schema.refusal_of(row), _result(row), lane, *parts)


def _tally(key: str, limit: int) -> list[Document]:
    return [{"$group": {"_id": key, "rows": {"$sum": 1}}}, {"$limit": limit}]


def _result(row: Document) -> Result | None:
    return decode_result(row["result"]) if "result" in row else None


def _task(row: Document) -> Task:
    task = Task(row["url"], row["host"], *map(row.__getitem__, _TASK_FIELDS))
    task.priority, task.lane = decode_rank(task.priority)
    task.previous, task.request = _result(row), decode_request(row["request"]) if "request" in row else None
    task.previous_scraped = row["scraped"] if isinstance(row.get("scraped"), bytes) else None
    task.asks = row.get("asks", "")
    return task
