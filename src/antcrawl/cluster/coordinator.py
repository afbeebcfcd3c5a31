"""The table of who owns which shard, and the worker that writes it. The calls block.

The leader is named in the table and leads for as long as its own lease lasts. Every write raises the epoch and is
conditional on the last one, so a leader that was frozen changes nothing.
"""

import time
from collections.abc import Mapping

import msgspec
from pymongo import ReplaceOne

from antcrawl.cluster.budget import recount
from antcrawl.cluster.membership import Beat
from antcrawl.cluster.placement import NOBODY, Load, rebalance, regroup
from antcrawl.model.events import log_event
from antcrawl.store.mongo.schema import CONTROL, advance
from antcrawl.store.mongo.store import MongoStore

_GRACE_SECONDS = 5.0  # for the workers that rules name to turn up, when a crawl begins
_PERSIST_SECONDS = 0.3  # an imbalance must last this long


class Table(msgspec.Struct):
    epoch: int = 0
    leader: int = 0
    sessions: list[int] = []
    names: list[str] = []
    owners: list[int] = []  # see `placement`
    ended: bool = False
    changes: int | None = None  # their count when it ended

    def shards_of(self, session: int) -> frozenset[int]:
        if session not in self.sessions:
            return frozenset()
        index = self.sessions.index(session)
        return frozenset(shard for shard, owner in enumerate(self.owners) if owner == index)

    def is_obeyed(self, live: Mapping[int, Beat]) -> bool:
        return all(session in live and live[session].epoch == self.epoch for session in self.sessions)


class Coordinator:
    def __init__(self, store: MongoStore) -> None:
        self._store = store
        self._rules_yield_at = 0.0
        self._uneven_since: float | None = None
        self._awaited: set[str | None] = set()

    def act(self, table: Table, session: int, live: Mapping[int, Beat], changes: int) -> Table:
        """Lead, if this worker does or nobody does. `changes` was read before `live`. Gives the table as it now is."""
        if session not in live or (table.leader != session and table.leader in live):
            return table
        if table.ended and session in table.sessions:
            return table
        new = self._next(table, live, changes) or (table if table.leader != session else None)
        if new is None:
            return table
        new = msgspec.structs.replace(new, epoch=table.epoch + 1, leader=session)
        write = ReplaceOne({"_id": "table", "epoch": table.epoch}, msgspec.to_builtins(new), upsert=True)
        if self._store.database.write(CONTROL, [write]):
            return table
        if table.leader != session:
            log_event("leading", epoch=new.epoch)
        return new

    def _next(self, table: Table, live: Mapping[int, Beat], changes: int) -> Table | None:
        layout, now = self._store.layout, time.monotonic()
        sessions = sorted(live)
        names = [live[session].name for session in sessions]
        if live.keys().isdisjoint(table.sessions):  # nobody is at work
            table, self._rules_yield_at = Table(), now + _GRACE_SECONDS
            recount(self._store, live)
        rules_yield = now >= self._rules_yield_at
        if sessions != table.sessions or (rules_yield and not layout.pinned and NOBODY in table.owners):
            owners = regroup(layout, names, table.names, table.owners, rules_yield)
            return Table(sessions=sessions, names=names, owners=owners)
        if all(beat.idle_at == (table.epoch, changes) and not beat.may_add_work for beat in live.values()):
            is_over = self._is_over(table, live, changes)
            return msgspec.structs.replace(table, ended=True, changes=changes) if is_over else None
        if moves := self._moves(table, live, now):
            log_event("balanced", shards=len(moves), to=sorted({names[taker] for taker in moves.values()}))
            return msgspec.structs.replace(table, owners=[moves.get(*entry) for entry in enumerate(table.owners)])
        return None

    def _is_over(self, table: Table, live: Mapping[int, Beat], changes: int) -> bool:
        """Every worker found no work after the last row was added. Only a worker with work adds rows."""
        store = self._store
        unowned = [shard for shard, owner in enumerate(table.owners) if owner == NOBODY]
        awaited = {store.layout.assignee(shard) for shard in store.census(unowned, 1)[1]}
        if awaited and awaited != self._awaited:
            log_event("waiting", assignees=sorted(map(str, awaited)))
        self._awaited = awaited
        if awaited:
            return False
        if recount(store, live):
            advance(store.database, "changes")
            return False
        return bool((store.database.get(CONTROL, "counters") or {}).get("changes", 0) == changes)

    def _moves(self, table: Table, live: Mapping[int, Beat], now: float) -> dict[int, int]:
        """Nothing moves until the last move has been made and its effect counted."""
        beats = [live[session] for session in table.sessions]
        moves = {}
        if len(beats) > 1 and table.is_obeyed(live) and all(beat.backlog is not None for beat in beats):
            moves = rebalance(self._store.layout, table.names, [Load(b.backlog or {}, b.rate) for b in beats])
        self._uneven_since = (self._uneven_since or now) if moves else None
        if self._uneven_since is None or now - self._uneven_since < _PERSIST_SECONDS:
            return {}
        self._uneven_since = None
        return moves
