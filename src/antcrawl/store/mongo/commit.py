"""A commit without a transaction: steps in an order that is safe to stop after any of them, and to repeat.

A page is first saved *unsettled*: fetched, but still pending because its links are not entered. Whoever finds it so
replays it from the store without a request.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any

import msgspec
from pymongo import InsertOne, ReplaceOne, ReturnDocument, UpdateOne

from antcrawl.model import want as wants
from antcrawl.model.body import PART_BYTES, Body, digest_of
from antcrawl.model.rows import Batch, Discovery, Outcome
from antcrawl.model.shards import Layout
from antcrawl.store.mongo import schema
from antcrawl.store.mongo.connection import Connection, Document
from antcrawl.store.mongo.schema import BLOBS, CONTROL, MARK_PENDING, URLS, has_bits, key_of, refusal_text

_INLINE_BYTES = 256 << 10
_BLOB_PARTS_AT_ONCE = 8
_encode = msgspec.msgpack.Encoder().encode


class Commit:
    def __init__(
        self, database: Connection, batch: Batch, layout: Layout, epoch: int | None = None, session: int | None = None
    ) -> None:
        """With an `epoch`, rows that a later epoch wrote are left alone. `session` names the worker's lease."""
        self._database, self._batch, self._layout, self._epoch, self._session = database, batch, layout, epoch, session
        self._outcomes = {outcome.url: outcome for outcome in batch.outcomes}
        self._pages: dict[str, Document] = {}  # the fields still to be saved, by URL
        self._large: dict[str, Iterable[bytes]] = {}
        self._small: dict[str, bytes] = {}
        for template in batch.templates:
            self._keep(template)
        for outcome in batch.outcomes:
            self._pack(outcome)

    def steps(self) -> list[Callable[[], None]]:
        return [
            self._save_blobs,
            self._save_fingerprints,
            self._save_unsettled,
            self._add_roots,
            self._insert_targets,
            self._mark_change,
            self._settle,
            self._credit,
            self._save_values,
        ]

    def _pack(self, outcome: Outcome) -> None:
        if (visit := outcome.visit) is None:
            return
        page = self._pages.setdefault(outcome.url, {})
        page |= {"result": _encode(visit.result), "fetched_at": visit.result.fetched_at}
        if visit.unchanged:
            return
        for name in schema.PARTS:
            page[name] = packed = getattr(visit, name)
            if packed and len(packed) > _INLINE_BYTES:
                page[name] = key = f"{name}-{digest_of(packed)}"
                self._large[key] = [packed[at : at + PART_BYTES] for at in range(0, len(packed), PART_BYTES)]
        if visit.body:
            self._keep(visit.body)

    def _keep(self, body: Body) -> None:
        if body.spool is None and len(body.data) <= PART_BYTES:
            self._small.setdefault(body.digest, body.data)
        else:
            self._large[body.digest] = body.parts()

    def _save_blobs(self) -> None:
        """A blob exists once its head does. The head names its other parts by their content, since two workers may
        compress one body differently."""
        heads: list[Document] = [{"_id": key, "data": data} for key, data in self._small.items()]
        for key, parts in self._large.items():
            if self._database.find(BLOBS, {"_id": key}, ["_id"]):
                continue
            names: list[str] = []
            remaining = iter(parts)
            while some := [{"_id": f"{key}-{digest_of(p)}", "data": p} for p in islice(remaining, _BLOB_PARTS_AT_ONCE)]:
                self._database.write(BLOBS, [InsertOne(part) for part in some])
                names += [str(part["_id"]) for part in some]
            heads.append({"_id": key, "parts": names})
        self._database.write(BLOBS, [InsertOne(head) for head in heads])

    def _save_fingerprints(self) -> None:
        prints = [
            {"_id": key_of(f"{key} {url}"), "key": key, "simhash": simhash, "url": url}
            for key, simhash, url in self._batch.fingerprints
        ]
        known = self._database.write(schema.FINGERPRINTS, [InsertOne(entry) for entry in prints])
        again = [ReplaceOne({"_id": prints[at]["_id"]}, prints[at]) for at in sorted(known)]
        self._database.write(schema.FINGERPRINTS, again)

    def _save_unsettled(self) -> None:
        if not self._batch.discoveries:
            return  # nothing can come between saving and settling
        found = {discovery.url for discovery in self._batch.discoveries}  # these may have no row yet
        unsettled = {"got": wants.FETCH, "pending": True, "refusal": "", **self._stamp()}
        saves = [
            UpdateOne(self._fenced(url), {"$set": self._pages.pop(url) | unsettled})
            for url in list(self._pages)
            if url not in found
        ]
        self._database.write(URLS, saves)

    def _add_roots(self) -> None:
        """A root's `_id` is its position, so readers that have seen the first n never miss one."""
        while self._batch.roots:
            known = {root["url"] for root in self._database.find(schema.ROOTS, {})}
            new = [url for url in dict.fromkeys(self._batch.roots) if url not in known]
            inserts = [InsertOne({"_id": at, "url": url}) for at, url in enumerate(new, len(known))]
            if not self._database.write(schema.ROOTS, inserts, ordered=True):
                return

    def _insert_targets(self) -> None:
        """Inserting is several times cheaper than upserting, and the ledger sends few URLs that have a row."""
        if not (discoveries := self._batch.discoveries):
            return
        first: dict[str, Discovery] = {}
        repeats = [found for found in discoveries if first.setdefault(found.url, found) is not found]
        firsts = list(first.values())
        start = advance(self._database, "sequence", len(firsts)) - len(firsts) + 1
        known = self._database.write(URLS, [InsertOne(self._row(f, at)) for at, f in enumerate(firsts, start)])
        self._database.write(URLS, [self._merge(firsts[at]) for at in sorted(known)])
        self._database.write(URLS, [self._merge(found) for found in repeats], ordered=True)

    def _mark_change(self) -> None:
        """After the targets and before their sources are settled: the end of a crawl is judged by this count."""
        if self._batch.discoveries:
            advance(self._database, "changes")

    def _settle(self) -> None:
        updates = []
        for url, outcome in self._outcomes.items():
            fields = _literals({**self._pages.get(url, {}), "refusal": refusal_text(outcome.refusal), **self._stamp()})
            fields |= {"got": outcome.got, "hold": "$$REMOVE"}
            if self._batch.depth_matters:
                fields["got"] = {"$cond": [{"$lt": ["$depth", outcome.depth]}, outcome.got & ~wants.ENTER, outcome.got]}
            updates.append(UpdateOne(self._fenced(url), [{"$set": fields}, MARK_PENDING]))
        self._database.write(URLS, updates)

    def _credit(self) -> None:
        credits = self._batch.credits.items()
        self._database.write(
            URLS, [UpdateOne({"_id": key_of(url)}, {"$inc": {"score": cash}}) for url, cash in credits]
        )

    def _save_values(self) -> None:
        values = self._batch.values.items()
        saves = [ReplaceOne({"_id": key}, {"json": json.dumps(value)}, upsert=True) for key, value in values]
        # Last first: a mark that says "unfinished" follows what it is about, and has to be there before it.
        self._database.write(schema.STATE, saves[::-1], ordered=True)

    def _row(self, found: Discovery, sequence: int) -> Document:
        row = msgspec.structs.asdict(found) | {
            "_id": key_of(found.url),
            "refusal": refusal_text(found.refusal),
            "got": 0,
            "pending": wants.is_pending(found.want, 0),
            "sequence": sequence,
            "shard": self._layout.shard_of(found.url, found.host),
        }
        if self._session and found.url in self._outcomes:
            row["hold"] = self._session  # fetched as a redirect's hop: its owner must not take it before it is settled
        return row

    def _merge(self, found: Discovery) -> UpdateOne:
        wanted = has_bits("$want", wants.FETCH)
        fresh = {
            "host": found.host,
            "shard": self._layout.shard_of(found.url, found.host),
            "lineage": found.lineage,
            "score": found.score,
            "refusal": refusal_text(found.refusal),
        }
        fields: Document = {name: {"$cond": [wanted, f"${name}", value]} for name, value in _literals(fresh).items()}
        fields |= {
            "want": {"$bitOr": ["$want", found.want]},
            "depth": {"$min": ["$depth", found.depth]},
            "hops": {"$min": ["$hops", found.hops]},
            "priority": {"$cond": [wanted, {"$max": ["$priority", found.priority]}, found.priority]},
        }
        if self._batch.depth_matters:
            fields["got"] = {"$cond": [{"$lt": [found.depth, "$depth"]}, {"$bitAnd": ["$got", ~wants.ENTER]}, "$got"]}
        if self._session and found.url in self._outcomes:
            fields["hold"] = {"$cond": [{"$gt": ["$epoch", self._epoch]}, "$$REMOVE", self._session]}
        return UpdateOne({"_id": key_of(found.url)}, [{"$set": fields}, MARK_PENDING])

    def _fenced(self, url: str) -> Document:
        return {"_id": key_of(url)} | ({} if self._epoch is None else {"epoch": {"$not": {"$gt": self._epoch}}})

    def _stamp(self) -> Document:
        return {} if self._epoch is None else {"epoch": self._epoch}


def advance(database: Connection, counter: str, amount: int = 1) -> int:
    """Add to a counter, and give its new value. A retry may leave a gap."""
    counters = database.attempt(
        lambda: database[CONTROL].find_one_and_update(
            {"_id": "counters"}, {"$inc": {counter: amount}}, upsert=True, return_document=ReturnDocument.AFTER
        )
    )
    assert counters is not None
    return int(counters[counter])


def _literals(fields: Mapping[str, Any]) -> Document:
    """Crawled text that starts with `$` must not be read as a field path."""
    return {name: {"$literal": value} for name, value in fields.items()}
